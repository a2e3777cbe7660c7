/** Drawing counters, messages and gaps. */
import type { Counter, Gap, Message } from "../api/types.ts";
import type { Pen } from "../canvas/pen.ts";
import { nameColour } from "../colours.ts";
import { showReading } from "../format.ts";
import { type Axis, firstWhere } from "../interval.ts";
import { type Band, HEADROOM, type Placed } from "./layout.ts";
import { marks, marksInterval, sheets } from "./sheets.ts";

const INSET = 5;
const HATCH_SPACING = 7;

export function counterOf(band: Band): Counter | undefined {
  if (band.kind !== "counter") return undefined;
  return marks.now.data?.counters.find(({ name }) => name === band.name);
}

export function messagesOf({ track }: Band): Message[] {
  return marks.now.data?.messages.filter((m) => m.track_number === track?.track_number) ?? [];
}

export function gapsOf({ track }: Band): Gap[] {
  const gaps = (track && sheets.now.detail?.gaps) ?? [];
  return gaps.filter(
    ({ track_number }) => (track_number ?? track?.track_number) === track?.track_number,
  );
}

/** A counter keeps each value until the next. Its scale runs between the extremes in sight. */
function drawCounter(pen: Pen, axis: Axis, { band, y }: Placed, counter: Counter): void {
  const { from, to } = axis.interval;
  const first = firstWhere(counter.points, (point) => point.end_ns >= from);
  const points = counter.points.slice(first).filter((point) => point.start_ns <= to);
  let value = first > 0 ? (counter.points[first - 1]?.last ?? null) : counter.before;
  const values = [value, ...points.flatMap(({ min, max }) => [min, max])].filter((v) => v !== null);
  if (values.length === 0) return;
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const bottom = y + band.height - 1;
  const yOf = (v: number) =>
    bottom -
    INSET -
    (most > least ? (v - least) / (most - least) : 0.5) * (band.height - 2 * INSET);

  const colour = nameColour(band.name);
  const line = pen.theme.dark ? colour : `color-mix(in srgb, ${colour} 70%, black)`;
  let x = pen.snap(axis.nearX(marksInterval().from));
  const holdUntil = (ns: number) => {
    const end = pen.snap(axis.nearX(ns));
    if (value !== null && end > x) {
      pen.box(colour, x, yOf(value), end - x, bottom - yOf(value), 0.3);
      pen.box(line, x, yOf(value), end - x, 1);
    }
    x = Math.max(x, end);
  };
  for (const { start_ns, min, max, last } of points) {
    holdUntil(start_ns);
    if (min !== null && max !== null) {
      const top = yOf(Math.max(max, value ?? max));
      pen.box(line, x, top, 1, yOf(Math.min(min, value ?? min)) - top + 1);
    }
    value = last;
  }
  holdUntil(marksInterval().to);

  const show = (v: number) => showReading(band.name, v);
  const range = most > least ? `${show(least)} to ${show(most)}` : show(most);
  pen.tag(`${pen.theme.bg}e8`, pen.theme.muted, range, 0, y + 10);
}

function drawGap(pen: Pen, axis: Axis, { ceiling, floor }: Placed, gap: Gap): void {
  const left = axis.nearX(gap.from_ns);
  const width = Math.max(axis.nearX(gap.to_ns) - left, 2);
  const { context, theme } = pen;
  const height = floor - ceiling;
  pen.box(theme.danger, left, ceiling, width, height, width > HATCH_SPACING ? 0.12 : 0.6);
  if (width <= HATCH_SPACING) return;
  context.save();
  context.beginPath();
  context.rect(left, ceiling, width, height);
  context.clip();
  context.beginPath();
  for (let x = left - height; x < left + width; x += HATCH_SPACING) {
    context.moveTo(x, floor);
    context.lineTo(x + height, ceiling);
  }
  context.strokeStyle = `${theme.danger}60`;
  context.stroke();
  context.restore();
  if (width > 120)
    pen.tag(theme.bg, theme.danger, "Events are missing", left + width / 2, ceiling + 15);
}

export function drawMarks(pen: Pen, axis: Axis, placed: Placed): void {
  const { band, y } = placed;
  const counter = counterOf(band);
  if (counter) drawCounter(pen, axis, placed, counter);
  for (const gap of gapsOf(band)) drawGap(pen, axis, placed, gap);
  for (const { time_ns, kind } of messagesOf(band)) {
    const [colour, size] = kind === "bookmark" ? [pen.theme.accent, 6] : [pen.theme.faint, 4];
    pen.pointer(colour, axis.x(time_ns), y + HEADROOM, size);
  }
}
