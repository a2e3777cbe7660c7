/** Narrow spans of one name side by side, which are worth a name together. */
import type { Interval } from "../interval.ts";

/** What this needs of a row's spans, by their indices. */
export interface Spans {
  start(index: number): number;
  end(index: number): number;
  site(index: number): { name: string };
}

export interface Run extends Interval {
  name: string;
  /** The index of its first span. */
  first: number;
}

/** The least share of a run that has its name. */
const PURITY = 0.75;

/**
 * Runs at least `least` long, of spans that come at least once in `slack` on average. Gaps and other
 * names up to `slack` long do not end one.
 */
export function runsIn(spans: Spans, indices: Interval, slack: number, least: number): Run[] {
  const runs: Run[] = [];
  for (let first = indices.from, next = first; first < indices.to; first = next) {
    const { name } = spans.site(first);
    const from = spans.start(first);
    let to = spans.end(first);
    let covered = to - from;
    let members = 1;
    next++;
    if (covered >= least) continue;
    for (; next < indices.to; next++) {
      const start = spans.start(next);
      const end = spans.end(next);
      const belongs = spans.site(next).name === name && start - to <= slack;
      if (end - start >= least || (!belongs && end - to > slack)) break;
      if (!belongs) continue;
      to = end;
      covered += end - start;
      members++;
    }
    const length = to - from;
    if (length >= least && covered >= length * PURITY && members * slack >= length)
      runs.push({ name, first, from, to });
  }
  return runs;
}
