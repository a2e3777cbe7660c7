/** What is in sight when the view leaves the choice to the page: the worst frame, or the end. */
import { confined, type Interval, padded, same } from "../interval.ts";
import { extentOf, info, overall, selected, spikeAt, spikes, worstFrame } from "./answers.ts";
import { isFollowing, isGone, live, shown } from "./live.ts";
import { Store, watchAll } from "./store.ts";
import { view } from "./view.ts";

/** The share of its length that is shown on each side of something. */
export const MARGIN = 0.12;

/** The timeline's interval, once there is one. */
export const sight = new Store<{ interval: Interval | null }>({ interval: null });

/** How much of the trace's end is shown while following. */
export const tail = new Store({ ns: 1e9 });

/** A zone, or just a track, for the timeline to scroll to. */
export interface Target {
  track: number;
  interval: Interval;
  name?: string;
}

export const wanted = new Store<{ target: Target | null }>({ target: null });

/** Scrolls to the main cause of the selected frame, if that is a spike. */
export function revealCause(): void {
  const cause = spikeAt(view.now.frame ?? -1)?.causes[0];
  if (cause?.from_ns == null || cause.to_ns === null) return;
  const interval = { from: cause.from_ns, to: cause.to_ns };
  wanted.set({ target: { track: cause.track_number, interval, name: cause.path.at(-1) } });
}

export function wholeTrace(): Interval {
  return { from: 0, to: live.now.duration_ns + 1 };
}

/** The selected frame with the pause that made it late, and a margin. */
export function aroundFrame(): Interval | null {
  const bar = selected.now.data?.bars[0];
  if (bar?.frame !== view.now.frame) return null;
  const { from, to } = extentOf(bar);
  const late = spikeAt(bar.frame)?.late_ns ?? 0;
  return padded({ from: from - late, to: Math.max(to, from + 1) }, MARGIN);
}

function chosenInterval(): Interval | null {
  const end = wholeTrace().to;
  if (view.now.interval) return view.now.interval;
  if (isFollowing()) return { from: end - tail.now.ns, to: end };
  if (isGone() || [info, overall, selected].some((answer) => answer.now.loading)) return null;
  return aroundFrame() ?? wholeTrace();
}

let chosenFrame: number | null = null;

/** From now on, the selected frame is the user's choice. */
export function keepFrame(): void {
  chosenFrame = null;
}

function chooseFrame(): void {
  const { frame, interval } = view.now;
  const isOurs = frame === null || frame === chosenFrame || isFollowing();
  const worst = worstFrame();
  if (interval || !isOurs || worst === null) return;
  chosenFrame = worst;
  view.set({ frame: worst });
}

export function keepSight(): void {
  watchAll([view, live, shown, tail, info, overall, selected, spikes], () => {
    if (!shown.now.ready) return;
    chooseFrame();
    const chosen = chosenInterval();
    const interval = chosen && confined(chosen, wholeTrace());
    if (interval && !same(interval, sight.now.interval)) sight.set({ interval });
  });
  spikes.watch(() => {
    if (!view.now.interval && !live.now.live) revealCause();
  });
}
