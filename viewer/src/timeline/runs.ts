/** Narrow spans of one name side by side, which are worth a name together. */
import type { Span } from "../api/types";

export interface Run {
  /** The first of them. */
  span: Span;
  from: number;
  to: number;
  /** The time in spans of its name. */
  covered: number;
}

/** The least share of a run that has its name. */
const PURITY = 0.7;

/** Gaps and other names up to `slack` long do not end a run, and a span of `least` does. */
export function runsIn(spans: readonly Span[], slack: number, least: number): Run[] {
  const runs: Run[] = [];
  let run: Run | null = null;
  const close = () => {
    if (run && run.to - run.from >= least && run.covered >= (run.to - run.from) * PURITY)
      runs.push(run);
    run = null;
  };
  for (const span of spans) {
    const length = span.end_ns - span.start_ns;
    if (length >= least) {
      close();
    } else if (run && span.name === run.span.name && span.start_ns - run.to <= slack) {
      run.to = span.end_ns;
      run.covered += length;
    } else if (!run || span.end_ns - run.to > slack) {
      close();
      run = { span, from: span.start_ns, to: span.end_ns, covered: length };
    }
  }
  close();
  return runs;
}
