/** What the user can do to the view, from any part of the page. */
import {
  clamp,
  confined,
  type Interval,
  lengthOf,
  padded,
  resized,
  same,
  shifted,
  whole,
} from "../interval.ts";
import { overall, settled, spikes, spikesFrom, worstFrame } from "./answers.ts";
import type { SeriesChoice, View } from "./hash.ts";
import { isFollowing, live } from "./live.ts";
import {
  aroundFrame,
  keepFrame,
  MARGIN,
  revealCause,
  sight,
  tail,
  wanted,
  wholeTrace,
} from "./sight.ts";
import { navigate, view } from "./view.ts";

const SHORTEST_NS = 10;

/** To look at something in a running program is to pause. */
function pausing(change: Partial<View>): Partial<View> {
  return isFollowing() ? { interval: sight.now.interval, paused: true, ...change } : change;
}

function fitted(interval: Interval): Interval {
  const length = Math.max(lengthOf(interval), SHORTEST_NS);
  return confined(padded(resized(interval, length, 0.5), MARGIN), wholeTrace());
}

/** Shows an interval in the timeline. A track is scrolled to, and a name becomes the chosen timer. */
export function showInterval(interval: Interval, on: { track?: number; name?: string } = {}): void {
  navigate(pausing({ interval: fitted(interval), timer: on.name ?? view.now.timer }));
  if (on.track !== undefined) wanted.set({ target: { ...on, track: on.track, interval } });
}

/** Selects a frame of the series, and shows it in the timeline. */
export function selectFrame(frame: number): void {
  keepFrame();
  navigate(pausing({ frame, range: null, interval: null }));
  revealCause();
}

export function stepFrame(by: number): void {
  const frames = settled(overall)?.frames;
  if (frames) selectFrame(clamp((view.now.frame ?? -by) + by, 0, frames - 1));
}

export function goToWorstFrame(): void {
  // To pause brings all the spikes, and the page chooses the worst while nothing else is chosen.
  if (spikesFrom()) return navigate({ paused: true, frame: null, range: null, interval: null });
  const frame = worstFrame();
  if (frame !== null) selectFrame(frame);
}

/** To the next spike in time or the one before, and round from the last to the first. */
export function stepSpike(direction: 1 | -1): void {
  const from = view.now.frame ?? -1;
  const frames = (settled(spikes)?.spikes ?? []).map((spike) => spike.frame);
  frames.sort((a, b) => (a - b) * direction);
  const frame = frames.find((f) => (f - from) * direction > 0) ?? frames[0];
  if (frame !== undefined) selectFrame(frame);
}

/** Selects an interval for the panels, and with it the tracks if they are given. */
export function selectRange(range: Interval | null, tracks = view.now.tracks): void {
  navigate(range ? pausing({ range: whole(range), tracks }) : { range, tracks });
}

/** Selects an interval, and shows it in the timeline. */
export function showRange(range: Interval): void {
  navigate(pausing({ range, interval: fitted(range) }));
}

export function selectTracks(tracks: readonly number[]): void {
  navigate({ tracks });
}

/** The timeline highlights the chosen timer. */
export function chooseTimer(timer: string | null): void {
  navigate({ timer });
}

export function clearSelection(): void {
  navigate({ range: null, tracks: [], timer: null });
}

export function chooseSeries(series: SeriesChoice | null): void {
  navigate({ series, frame: null, strip: null, interval: null });
}

export function openPanel(panel: string): void {
  navigate({ panel });
}

/** Moves the timeline without a step in the history. */
export function moveTo(interval: Interval): void {
  view.set(pausing({ interval: confined(interval, wholeTrace()) }));
}

/** By a share of what is in sight. */
export function pan(share: number): void {
  const { interval } = sight.now;
  if (interval) moveTo(shifted(interval, lengthOf(interval) * share));
}

/** Out by a factor, about the point that is `anchor` (0 to 1) of the way along. */
export function zoom(factor: number, anchor: number): void {
  const { interval } = sight.now;
  if (!interval) return;
  const length = Math.max(lengthOf(interval) * factor, SHORTEST_NS);
  if (isFollowing() && !view.now.interval) tail.set({ ns: length });
  else moveTo(resized(interval, length, anchor));
}

/** Fits the selected range or frame. If that is fitted already, fits the whole trace. */
export function fit(): void {
  const { range } = view.now;
  const around = range ? fitted(range) : aroundFrame();
  const target = around && confined(around, wholeTrace());
  const interval = target && !same(target, sight.now.interval) ? target : wholeTrace();
  navigate(pausing({ interval }));
}

export function pause(): void {
  view.set(pausing({}));
}

export function togglePause(): void {
  if (isFollowing()) navigate(pausing({}));
  else if (live.now.live) navigate({ paused: false, interval: null, strip: null, range: null });
}
