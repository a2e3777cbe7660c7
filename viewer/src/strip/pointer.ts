/** What the pointer does in the strip. */
import type { Bar, Spike } from "../api/types.ts";
import type { Gestures, Position } from "../canvas/gestures.ts";
import { between, type Interval } from "../interval.ts";
import { pause, selectFrame, showRange } from "../state/actions.ts";
import { settled, spikes } from "../state/answers.ts";
import { Store } from "../state/store.ts";
import { bars, panStrip, showAllFrames, stripAxis, zoomStrip } from "./bars.ts";
import { barOfFrame } from "./scale.ts";

/** A spike among narrow bars is hit from this many pixels away. */
const REACH = 4;

export const pointer = new Store<{ at: Position | null; dragged: Interval | null }>({
  at: null,
  dragged: null,
});

/** The bar at `x`, and the worst spike in it. */
export function barAt(x: number): { bar: Bar; spike?: Spike } | null {
  const axis = stripAxis();
  const all = bars.now.data?.bars ?? [];
  const under = barOfFrame(all, Math.floor(axis.at(x)));
  const spike = settled(spikes)?.spikes.find(
    ({ frame }) =>
      Math.abs(axis.x(frame + 0.5) - x) <= (axis.perUnit < REACH ? REACH : 0) ||
      (under && under.first <= frame && frame < under.first + under.count),
  );
  const bar = spike ? barOfFrame(all, spike.frame) : under;
  return bar ? { bar, spike } : null;
}

export const gestures: Gestures = {
  pan: panStrip,
  zoom: zoomStrip,
  hover: (at) => pointer.set({ at }),
  doubleClick: showAllFrames,
  click({ x }) {
    const hit = barAt(x);
    if (hit) selectFrame((hit.spike ?? hit.bar).frame);
  },
  drag(start, now) {
    pause();
    const axis = stripAxis();
    pointer.set({ dragged: between(axis.at(start.x), axis.at(now.x)) });
  },
  drop(completed) {
    const { dragged } = pointer.now;
    pointer.set({ dragged: null });
    if (!dragged || !completed) return;
    const taken = bars.now.data?.bars.filter(
      ({ first, count }) => first < dragged.to && first + count > dragged.from,
    );
    const [first, last] = [taken?.[0], taken?.at(-1)];
    if (first && last) showRange({ from: first.from_ns, to: last.to_ns });
  },
};
