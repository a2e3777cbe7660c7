/** Drawing the tracks' zones, with their names and what singles some of them out. */
import type { Span, Spike } from "../api/types.ts";
import type { Pen } from "../canvas/pen.ts";
import { clusterColour, INK, nameColour } from "../colours.ts";
import { showDuration } from "../format.ts";
import { type Axis, contains, type Interval } from "../interval.ts";
import { spikeAt } from "../state/answers.ts";
import { match } from "../state/search.ts";
import { view } from "../state/view.ts";
import { type Placed, ROW } from "./layout.ts";
import { type PlacedRow, rowsOf, spansIn } from "./rows.ts";
import { runsIn } from "./runs.ts";
import { packed, Scanlines } from "./scanlines.ts";

const BOX = ROW - 1;
const PADDING = 4;
const IDLE_COLOUR = "#b4bac4";
const SUSPENDED = "(suspended)";

/** A switch is pale, as its track does none of its own work there. */
const SWITCH_ALPHA = 0.3;

/** The least widths, in pixels. */
const NARROWEST = { outline: 5, label: 26, run: 40 };
const RUN_SLACK = 8;

interface Look {
  colour: number;
  /** The search has no match in its name. */
  dimmed: boolean;
  chosen: boolean;
}

/** A span, or a run that starts with it, that is wide enough for more than a colour. */
interface Box extends Interval {
  span: Span;
  many: boolean;
}

const lines = new Scanlines();

export function spanColour({ name, kind }: Span): string {
  return kind === "profiler" || name === SUSPENDED ? IDLE_COLOUR : nameColour(name);
}

export function outlineZone(
  pen: Pen,
  axis: Axis,
  zone: Interval,
  y: number,
  colour: string,
  line: number,
) {
  const left = axis.nearX(zone.from);
  const width = Math.max(axis.nearX(zone.to) - left, 2 * line + 1);
  // In the dark theme, the ring is as light as the zone.
  if (pen.theme.dark && width > 8) pen.outline(pen.theme.bg, left, y, width, BOX, line + 1);
  pen.outline(colour, left, y, width, BOX, line);
}

export function extentOfSpan(span: Span): Interval {
  return { from: span.start_ns, to: span.end_ns };
}

/** Zones that are too narrow to part vary in shade, or else many would look like one. */
function alphaOf(span: Span, width: number): number {
  if (span.kind === "switch") return SWITCH_ALPHA;
  if (width > 4 && span.count === 1) return 1;
  const busy = Math.min(span.busy_ns / (span.end_ns - span.start_ns || 1), 1);
  return (0.7 + 0.3 * busy) * (1 - (span.longest_start_ns % 3) * 0.09);
}

/** For one drawing of the timeline. */
class Painter {
  private readonly pen: Pen;
  private readonly axis: Axis;
  private readonly looks = new Map<string, Look>();
  private readonly search = view.now.search.toLowerCase();
  private readonly spike: Spike | undefined = spikeAt(view.now.frame ?? -1);

  constructor(pen: Pen, axis: Axis) {
    this.pen = pen;
    this.axis = axis;
  }

  /** Fills a row's scanline, and returns its boxes. */
  fill({ row, part }: PlacedRow, line: number): Box[] {
    const { pen, axis } = this;
    const spans = spansIn(row, part);
    const runs = runsIn(spans, RUN_SLACK / axis.perUnit, NARROWEST.run / axis.perUnit);
    const boxes = runs.map((run): Box => ({ ...run, many: true }));
    const singled: [left: number, right: number, colour: number][] = [];
    const ink = packed(pen.theme.text);
    let run = 0;
    for (const span of spans) {
      const left = axis.x(Math.max(span.start_ns, part.from)) * pen.density;
      const right = axis.x(Math.min(span.end_ns, part.to)) * pen.density;
      const width = (right - left) / pen.density;
      const { colour, dimmed, chosen } = this.lookOf(span);
      lines.fill(line, left, right, colour, alphaOf(span, width));
      while ((runs[run]?.to ?? Infinity) < span.end_ns) run++;
      if (runs[run]?.span.name === span.name && (runs[run]?.from ?? 0) <= span.start_ns) continue;
      if (width >= (chosen ? NARROWEST.outline : NARROWEST.label))
        boxes.push({ from: span.start_ns, to: span.end_ns, span, many: span.count > 1 });
      else if (chosen || (this.search && !dimmed))
        singled.push([left, Math.max(right, left + pen.density), chosen ? ink : colour]);
    }
    // Last, so that no neighbour in the same pixel hides them.
    for (const [left, right, colour] of singled) lines.fill(line, left, right, colour, 1);
    return boxes;
  }

