/** One chart's canvas: what it draws, and how the pointer changes the range that all charts show. */
import type { Gestures, Position } from "../canvas/gestures.ts";
import type { Pen } from "../canvas/pen.ts";
import type { Picture } from "../canvas/surface.tsx";
import { showBytes } from "../format.ts";
import {
  Axis,
  between,
  clamp,
  confined,
  contains,
  type Interval,
  lengthOf,
  resized,
  shifted,
  whole,
} from "../interval.ts";
import { pause, selectRange } from "../state/actions.ts";
import { wholeTrace } from "../state/sight.ts";
import { partOf, Store } from "../state/store.ts";
import { view } from "../state/view.ts";
import { rulerFor } from "../timeline/ticks.ts";
import { byteLevels, type Layer } from "./layers.ts";

const MARGIN = { left: 68, right: 16, top: 20, bottom: 22 };
const TICK_SPACING = 90;
const LEVEL_SPACING = 32;
const SHORTEST_NS = 1000;
const PERCENTS = [0, 25, 50, 75, 100];
const UNSTRESSED = 0.2;

/** The pointer takes the peak from this many pixels away, as it may be narrower than one. */
const REACH = 4;

export interface Drawing {
  times: readonly number[];
  layers: readonly Layer[];
  percent: boolean;
  peak: { ns: number; bytes: number } | null;
}

interface Pointer {
  at: Position | null;
  dragged: Interval | null;
  /** The series whose name it is on. */
  stressed: string | null;
}

/** Where a time and a value are on the canvas. */
interface Scales {
  x: (ns: number) => number;
  y: (value: number) => number;
}

function drawLayer(pen: Pen, { x, y }: Scales, times: readonly number[], layer: Layer): void {
  const { context } = pen;
  const { series, top, bottom } = layer;
  const edge = new Path2D();
  times.forEach((ns, at) => edge.lineTo(x(ns), y(top[at] ?? 0)));
  if (!bottom) {
    Object.assign(context, { strokeStyle: series.colour, lineWidth: 1.5, lineJoin: "round" });
    return context.stroke(edge);
  }
  const area = new Path2D(edge);
  for (let at = times.length; at-- > 0;) area.lineTo(x(times[at] ?? 0), y(bottom[at] ?? 0));
  context.fillStyle = series.colour;
  context.fill(area);
}

/** Without a step in the history. */
function slideTo(range: Interval): void {
  const all = wholeTrace();
  pause();
  view.set({ range: contains(range, all) ? null : whole(confined(range, all)) });
}

export class Plot implements Picture {
  readonly name = "chart";
  readonly drawing = new Store<Drawing>({ times: [], layers: [], percent: false, peak: null });
  readonly pointer = new Store<Pointer>({ at: null, dragged: null, stressed: null });
  readonly stores = [this.drawing, this.pointer, partOf(view, (now) => now.range)];
  private width = 0;

  readonly gestures: Gestures = {
    pan: (share) => slideTo(shifted(this.window(), lengthOf(this.window()) * share)),
    zoom: (factor, anchor) => {
      const length = Math.max(lengthOf(this.window()) * factor, SHORTEST_NS);
      const share = clamp((anchor * this.width - MARGIN.left) / this.axis().width, 0, 1);
      slideTo(resized(this.window(), length, share));
    },
    scroll: () => {},
    drag: (start, now) =>
      this.pointer.set({ dragged: between(this.timeAt(start), this.timeAt(now)) }),
    drop: (completed) => {
      const { dragged } = this.pointer.now;
      this.pointer.set({ dragged: null });
      if (completed && dragged && lengthOf(dragged) >= 1) selectRange(dragged);
    },
    click: () => {},
    doubleClick: () => selectRange(null),
    hover: (at) => this.pointer.set({ at }),
  };

  resize(width: number): void {
    this.width = width;
  }

  /** The index of the time under the pointer. */
  pointed(): number | null {
    const { at } = this.pointer.now;
    const { times, layers, peak } = this.drawing.now;
    if (!at || layers.length === 0) return null;
    const isAtPeak = peak && Math.abs(MARGIN.left + this.axis().x(peak.ns) - at.x) <= REACH;
    const ns = isAtPeak ? peak.ns : this.timeAt(at);
    const distances = times.map((time) => Math.abs(time - ns));
    return distances.indexOf(Math.min(...distances));
  }

