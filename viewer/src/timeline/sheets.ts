/**
 * What the timeline has at hand to draw: the detail of what is in sight, and a coarse sheet of the
 * surroundings that fills in while a pan or a zoom waits for its detail.
 */
import { intervalOptions, queryUrl } from "../api/client.ts";
import { Resource } from "../api/resource.ts";
import type { Gap, Marks, Strip, Timeline } from "../api/types.ts";
import { clamp, confined, contains, type Interval, lengthOf, padded } from "../interval.ts";
import { currentSeries, overall } from "../state/answers.ts";
import { isFollowing, live } from "../state/live.ts";
import { searchOptions } from "../state/search.ts";
import { sight, wholeTrace } from "../state/sight.ts";
import { Store, watchAll } from "../state/store.ts";
import { view } from "../state/view.ts";
import { HEADROOM, place, type Placed, ROW } from "./layout.ts";
import { Row } from "./spans.ts";
import { makeRoomFor, stage, viewport } from "./stage.ts";

/** The depths that the trace's summaries hold, and so the most that are quick to ask for. */
const QUICK_DEPTHS = 64;

/** Tracks this near below the edge are asked for too, so that they scroll in ready. */
const LOOKAHEAD = 80;

/** Cells widen with the number of rows, within these pixels, to keep an answer to a size. */
const CELLS = { most: 32_000, narrowest: 2, widest: 6 };

/** The surroundings reach this many timelines to each side. */
const SURROUND = 3;
const SURROUND_CELLS = 2_000;

/** All else waits for the detail, but no longer than this. */
const PATIENCE_MS = 120;

/** A picture that scrolls by needs fewer updates and cells, which leaves more to the program. */
const FOLLOWING = { refreshMs: 125, coarser: 2 };

export interface Sheet {
  interval: Interval;
  /** Of each track that was asked for. */
  rows: ReadonlyMap<number, readonly Row[]>;
  gaps: readonly Gap[];
}

export const sheets = new Store<{ detail: Sheet | null; surround: Sheet | null }>({
  detail: null,
  surround: null,
});

export const detail = new Resource<Timeline>(FOLLOWING.refreshMs);
const surround = new Resource<Timeline>();
export const marks = new Resource<Marks>(FOLLOWING.refreshMs);

/** The frames in and around sight, for the ruler. */
export const frames = new Resource<Strip>(FOLLOWING.refreshMs);

/** The interval that `marks` is about. */
export function marksInterval(): Interval {
  const options = marks.answered;
  const time = (name: string) => parseInt(options.get(name) ?? "0");
  return { from: time("from"), to: time("to") };
}

/** Whether the detail's spans say which of them hold a match of today's search. */
export function knowsMatches(): boolean {
  return detail.answered.get("match") === searchOptions(view.now.search).match;
}

/** While following, the timeline moves when the zones for its new place have come. */
export function drawnInterval(): Interval | null {
  return (isFollowing() && sheets.now.detail?.interval) || sight.now.interval;
}

function keepSheet(name: "detail" | "surround", resource: Resource<Timeline>): void {
  let last: Timeline | null = null;
  resource.watch(() => {
    const { data } = resource.now;
    if (!data || data === last) return;
    last = data;
    const options = resource.answered;
    const rows = new Map(options.getAll("track").map((track) => [Number(track), [] as Row[]]));
    for (const row of data.rows) rows.get(row.track_number)?.push(new Row(row, data.sites));
    sheets.set({
      [name]: { interval: { from: data.from_ns, to: data.to_ns }, rows, gaps: data.gaps },
    });
    if (name === "detail") makeRoomFor(data, Number(options.get("depth")));
  });
}