  annotate(placed: PlacedRow, boxes: readonly Box[]): void {
    const { pen, axis } = this;
    for (const box of boxes) {
      const { dimmed, chosen } = this.lookOf(box.span);
      this.label(box, placed, dimmed || box.span.kind === "switch" ? pen.theme.muted : INK);
      if (chosen) outlineZone(pen, axis, box, placed.y, pen.theme.text, 1.5);
    }
    if (this.spike) this.markCauses(this.spike, placed, boxes);
    this.markMatch(placed);
  }

  private lookOf(span: Span): Look {
    let look = this.looks.get(span.name);
    if (look) return look;
    const dimmed = !span.name.toLowerCase().includes(this.search);
    const colour = packed(dimmed ? this.pen.theme.border : spanColour(span));
    this.looks.set(span.name, (look = { colour, dimmed, chosen: span.name === view.now.timer }));
    return look;
  }

  private label({ from, to, span, many }: Box, { part, y }: PlacedRow, ink: string): void {
    const { pen, axis } = this;
    const x = axis.x(Math.max(from, part.from)) + PADDING;
    const room = axis.x(Math.min(to, part.to)) - PADDING - x;
    const name = pen.shorten(span.name, room);
    if (name) pen.text(ink, name, x, y + BOX / 2);
    if (name !== span.name || (span.clipped && !many)) return;
    const note = many ? "× many" : span.unfinished ? "unfinished" : showDuration(span.busy_ns);
    const offset = pen.measure(name) + 6;
    if (offset + pen.measure(note) <= room) pen.text(`${ink}b0`, note, x + offset, y + BOX / 2);
  }

  /** The selected frame's causes are ringed in their cluster's colour, with what they cost. */
  private markCauses(spike: Spike, { row, y }: PlacedRow, boxes: readonly Box[]): void {
    const { pen, axis } = this;
    for (const { track_number, path, from_ns: from, to_ns: to, excess_ns } of spike.causes) {
      if (track_number !== row.track_number || from === null || to === null) continue;
      const isCause = (box: Box) =>
        box.many ? box.from < to && box.to > from : contains({ from, to }, box);
      const box = boxes.find((b) => b.span.name === path.at(-1) && isCause(b));
      if (!box) continue;
      outlineZone(pen, axis, box, y, clusterColour(spike.cluster ?? -1), 2);
      const text = `+${showDuration(excess_ns)}`;
      const right = Math.min(axis.x(box.to), axis.width);
      const room = right - Math.max(axis.x(box.from), 0) - pen.measure(box.span.name);
      if (room > 130) pen.tag(INK, "#ffffff", text, right - pen.measure(text) / 2 - 6, y + BOX / 2);
    }
  }

  private markMatch({ row, y }: PlacedRow): void {
    const { zone } = match.now;
    if (zone?.track_number !== row.track_number) return;
    const extent = { from: zone.start_ns, to: zone.start_ns + zone.incl_ns };
    const isIt = (span: Span) => span.name === zone.name && span.longest_start_ns === zone.start_ns;
    if (spansIn(row, { from: extent.from, to: extent.from }).some(isIt))
      outlineZone(this.pen, this.axis, extent, y, this.pen.theme.text, 2);
  }
}

export function drawZones(pen: Pen, axis: Axis, bands: readonly Placed[]): void {
  const painter = new Painter(pen, axis);
  const tracks = bands.map((placed) => ({ placed, rows: rowsOf(placed, axis.interval) }));
  const all = tracks.flatMap(({ rows }) => rows);
  lines.clear(pen.context.canvas.width, all.length);
  const boxes = all.map((row, line) => painter.fill(row, line));
  lines.finish();

  let line = 0;
  const drawRow = (row: PlacedRow) => {
    lines.stretch(pen, line, row.y, BOX);
    painter.annotate(row, boxes[line++] ?? []);
  };
  for (const { placed, rows } of tracks)
    if (rows.length > 0) pen.within(placed.ceiling, placed.floor, () => rows.forEach(drawRow));
}
