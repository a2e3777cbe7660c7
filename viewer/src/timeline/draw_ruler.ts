/** Drawing the ruler: times, and under them the frames. */
import type { Bar } from "../api/types.ts";
import type { Pen } from "../canvas/pen.ts";
import { clusterColour } from "../colours.ts";
import { showDuration } from "../format.ts";
import { type Axis, type Interval, lengthOf } from "../interval.ts";
import { selected, settled, spikes } from "../state/answers.ts";
import { view } from "../state/view.ts";
import { barOfFrame } from "../strip/scale.ts";
import type { GridLine } from "./backdrop.ts";
import { RULER } from "./layout.ts";
import { frames } from "./sheets.ts";
import { FRAME_ROW } from "./stage.ts";
import { type Ruler, rulerFor } from "./ticks.ts";

const TICK_SPACING = 90;
const NARROWEST_LABEL = 20;
const FRAME_BOX = { y: RULER + 1, height: FRAME_ROW - 4 };

/** Frames that are nearer than this get no lines through the tracks. */
const BOUNDARY_SPACING = 40;

export function rulerOf(axis: Axis): Ruler {
  return rulerFor(axis.interval, TICK_SPACING / axis.perUnit);
}

/** Lines through the tracks, at the ticks and, if they are far enough apart, at the frames' edges. */
export function gridOf({ theme }: Pen, axis: Axis): GridLine[] {
  const bars = frames.now.data?.bars ?? [];
  const crowded = bars.length * BOUNDARY_SPACING > axis.width * 1.5;
  const edges = crowded ? [] : bars.flatMap((bar) => [bar.from_ns, bar.to_ns]);
  return [
    ...rulerOf(axis).ticks.map(({ ns }) => ({ x: axis.nearX(ns), colour: theme.grid })),
    ...edges.map((ns) => ({ x: axis.nearX(ns), colour: theme.border })),
  ];
}

/** A bar's only frame or, if it stands out, the longest of several. */
function drawFrame(pen: Pen, axis: Axis, bar: Bar, spikeColour: string | undefined): void {
  const { theme } = pen;
  const { y, height } = FRAME_BOX;
  const left = axis.nearX(bar.start_ns);
  const width = axis.nearX(bar.start_ns + bar.duration_ns) - left;
  if (bar.count > 1 && !spikeColour && width < NARROWEST_LABEL) return;
  const inked = width > 4 ? width - 1 : width;
  pen.box(spikeColour ?? theme.bar, left, y, inked, height, spikeColour && width < 8 ? 1 : 0.35);
  if (spikeColour) pen.box(spikeColour, left, y + height - 2, inked, 2);
  if (width < NARROWEST_LABEL) return;

  const room = Math.min(left + width, axis.width) - Math.max(left, 0);
  const took = showDuration(bar.duration_ns);
  const labels = [`Frame ${bar.frame} · ${took}`, `${bar.frame} · ${took}`, `${bar.frame}`];
  const label = labels.find((text) => pen.measure(text) + 8 <= room);
  const ink = spikeColour || bar.frame === view.now.frame ? theme.text : theme.muted;
  if (label)
    pen.text(ink, label, Math.max(left, 0) + (room - pen.measure(label)) / 2, y + height / 2);
}

/** Bars of several frames are grey, in one box for as long as no pixel parts them. */
function drawCrowds(pen: Pen, axis: Axis, bars: readonly Bar[]): void {
  const crowds: { left: number; right: number }[] = [];
  for (const bar of bars.filter(({ count }) => count > 1)) {
    const [left, right] = [axis.nearX(bar.from_ns), axis.nearX(bar.to_ns)];
    const last = crowds.at(-1);
    if (last && left - last.right < 1) last.right = right;
    else crowds.push({ left, right });
  }
  for (const { left, right } of crowds)
    pen.box(pen.theme.hover, left, FRAME_BOX.y, right - left, FRAME_BOX.height);
}

function drawFrames(pen: Pen, axis: Axis): void {
  const bars = frames.now.data?.bars ?? [];
  drawCrowds(pen, axis, bars);
  const colours = new Map<Bar | undefined, string>();
  for (const { frame, cluster } of settled(spikes)?.spikes ?? []) {
    const bar = barOfFrame(bars, frame);
    if (!colours.has(bar)) colours.set(bar, clusterColour(cluster ?? -1));
  }
  for (const bar of bars) drawFrame(pen, axis, bar, colours.get(bar));
  const own = settled(selected)?.bars[0];
  if (!own) return;
  const left = axis.nearX(own.from_ns);
  pen.outline(
    pen.theme.accent,
    left,
    RULER,
    Math.max(axis.nearX(own.to_ns) - left, 3),
    FRAME_ROW - 2,
  );
}

/** What the ruler says of the selected range, and where. */
export function tagOf(axis: Axis, range: Interval): { text: string; middle: number } {
  const [left, right] = [Math.max(axis.x(range.from), 0), Math.min(axis.x(range.to), axis.width)];
  return { text: showDuration(Math.round(lengthOf(range))), middle: (left + right) / 2 };
}

/** It leaves room for the tag of a selected range. */
export function drawRuler(pen: Pen, axis: Axis, bottom: number, range: Interval | null): void {
  const tag = range && tagOf(axis, range);
  const { theme } = pen;
  pen.box(theme.bg, 0, 0, pen.width, bottom);
  for (const { ns, label } of rulerOf(axis).ticks) {
    pen.box(theme.border, axis.x(ns), 4, 1, RULER - 7);
    const x = axis.x(ns) + 5;
    const width = pen.measure(label);
    const covered =
      tag && Math.abs(x + width / 2 - tag.middle) < (width + pen.measure(tag.text)) / 2 + 8;
    if (x + width < pen.width && !covered) pen.text(theme.muted, label, x, RULER / 2);
  }
  if (bottom > RULER) drawFrames(pen, axis);
  pen.box(theme.border, 0, bottom - 1, pen.width, 1);
}
