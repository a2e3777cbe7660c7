/** The timeline from top to bottom: a band for each process, track and counter. */
import type { Track } from "../api/types.ts";
import { firstWhere } from "../interval.ts";
import type { View } from "../state/hash.ts";

export const RULER = 22;
export const ROW = 18;

/** Above a track's rows, for its messages. */
export const HEADROOM = 7;
const LEGROOM = 2;
const GROUP = 24;
const COUNTER = 40;
const FOLDED = HEADROOM + ROW + LEGROOM;

export const PINNED = "pinned";

/** Something that has a band. Its key names it in the view's `folded`, `pinned` and `order`. */
export interface Item {
  key: string;
  kind: "group" | "track" | "counter";
  name: string;
  note: string;
  track?: Track;
  members?: Item[];
}

export interface Band extends Item {
  /** The key of its group, `PINNED`, or nothing for a group. */
  parent: string;
  top: number;
  height: number;
  folded: boolean;
  /** How many rows each lane of a track has. */
  lanes: readonly number[];
}

export interface Layout {
  pinned: Band[];
  pinnedHeight: number;
  scrolling: Band[];
  scrollingHeight: number;
}

/** A band where it is on the canvas. Only the part from `ceiling` to `floor` can be seen. */
export interface Placed {
  band: Band;
  y: number;
  ceiling: number;
  floor: number;
}

export type Arrangement = Pick<View, "folded" | "pinned" | "order">;

export function trackKey(track: number): string {
  return `t${track}`;
}

export function processKey(process: string): string {
  return `p${process}`;
}

const KINDS = ["thread", "fiber", "gpu", "async"];
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** An id, unless the name has it already. */
function idBeside(name: string, id: string): string {
  return id.length > 2 && name.includes(id) ? "" : id;
}

