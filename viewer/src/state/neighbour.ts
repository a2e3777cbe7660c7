/** Finding the match before or after a moment, with a query that only lists from the start. */
import type { Found, Instance } from "../api/types.ts";
import type { Interval } from "../interval.ts";

/** The count of the zones that overlap an interval, and the `top` earliest, clipped to it. */
export type Finder = (interval: Interval, top: number) => Promise<Found>;

const PAGE = 200;
const GROWTH = 16;

/** The earliest zones that start in an interval, and whether there are more. */
async function startsIn(find: Finder, { from, to }: Interval) {
  for (let top = PAGE; ; top *= GROWTH) {
    // Zones that are already open are clipped to the nanosecond before, which tells them apart.
    const { zones, instances } = await find({ from: Math.max(from - 1, 0), to }, top);
    const listed = instances.filter((zone) => zone.start_ns >= from);
    const more = zones > instances.length;
    if (listed.length > 0 || !more) return { listed, more };
  }
}

/** Looks nearby first, `reach` far, so that the time taken follows the distance to the match. */
export async function firstIn(find: Finder, within: Interval, reach: number) {
  for (let from = within.from; from < within.to; from += reach, reach *= GROWTH) {
    const { listed } = await startsIn(find, { from, to: Math.min(from + reach, within.to) });
    if (listed[0]) return listed[0];
  }
  return null;
}

export async function lastIn(find: Finder, within: Interval, reach: number) {
  let last: Instance | null = null;
  for (let { from, to } = within; from < to;) {
    const start = Math.max(from, to - reach);
    const { listed, more } = await startsIn(find, { from: start, to });
    const latest = listed.at(-1);
    if (latest && !more) return latest;
    if (latest) [last, from] = [latest, latest.start_ns + 1];
    else to = start;
    reach = last ? Math.ceil((to - from) / 2) : reach * GROWTH;
  }
  return last;
}
