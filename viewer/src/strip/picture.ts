/** Drawing the strip. */
import type { Bar } from "../api/types.ts";
import type { Pen } from "../canvas/pen.ts";
import type { Picture } from "../canvas/surface.tsx";
import { clusterColour } from "../colours.ts";
import { showDuration, showLevel } from "../format.ts";
import { type Axis, contains, type Interval } from "../interval.ts";
import { overall, settled, spikes } from "../state/answers.ts";
import { sight, wholeTrace } from "../state/sight.ts";
import { view } from "../state/view.ts";
import { bars, stripAxis, widths } from "./bars.ts";
import { barAt, gestures, pointer } from "./pointer.ts";
import { barOfFrame, frameAtTime, heightShare, levels, roundUp } from "./scale.ts";

/** Above the bars are the spikes' marks, and below them the frames' numbers. */
const HEAD = 12;
const FOOT = 18;
const NUMBER_SPACING = 90;
const LEVEL_SPACING = 18;

/** Right of the bars are the durations of the levels. */
const SCALE_WIDTH = 60;

interface Chart {
  pen: Pen;
  axis: Axis;
  bars: readonly Bar[];
  base: number;
  topNs: number;
}

function yOf({ base, topNs }: Chart, ns: number): number {
  return base - heightShare(ns, topNs) * (base - HEAD);
}

function drawBar(chart: Chart, bar: Bar, ns: number, colour: string, alpha = 1): void {
  const { pen, axis, base } = chart;
  const width = bar.count * axis.perUnit;
  const top = Math.min(yOf(chart, ns), base - 1);
  const left = pen.snap(axis.x(bar.first));
  const right = pen.snap(axis.x(bar.first + bar.count));
  pen.box(colour, left, top, right - left - (width >= 3.5 ? 1 : 0), base - top, alpha);
}

/** A bar of several frames is solid up to their mean, and pale up to the longest. */
function drawBars(chart: Chart): void {
  const { theme } = chart.pen;
  for (const bar of chart.bars) {
    const colour = bar.over_budget > 0 ? theme.muted : theme.bar;
    drawBar(chart, bar, bar.duration_ns, colour, bar.count > 1 || bar.open ? 0.5 : 1);
    if (bar.count > 1) drawBar(chart, bar, bar.mean_ns, theme.bar);
  }
}

function drawSpikes(chart: Chart): void {
  const taken = new Set<Bar>();
  for (const spike of settled(spikes)?.spikes ?? []) {
    const bar = barOfFrame(chart.bars, spike.frame);
    if (!bar || taken.has(bar)) continue;
    taken.add(bar);
    const colour = clusterColour(spike.cluster ?? -1);
    const x = chart.axis.x(bar.first + bar.count / 2);
    drawBar(chart, bar, spike.duration_ns, colour);
    chart.pen.pointer(colour, x, yOf(chart, spike.duration_ns) - 3, 5);
  }
}

function drawLevels(chart: Chart, budgetNs: number | null): void {
  const { pen, axis, base, topNs } = chart;
  for (const ns of levels(topNs, LEVEL_SPACING / (base - HEAD))) {
    const y = yOf(chart, ns);
    if (budgetNs && Math.abs(y - yOf(chart, budgetNs)) < 12) continue;
    pen.box(pen.theme.text, 0, y, axis.width, 1, 0.07);
    pen.text(pen.theme.muted, showLevel(ns), axis.width + 7, y);
  }
}

function drawBudget(chart: Chart, budgetNs: number): void {
  const { pen, axis } = chart;
  const y = yOf(chart, budgetNs);
  pen.dashes(pen.theme.danger, y, axis.width);
  pen.text(pen.theme.danger, showDuration(budgetNs), axis.width + 7, y);
}

function drawNumbers({ pen, axis, base }: Chart, frames: number): void {
  const step = roundUp(NUMBER_SPACING / axis.perUnit);
  const end = Math.min(axis.interval.to, frames);
  const taken = axis.x((view.now.frame ?? Infinity) + 0.5);
  pen.box(pen.theme.border, 0, base, axis.width, 1);
  for (let frame = Math.ceil(axis.interval.from / step) * step; frame < end; frame += step) {
    pen.box(pen.theme.border, axis.x(frame), base, 1, 5);
    const [x, width] = [axis.x(frame) + 4, pen.measure(String(frame))];
    const isFree = Math.abs(x + width / 2 - taken) > width + 12 && x + width < axis.width;
    if (isFree) pen.text(pen.theme.muted, String(frame), x, base + FOOT / 2);
  }
}

function shade({ pen, axis, base }: Chart, frames: Interval): void {
  const [left, right] = [axis.nearX(frames.from), axis.nearX(frames.to)];
  const width = Math.max(right - left, 6);
  const x = (left + right - width) / 2;
  pen.box(pen.theme.accent, x, 0, width, base, 0.2);
  pen.box(pen.theme.accent, x, 0, width, 2);
}

/** The frames that the timeline has in view, unless that is everything. */
function shadeSight(chart: Chart): void {
  const { interval } = sight.now;
  const [first, last] = [chart.bars[0], chart.bars.at(-1)];
  if (!interval || !first || !last || interval.to < first.from_ns || interval.from > last.to_ns)
    return;
  if (contains(interval, wholeTrace())) return;
  const from = frameAtTime(chart.bars, interval.from);
  shade(chart, { from, to: frameAtTime(chart.bars, interval.to) });
}

function markSelected({ pen, axis, base }: Chart, frame: number): void {
  const x = axis.x(frame + 0.5);
  if (x < 0 || x > axis.width) return;
  const { accent } = pen.theme;
  pen.box(accent, x - 1, base, 2, 3);
  pen.tag(accent, pen.theme["on-accent"], String(frame), x, base + FOOT / 2 + 1);
}

function draw(pen: Pen) {
  const axis = stripAxis();
  const { data, loading } = bars.now;
  pen.clear();
  if (!data) return { drawn: false };
  const { from, to } = axis.interval;
  const shown = data.bars.filter(({ first, count }) => first < to && first + count > from);
  const budgetNs = shown.at(-1)?.budget_ns ?? null;
  const longest = Math.max(1, ...shown.map((bar) => bar.duration_ns));
  const topNs = Math.max(longest, (budgetNs ?? 0) * 1.25);
  const chart = { pen, axis, bars: shown, base: pen.height - FOOT - 1, topNs };

  const hovered = pointer.now.at && barAt(pointer.now.at.x);
  if (hovered) drawBar({ ...chart, topNs: 1 }, hovered.bar, 1, pen.theme.hover);
  shadeSight(chart);
  if (pointer.now.dragged) shade(chart, pointer.now.dragged);
  drawBars(chart);
  drawSpikes(chart);
  pen.box(pen.theme.bg, axis.width, 0, SCALE_WIDTH + 1, pen.height);
  drawLevels(chart, budgetNs);
  if (budgetNs) drawBudget(chart, budgetNs);
  drawNumbers(chart, data.frames);
  if (view.now.frame !== null) markSelected(chart, view.now.frame);
  return { drawn: !loading, from, to, frames: data.frames, span: axis.width };
}

export const picture: Picture = {
  name: "strip",
  stores: [bars, widths, overall, spikes, view, sight, pointer],
  gestures,
  resize: (width) => widths.set({ strip: width && Math.max(width - SCALE_WIDTH, 1) }),
  draw,
};