  draw(pen: Pen) {
    const { times, layers, percent } = this.drawing.now;
    const axis = this.axis();
    const floor = pen.height - MARGIN.bottom;
    const most = Math.max(0, ...layers.map(({ top }) => Math.max(...top)));
    const steps = Math.max(Math.floor((floor - MARGIN.top) / LEVEL_SPACING), 2);
    const levels = percent ? PERCENTS : byteLevels(most, steps);
    const scales: Scales = {
      x: (ns) => MARGIN.left + axis.x(ns),
      y: (value) => floor - ((floor - MARGIN.top) * value) / (levels.at(-1) ?? 1),
    };
    pen.clear();
    this.drawGrid(pen, scales, levels);
    this.drawLayers(pen, scales);
    this.drawMarks(pen, scales);
    return { drawn: times.length > 0, ...axis.interval, most, layers: layers.length };
  }

  /** The range, which the times catch up with, or else as much of the trace as they cover. */
  private window(): Interval {
    return view.now.range ?? { from: 0, to: (this.drawing.now.times.at(-1) ?? 0) + 1 };
  }

  private axis(): Axis {
    return new Axis(this.window(), Math.max(this.width - MARGIN.left - MARGIN.right, 1));
  }

  private timeAt({ x }: Position): number {
    const axis = this.axis();
    return axis.at(clamp(x - MARGIN.left, 0, axis.width));
  }

  private drawGrid(pen: Pen, { x, y }: Scales, levels: readonly number[]): void {
    const { grid, border, muted } = pen.theme;
    const axis = this.axis();
    for (const level of levels) {
      const bytes = level === 0 ? "0" : showBytes(level).replace(".0 ", " ");
      const label = this.drawing.now.percent ? `${level}%` : bytes;
      pen.box(level === 0 ? border : grid, MARGIN.left, y(level), axis.width, 1);
      pen.text(muted, label, MARGIN.left - 8 - pen.measure(label), y(level));
    }
    const { origin, ticks } = rulerFor(axis.interval, TICK_SPACING / axis.perUnit);
    for (const { ns, label } of ticks) {
      const width = pen.measure(label);
      pen.box(border, x(ns), y(0), 1, 5);
      pen.text(muted, label, Math.min(x(ns) - width / 2, pen.width - width - 2), y(0) + 13);
    }
    if (origin) pen.text(muted, `From ${origin}`, MARGIN.left, MARGIN.top / 2);
  }

  private drawLayers(pen: Pen, scales: Scales): void {
    const { times, layers } = this.drawing.now;
    const stressed = layers.find(({ series }) => series.name === this.pointer.now.stressed);
    const { context } = pen;
    context.save();
    context.beginPath();
    context.rect(MARGIN.left, 0, this.axis().width, pen.height);
    context.clip();
    for (const layer of layers.toReversed()) {
      context.globalAlpha = stressed && layer !== stressed ? UNSTRESSED : 1;
      drawLayer(pen, scales, times, layer);
    }
    context.restore();
  }

  private drawMarks(pen: Pen, { x, y }: Scales): void {
    const { theme } = pen;
    const { times, layers, percent, peak } = this.drawing.now;
    const { dragged } = this.pointer.now;
    const rule = (colour: string, ns: number, alpha = 1) =>
      pen.box(colour, x(ns), MARGIN.top, 1, y(0) - MARGIN.top, alpha);
    if (peak && contains(this.window(), { from: peak.ns, to: peak.ns })) {
      const at = times.indexOf(peak.ns);
      const highest = Math.max(0, ...layers.map(({ top }) => top[at] ?? 0));
      rule(theme.muted, peak.ns, 0.35);
      if (highest > 0 && !percent) pen.pointer(theme.text, x(peak.ns) + 0.5, y(highest), 6);
      pen.tag(theme.hover, theme.text, `Peak ${showBytes(peak.bytes)}`, x(peak.ns), 10);
    }
    const pointed = times[this.pointed() ?? -1];
    if (pointed !== undefined) rule(theme.text, pointed, 0.6);
    if (!dragged) return;
    const left = x(dragged.from);
    pen.box(theme.accent, left, MARGIN.top, x(dragged.to) - left, y(0) - MARGIN.top, 0.2);
    for (const ns of [dragged.from, dragged.to]) rule(theme.accent, ns);
  }
}
