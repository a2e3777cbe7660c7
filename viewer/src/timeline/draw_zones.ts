/** Drawing the tracks' zones, with their names and what singles some of them out. */
import type { Span } from "../api/types";
import type { Pen } from "../canvas/pen";
import { clusterColour, INK, nameColour } from "../colours";
import { showDuration } from "../format";
import type { Axis } from "../interval";
import { spikeAt } from "../state/answers";
import { match } from "../state/search";
import { view } from "../state/view";
import { type Placed, ROW } from "./layout";
import { type PlacedRow, rowsOf, spansIn } from "./rows";
import { packed, Scanlines } from "./scanlines";

const BOX = ROW - 1;
const PADDING = 4;
const NARROWEST_LABEL = 26;
const NARROWEST_OUTLINE = 5;
const PROFILER_COLOUR = "#b4bac4";

interface Look {
  colour: number;
  /** The search has no match in its name. */
  dimmed: boolean;
  chosen: boolean;
}

const lines = new Scanlines();

export function spanColour({ name, kind }: Span): string {
  return kind === "profiler" ? PROFILER_COLOUR : nameColour(name);
}

function looks(pen: Pen): (span: Span) => Look {
  const known = new Map<string, Look>();
  const search = view.now.search.toLowerCase();
  return (span) => {
    let look = known.get(span.name);
    if (look) return look;
    const dimmed = !span.name.toLowerCase().includes(search);
    const colour = packed(dimmed ? pen.theme.border : spanColour(span));
    known.set(span.name, (look = { colour, dimmed, chosen: span.name === view.now.timer }));
    return look;
  };
}

/** Fills a row's line. Returns the spans that are wide enough for more than a colour. */
function fillLine(
  pen: Pen,
  axis: Axis,
  { row, part }: PlacedRow,
  line: number,
  lookOf: (span: Span) => Look,
) {
  const wide: Span[] = [];
  const singled: [number, number, number][] = [];
  const searching = view.now.search !== "";
  const ink = packed(pen.theme.text);
  for (const span of spansIn(row, part)) {
    const left = axis.x(Math.max(span.start_ns, part.from));
    const right = axis.x(Math.min(span.end_ns, part.to));
    const { colour, dimmed, chosen } = lookOf(span);
    const busy = span.count > 1 ? span.busy_ns / (span.end_ns - span.start_ns || 1) : 1;
    lines.fill(
      line,
      left * pen.density,
      right * pen.density,
      colour,
      0.6 + 0.4 * Math.min(busy, 1),
    );
    if (right - left >= (chosen ? NARROWEST_OUTLINE : NARROWEST_LABEL)) wide.push(span);
    else if (chosen || (searching && !dimmed)) singled.push([left, right, chosen ? ink : colour]);
  }
  // Last, so that no neighbour in the same pixel hides them.
  for (const [left, right, colour] of singled)
    lines.fill(line, left * pen.density, Math.max(right, left + 1) * pen.density, colour, 1);
  return wide;
}

function drawLabel(pen: Pen, span: Span, left: number, right: number, y: number, ink: string) {
  const room = right - left - 2 * PADDING;
  const name = pen.shorten(span.name, room);
  if (!name || span.count > 1) return;
  pen.text(ink, name, left + PADDING, y + BOX / 2);
  if (name !== span.name || span.clipped) return;
  const time = span.unfinished ? "unfinished" : showDuration(span.busy_ns);
  const offset = pen.measure(name) + 6;
  if (offset + pen.measure(time) <= room)
    pen.text(`${ink}b0`, time, left + PADDING + offset, y + BOX / 2);
}

export function outlineSpan(
  pen: Pen,
  axis: Axis,
  span: Span,
  y: number,
  colour: string,
  line: number,
) {
  const left = axis.nearX(span.start_ns);
  const width = Math.max(axis.nearX(span.end_ns) - left, 2 * line + 1);
  pen.outline(colour, left, y, width, BOX, line);
}

function spanAt({ row }: PlacedRow, name: string | undefined, from: number, to: number) {
  return spansIn(row, { from, to }).find(
    (span) => span.name === name && (span.end_ns > from || span.start_ns === from),
  );
}

/** The selected frame's causes are ringed in their cluster's colour, with the time that they cost. */
function markCauses(pen: Pen, axis: Axis, placed: PlacedRow): void {
  const spike = view.now.frame === null ? undefined : spikeAt(view.now.frame);
  for (const { track_number, path, from_ns, to_ns, excess_ns } of spike?.causes ?? []) {
    if (track_number !== placed.row.track_number || from_ns === null || to_ns === null) continue;
    const span = spanAt(placed, path.at(-1), from_ns, to_ns);
    if (!span || span.count > 1 || span.start_ns < from_ns || span.end_ns > to_ns) continue;
    outlineSpan(pen, axis, span, placed.y, clusterColour(spike?.cluster ?? -1), 2);
    const text = `+${showDuration(excess_ns)}`;
    const right = Math.min(axis.x(span.end_ns), axis.width);
    const room = right - Math.max(axis.x(span.start_ns), 0) - pen.measure(span.name);
    if (room > 130)
      pen.tag(INK, "#ffffff", text, right - pen.measure(text) / 2 - 6, placed.y + BOX / 2);
  }
}

function markMatch(pen: Pen, axis: Axis, placed: PlacedRow): void {
  const { zone } = match.now;
  if (zone?.track_number !== placed.row.track_number) return;
  const span = spanAt(placed, zone.name, zone.start_ns, zone.start_ns);
  if (span?.longest_start_ns === zone.start_ns)
    outlineSpan(pen, axis, span, placed.y, pen.theme.accent, 2);
}

export function drawZones(pen: Pen, axis: Axis, bands: readonly Placed[]): void {
  const lookOf = looks(pen);
  const tracks = bands.map((placed) => ({ placed, rows: rowsOf(placed, axis.interval) }));
  const all = tracks.flatMap(({ rows }) => rows);
  lines.clear(pen.context.canvas.width, all.length);
  const wide = all.map((row, line) => fillLine(pen, axis, row, line, lookOf));
  lines.finish();

  let line = 0;
  const drawRow = (row: PlacedRow) => {
    lines.stretch(pen, line, row.y, BOX);
    for (const span of wide[line++] ?? []) {
      const { dimmed, chosen } = lookOf(span);
      const left = axis.x(Math.max(span.start_ns, row.part.from));
      const right = axis.x(Math.min(span.end_ns, row.part.to));
      drawLabel(pen, span, left, right, row.y, dimmed ? pen.theme.muted : INK);
      if (chosen) outlineSpan(pen, axis, span, row.y, pen.theme.text, 1.5);
    }
    markCauses(pen, axis, row);
    markMatch(pen, axis, row);
  };
  for (const { placed, rows } of tracks)
    if (rows.length > 0) pen.within(placed.ceiling, placed.floor, () => rows.forEach(drawRow));
}