/** The options for the tracks in sight, and how many rows those have. */
function tracksInSight() {
  const { layout, top } = stage.now;
  const { scroll, height } = viewport.now;
  const placed = place(layout, scroll, top, height + LOOKAHEAD).filter(({ band }) => band.track);
  const deepest = ({ band, y, floor }: Placed) =>
    Math.min((floor - y - HEADROOM) / ROW, Math.max(...band.lanes));
  const pages = Math.ceil(Math.max(1, ...placed.map(deepest)) / QUICK_DEPTHS);
  return {
    track: placed.map(({ band }) => band.track?.track_number ?? 0).sort((a, b) => a - b),
    depth: placed.every(({ band }) => band.folded) ? 1 : pages * QUICK_DEPTHS,
    rows: placed.reduce((rows, { band }) => rows + Math.ceil(band.height / ROW / 4) * 4, 0),
  };
}

function askSurround(): void {
  const { interval } = sight.now;
  const { track, depth, rows } = tracksInSight();
  if (!interval || isFollowing() || track.length === 0) return;
  const around = (share: number) => confined(padded(interval, share), wholeTrace());
  const have = sheets.now.surround;
  const serves =
    have &&
    contains(have.interval, around(SURROUND / 3)) &&
    lengthOf(have.interval) < lengthOf(interval) * SURROUND * 8 &&
    track.every((number) => have.rows.has(number));
  if (serves) return;
  const width = Math.ceil(clamp(SURROUND_CELLS / rows, 32, 1000));
  const options = { ...intervalOptions(around(SURROUND)), width, track, gpu: true };
  surround.chase(queryUrl("sheet", { ...options, depth: Math.min(depth, QUICK_DEPTHS) }));
}

let askedTracks: readonly number[] = [];

function askDetail(): void {
  const { interval } = sight.now;
  const pixels = viewport.now.width;
  if (!interval || pixels === 0) return;
  const { track, depth, rows } = tracksInSight();
  // The server's cells are a power of two wide, and so down to half of what is asked for.
  const cell = clamp(Math.ceil((2 * rows * pixels) / CELLS.most), CELLS.narrowest, CELLS.widest);
  const width = Math.ceil(pixels / cell / (isFollowing() ? FOLLOWING.coarser : 1));
  const options = { ...intervalOptions(interval), width };
  const { search } = view.now;
  const url = (track: readonly number[]) =>
    queryUrl("sheet", {
      ...options,
      ...(search && searchOptions(search)),
      depth,
      track,
      gpu: true,
    });
  // A track that has only left the screen is no reason to ask again.
  const covered =
    detail.question === url(askedTracks) && track.every((t) => askedTracks.includes(t));
  if (!covered && track.length > 0) detail.chase(url((askedTracks = track)));
}

function askMarksAndFrames(): void {
  const { interval } = sight.now;
  const width = Math.ceil(viewport.now.width / 2);
  if (!interval || width === 0) return;
  const wider = { ...intervalOptions(padded(interval, 0.25)), width };
  marks.chase(queryUrl("marks", { ...wider, gpu: true, async: true }));
  const series = currentSeries();
  if (series && overall.now.data && !overall.now.loading)
    frames.chase(queryUrl("strip", { ...series, ...wider }));
  else frames.ask(null);
}

export function keepSheets(): void {
  keepSheet("detail", detail);
  keepSheet("surround", surround);
  viewport.watch(() => {
    if (viewport.now.width === 0)
      for (const each of [detail, surround, marks, frames]) each.ask(null);
  });
  let timer: number | undefined;
  const askRest = () => {
    clearTimeout(timer);
    timer = undefined;
    askMarksAndFrames();
    askSurround();
  };
  watchAll([view, sight, stage, viewport, overall, live], () => {
    askDetail();
    if (isFollowing()) askMarksAndFrames();
    else timer ??= window.setTimeout(askRest, PATIENCE_MS);
  });
  // Once the detail is on the screen.
  detail.watch(() => {
    if (timer !== undefined && !detail.now.loading)
      requestAnimationFrame(() => setTimeout(askRest));
  });
}