function processGroup(tracks: Track[], leading: number | undefined): Item {
  const rank = (t: Track) =>
    t.track_number === leading ? -2 : t.id === t.process ? -1 : KINDS.indexOf(t.kind);
  tracks.sort((a, b) => rank(a) - rank(b) || +!a.zones - +!b.zones || byName(a.name, b.name));
  const members = tracks.map((track): Item => {
    const note = track.kind === "thread" ? idBeside(track.name, track.id) : track.kind;
    return { key: trackKey(track.track_number), kind: "track", name: track.name, note, track };
  });
  const { process, process_name } = tracks[0] as Track;
  const name = process_name?.replace(/^\/.*\//, "") || "Process";
  return { key: processKey(process), kind: "group", name, note: idBeside(name, process), members };
}

/** The frames' track and its process lead, then come the counters, then the busiest processes. */
export function groupsOf(tracks: readonly Track[], counters: readonly string[], leading?: number) {
  // A track of memory holds only counters, which have a group of their own.
  const withZones = tracks.filter((track) => track.kind !== "memory");
  const processes = Map.groupBy(withZones, (track) => track.process);
  // Only a power of two counts, so that processes seldom change places while they run.
  const weight = (own: Track[]) =>
    own.some((track) => track.track_number === leading)
      ? 100
      : Math.floor(Math.log2(own.reduce((zones, track) => zones + track.zones, 1)));
  const groups = [...processes.values()]
    .sort((a, b) => weight(b) - weight(a))
    .map((own) => processGroup(own, leading));

  const members = counters.map((name): Item => ({
    key: `c${name}`,
    kind: "counter",
    name,
    note: "",
  }));
  if (members.length > 0)
    groups.splice(1, 0, { key: "n", kind: "group", name: "Counters", note: "", members });
  return groups;
}

/** Those that `order` lists, in that order, and then the rest. */
function ordered(items: readonly Item[], order: readonly string[]): Item[] {
  const places = new Map(order.map((key, place) => [key, place]));
  const placeOf = (item: Item) => places.get(item.key) ?? order.length;
  return items.toSorted((a, b) => placeOf(a) - placeOf(b));
}

export function rowsIn(lanes: readonly number[]): number {
  return lanes.reduce((sum, rows) => sum + rows, 0);
}

function heightOf(item: Item, folded: boolean, lanes: readonly number[]): number {
  if (item.kind === "group") return GROUP;
  if (folded) return FOLDED;
  return item.kind === "counter" ? COUNTER : HEADROOM + rowsIn(lanes) * ROW + LEGROOM;
}

/** `lanesOf` has the rows that tracks are known to need. Pinned bands share `pinnedRoom`. */
export function layOut(
  groups: readonly Item[],
  arrangement: Arrangement,
  lanesOf: ReadonlyMap<number, readonly number[]>,
  pinnedRoom: number,
): Layout {
  const folds = new Set(arrangement.folded);
  const pins = new Set(arrangement.pinned);
  const end = (bands: Band[]) => (bands.at(-1)?.top ?? 0) + (bands.at(-1)?.height ?? 0);
  const add = (bands: Band[], item: Item, parent: string, most = Infinity) => {
    const folded = folds.has(item.key);
    const lanes = (!folded && item.track && lanesOf.get(item.track.track_number)) || [1];
    const height = Math.min(heightOf(item, folded, lanes), most);
    bands.push({ ...item, parent, top: end(bands), height, folded, lanes });
  };

  const pinned: Band[] = [];
  const chosen = groups.flatMap((group) => group.members ?? []).filter(({ key }) => pins.has(key));
  ordered(chosen, arrangement.pinned).forEach((item, index) => {
    const share = Math.floor((pinnedRoom - end(pinned)) / (chosen.length - index));
    add(pinned, item, PINNED, Math.max(share, FOLDED));
  });

  const scrolling: Band[] = [];
  for (const group of ordered(groups, arrangement.order)) {
    add(scrolling, group, "");
    if (folds.has(group.key)) continue;
    for (const item of ordered(group.members ?? [], arrangement.order))
      if (!pins.has(item.key)) add(scrolling, item, group.key);
  }
  return { pinned, pinnedHeight: end(pinned), scrolling, scrollingHeight: end(scrolling) };
}

/** The bands that can be seen between two heights on the canvas. */
export function place(layout: Layout, scroll: number, top: number, bottom: number): Placed[] {
  const placed: Placed[] = [];
  const put = (bands: Band[], from: number, offset: number) => {
    const first = firstWhere(bands, (band) => band.top + band.height > offset);
    const last = firstWhere(bands, (band) => from + band.top - offset >= bottom);
    for (const band of bands.slice(first, last)) {
      const y = from + band.top - offset;
      const [ceiling, floor] = [Math.max(y, from), Math.min(y + band.height, bottom)];
      if (ceiling < floor) placed.push({ band, y, ceiling, floor });
    }
  };
  put(layout.pinned, top, 0);
  put(layout.scrolling, top + layout.pinnedHeight, scroll);
  return placed;
}

/** The top of a row within its band, or null if the band has no room for it. */
export function rowTop(band: Band, lane: number, depth: number): number | null {
  if (depth >= (band.lanes[lane] ?? 0)) return null;
  return HEADROOM + (rowsIn(band.lanes.slice(0, lane)) + depth) * ROW;
}

/**
 * How far a track's row is below the top of the bands. A row that is folded away gives its band or
 * its group, and one that has scrolled under the pinned bands gives their edge.
 */
export function middleOfRow(
  layout: Layout,
  scroll: number,
  track: number,
  lane: number,
  depth: number,
): number | null {
  const key = trackKey(track);
  const isOwn = (band: Band) => band.key === key;
  const hides = (band: Band) => band.folded && band.members?.some((member) => member.key === key);
  const pinned = layout.pinned.find(isOwn);
  const band = pinned ?? layout.scrolling.find(isOwn) ?? layout.scrolling.find(hides);
  if (!band) return null;
  const top = band.track ? (rowTop(band, lane, depth) ?? HEADROOM) : (GROUP - ROW) / 2;
  const y = band.top + Math.min(top + ROW / 2, band.height);
  if (pinned) return y;
  return layout.pinnedHeight > 0 ? layout.pinnedHeight + Math.max(y - scroll, 0) : y - scroll;
}

/** The bands that a band can change places with, and itself. */
export function siblingsOf(layout: Layout, band: Band): Band[] {
  const bands = band.parent === PINNED ? layout.pinned : layout.scrolling;
  return bands.filter(({ parent }) => parent === band.parent);
}

/** The arrangement with a band moved to an index among its siblings. */
export function moved(arrangement: Arrangement, layout: Layout, band: Band, index: number) {
  const siblings = siblingsOf(layout, band).map(({ key }) => key);
  const keys = siblings.filter((key) => key !== band.key);
  keys.splice(index, 0, band.key);
  if (band.parent === PINNED) return { pinned: keys };
  // Those after the last one that is out of place need no mention, which keeps the URL short.
  const listed = keys.filter(
    (key, at) => at <= index || key !== siblings[at] || arrangement.order.includes(key),
  );
  return { order: [...arrangement.order.filter((key) => !keys.includes(key)), ...listed] };
}
