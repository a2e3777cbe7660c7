/** Narrow spans of one name side by side, which are worth a name together. */
import type { Span } from "../api/types.ts";

export interface Run {
  /** The first of them. */
  span: Span;
  from: number;
  to: number;
  /** The time in spans of its name. */
  covered: number;
  spans: number;
}

/** The least share of a run that has its name. */
const PURITY = 0.75;

/**
 * Runs at least `least` long, of spans that come at least once in `slack` on average. Gaps and other
 * names up to `slack` long do not end one.
 */
export function runsIn(spans: readonly Span[], slack: number, least: number): Run[] {
  const runs: Run[] = [];
  let run: Run | null = null;
  const close = () => {
    const length = run ? run.to - run.from : 0;
    if (run && length >= least && run.covered >= length * PURITY && run.spans * slack >= length)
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
      run.spans++;
    } else if (!run || span.end_ns - run.to > slack) {
      close();
      run = { span, from: span.start_ns, to: span.end_ns, covered: length, spans: 1 };
    }
  }
  close();
  return runs;
}
