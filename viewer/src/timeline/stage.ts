/** Where the timeline's bands are just now, given its size, its scrolling and the view. */
import type { Info, Timeline } from "../api/types.ts";
import { currentSeries, info, overall } from "../state/answers.ts";
import { Store, watchAll } from "../state/store.ts";
import { view } from "../state/view.ts";
import { groupsOf, layOut, type Layout, place, type Placed, RULER } from "./layout.ts";

/** The ruler's row of frames. */
export const FRAME_ROW = 20;

/** The most of the height that pinned tracks take. */
const PINNED_SHARE = 0.6;

/** A track is shown no deeper than this. */
const MOST_ROWS = 1024;

export const viewport = new Store({ width: 0, height: 0, scroll: 0 });

/** The rows that each lane of each track has needed so far. They never shrink, to keep still. */
const needs = new Store<{ lanes: ReadonlyMap<number, readonly number[]> }>({ lanes: new Map() });

export const stage = new Store<{ top: number; layout: Layout; placed: Placed[] }>({
  top: RULER,
  layout: layOut([], view.now, needs.now.lanes, 0),
  placed: [],
});

/** `asked` is how many depths the answer could have had. */
export function makeRoomFor(answer: Timeline, asked: number): void {
  let grown: Map<number, readonly number[]> | undefined;
  for (const { track_number, lane, depth } of answer.rows) {
    const lanes = (grown ?? needs.now.lanes).get(track_number) ?? [1];
    const rows = Math.min(depth + 1 === asked ? answer.depths : depth + 1, MOST_ROWS);
    if (rows <= (lanes[lane] ?? 0)) continue;
    const length = Math.max(lanes.length, lane + 1);
    const next = Array.from({ length }, (_, at) => (at === lane ? rows : (lanes[at] ?? 0)));
    (grown ??= new Map(needs.now.lanes)).set(track_number, next);
  }
  if (grown) needs.set({ lanes: grown });
}

/** A function that works again only when one of its arguments is another. */
function remembering<Args extends unknown[], Result>(work: (...args: Args) => Result) {
  let last: { args: Args; result: Result } | undefined;
  return (...args: Args): Result => {
    if (!last || args.some((arg, at) => arg !== last?.args[at]))
      last = { args, result: work(...args) };
    return last.result;
  };
}

const groupsNow = remembering((data: Info | null, leading: number | undefined) =>
  groupsOf(data?.tracks ?? [], data?.counters.map(({ name }) => name) ?? [], leading),
);
const arrangementNow = remembering((folded: Keys, pinned: Keys, order: Keys) => ({
  folded,
  pinned,
  order,
}));
const layoutNow = remembering(layOut);
const placedNow = remembering(place);

type Keys = readonly string[];

export function keepStage(): void {
  watchAll([view, info, overall, viewport, needs], () => {
    const { folded, pinned, order } = view.now;
    const { height, scroll } = viewport.now;
    const top = RULER + (currentSeries() ? FRAME_ROW : 0);
    const groups = groupsNow(info.now.data, overall.now.data?.series.track_number);
    const arrangement = arrangementNow(folded, pinned, order);
    const layout = layoutNow(groups, arrangement, needs.now.lanes, (height - top) * PINNED_SHARE);
    stage.set({ top, layout, placed: placedNow(layout, scroll, top, height) });
  });
}
