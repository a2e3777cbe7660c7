/** Which frames the strip shows, and their bars. */
import { queryUrl } from "../api/client.ts";
import { Resource } from "../api/resource.ts";
import type { Strip } from "../api/types.ts";
import {
  Axis,
  confined,
  contains,
  type Interval,
  lengthOf,
  resized,
  shifted,
  whole,
} from "../interval.ts";
import { pause } from "../state/actions.ts";
import { currentSeries, overall } from "../state/answers.ts";
import { isFollowing, live } from "../state/live.ts";
import { Store, watchAll } from "../state/store.ts";
import { view } from "../state/view.ts";

const WIDEST_FRAME = 24;
const NARROWEST_BAR = 2;

/** Of the strip in pixels, and of a frame in it while following. */
export const widths = new Store({ strip: 0, liveFrame: 4 });

export const bars = new Resource<Strip>(30);

function frameCount(): number {
  return Math.max(bars.now.data?.frames ?? 0, overall.now.data?.frames ?? 0);
}

function fewest(): number {
  return Math.ceil(widths.now.strip / WIDEST_FRAME);
}

function allFrames(): Interval {
  return { from: 0, to: Math.max(frameCount(), fewest(), 1) };
}

function liveCount(): number {
  return Math.ceil(widths.now.strip / widths.now.liveFrame);
}

/** The frames in sight, by their numbers. */
export function stripAxis(): Axis {
  const { strip } = view.now;
  if (strip) return new Axis(strip, widths.now.strip);
  if (!live.now.live) return new Axis(allFrames(), widths.now.strip);
  const to = Math.max(bars.now.data?.frames ?? 0, liveCount());
  return new Axis({ from: to - liveCount(), to }, widths.now.strip);
}

function moveStrip(frames: Interval): void {
  pause();
  const all = !live.now.live && lengthOf(frames) >= lengthOf(allFrames());
  const bounds = { from: 0, to: Math.max(allFrames().to, lengthOf(stripAxis().interval)) };
  view.set({ strip: all ? null : confined(frames, bounds) });
}

export function panStrip(share: number): void {
  const { interval } = stripAxis();
  moveStrip(shifted(interval, lengthOf(interval) * share));
}

export function zoomStrip(factor: number, anchor: number): void {
  const { interval, width } = stripAxis();
  const length = Math.max(lengthOf(interval) * factor, fewest());
  if (!isFollowing()) moveStrip(resized(interval, length, anchor));
  else if (factor < 1 || interval.from > 0) widths.set({ liveFrame: width / length });
}

export function showAllFrames(): void {
  moveStrip(allFrames());
}

function ask(): void {
  const series = currentSeries();
  const { strip } = view.now;
  if (!series || widths.now.strip === 0) return bars.ask(null);
  const frames = strip && whole(strip);
  const part = frames
    ? { first: frames.from, count: lengthOf(frames) }
    : { count: live.now.live ? liveCount() : null };
  const width = Math.ceil(widths.now.strip / NARROWEST_BAR);
  bars.chase(queryUrl("strip", { ...series, ...part, width }));
}

/** A frame that becomes the selected one is brought into the strip. */
function followSelection(): () => void {
  let last = view.now.frame;
  return () => {
    const { frame } = view.now;
    if (frame === last) return;
    last = frame;
    if (frame === null || isFollowing() || !bars.now.data) return;
    const { interval } = stripAxis();
    const own = { from: frame, to: frame + 1 };
    if (!contains(interval, own)) moveStrip(resized(own, lengthOf(interval), 0.5));
  };
}

export function keepBars(): void {
  let { series } = view.now;
  view.watch(() => {
    const { name, track } = view.now.series ?? {};
    if (name !== series?.name || track !== series?.track) bars.ask(null);
    series = view.now.series;
  });
  view.watch(followSelection());
  watchAll([view, live, widths, overall], ask);
}
