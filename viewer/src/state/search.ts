/** Stepping through the zones whose names hold the search's text, in any case. */
import { fetchJson, intervalOptions, type Options, queryUrl } from "../api/client.ts";
import type { Found, Instance } from "../api/types.ts";
import { contains, type Interval, lengthOf, resized, whole } from "../interval.ts";
import { moveTo, pause, showInterval } from "./actions.ts";
import { type Finder, firstIn, lastIn } from "./neighbour.ts";
import { sight, wanted, wholeTrace } from "./sight.ts";
import { Store } from "./store.ts";
import { view } from "./view.ts";

/** A match that is a smaller share of the timeline than this is zoomed in on. */
const LEAST_SHARE = 0.01;

export const match = new Store<{ zone: Instance | null }>({ zone: null });

let seeking = new AbortController();

export function searchOptions(text: string): Options {
  return { match: `(?i)${text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&")}`, gpu: true, async: true };
}

export function setSearch(search: string): void {
  seeking.abort();
  match.set({ zone: null });
  view.set({ search });
}

function show(zone: Instance, seen: Interval): void {
  const extent = { from: zone.start_ns, to: zone.start_ns + zone.incl_ns };
  const share = zone.incl_ns / lengthOf(seen);
  match.set({ zone });
  if (share > 1) showInterval(extent);
  else if (share < LEAST_SHARE) showInterval(resized(extent, zone.incl_ns * 8, 0.5));
  else if (!contains(seen, extent)) moveTo(resized(extent, lengthOf(seen), 0.5));
  wanted.set({ target: { track: zone.track_number, interval: extent, name: zone.name } });
}

/** Goes to the next match or the one before, and round at the trace's ends. */
export async function stepMatch(direction: 1 | -1): Promise<void> {
  pause();
  const seen = sight.now.interval && whole(sight.now.interval);
  if (!seen || !view.now.search) return;
  seeking.abort();
  const { signal } = (seeking = new AbortController());
  const options = { ...searchOptions(view.now.search), sort: "time" };
  const find: Finder = (interval, top) =>
    fetchJson<Found>(queryUrl("find", { ...options, ...intervalOptions(interval), top }), signal);

  const start = match.now.zone?.start_ns;
  const inSight = start !== undefined && seen.from <= start && start < seen.to;
  const [seek, edge] = direction > 0 ? [firstIn, seen.from] : [lastIn, seen.to];
  const cut = inSight ? start + Math.max(direction, 0) : edge;
  const sides = [
    { from: cut, to: wholeTrace().to },
    { from: 0, to: cut },
  ];
  for (const side of direction > 0 ? sides : sides.reverse()) {
    // The count beside the search box reports what goes wrong with this query.
    const zone = await seek(find, side, lengthOf(seen)).catch(() => null);
    if (signal.aborted) return;
    if (zone) return show(zone, seen);
  }
}
