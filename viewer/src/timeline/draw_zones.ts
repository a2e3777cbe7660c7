/** Drawing the tracks' zones, with their names and what singles some of them out. */
import type { Site, Spike } from "../api/types.ts";
import type { Pen } from "../canvas/pen.ts";
import { clusterColour, INK, nameColour } from "../colours.ts";
import { showDuration } from "../format.ts";
import { type Axis, contains, type Interval } from "../interval.ts";
import { spikeAt } from "../state/answers.ts";
import { match } from "../state/search.ts";
import { view } from "../state/view.ts";
import { Backdrop, type GridLine, packed } from "./backdrop.ts";
import { type Placed, ROW } from "./layout.ts";
import { type PlacedRow, rowsOf } from "./rows.ts";
import { type Run, runsIn } from "./runs.ts";
import { knowsMatches } from "./sheets.ts";
import type { Row, Span } from "./spans.ts";

const BOX = ROW - 1;
const PADDING = 4;
const IDLE_COLOUR = "#b4bac4";
const SUSPENDED = "(suspended)";

/** A switch is pale, as its track does none of its own work there. */
const SWITCH_ALPHA = 0.3;

/** The least widths, in pixels. */
const NARROWEST = { singled: 2, apart: 4, outline: 5, label: 26, run: 40 };
const RUN_SLACK = 8;

/** How strongly a span is tinted if it may hold a match. */
const DOUBT = 0.35;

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

const backdrop = new Backdrop();

export function spanColour({ name, kind }: Site): string {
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
  // In the dark theme, a ring in the colour of text is as light as the zone.
  if (pen.theme.dark && colour === pen.theme.text && width > 8)
    pen.outline(pen.theme.bg, left, y, width, BOX, line + 1);
  pen.outline(colour, left, y, width, BOX, line);
}

export function extentOfSpan(span: Span): Interval {
  return { from: span.start_ns, to: span.end_ns };
}

/** Zones that are too narrow to part vary in shade, or else many would look like one. */
function alphaOf(row: Row, index: number, apart: boolean): number {
  if (row.site(index).kind === "switch") return SWITCH_ALPHA;
  if (apart) return 1;
  const busy = row.busy(index);
  const share = Math.min(busy / (row.end(index) - row.start(index) || 1), 1);
  return (0.7 + 0.3 * share) * (1 - ((busy >>> 0) % 3) * 0.07);
}

/** For one drawing of the timeline. */
class Painter {
  private readonly pen: Pen;
  private readonly axis: Axis;
  private readonly looks = new Map<readonly Site[], Look[]>();
  private readonly knowsMatches = knowsMatches();
  private readonly search = view.now.search.toLowerCase();
  private readonly spike: Spike | undefined = spikeAt(view.now.frame ?? -1);

  constructor(pen: Pen, axis: Axis) {
    this.pen = pen;
    this.axis = axis;
  }

  /** Fills a row's part of the backdrop's line, and returns its boxes. */
  fill({ row, part }: PlacedRow): Box[] {
    const { pen, axis } = this;
    const indices = row.indicesIn(part);
    const runs = runsIn(row, indices, RUN_SLACK / axis.perUnit, NARROWEST.run / axis.perUnit);
    const boxes = runs.map((run): Box => ({ ...run, span: row.span(run.first), many: true }));
    const parting = 1 / pen.density;
    const looks = this.looksOf(row.sites);
    const singled: [left: number, right: number, colour: number][] = [];
    const [ink, accent] = [packed(pen.theme.text), packed(pen.theme.accent)];
    for (let index = indices.from, next = 0; index < indices.to; index++) {
      const from = row.start(index);
      const to = row.end(index);
      const left = axis.x(Math.max(from, part.from));
      const right = axis.x(Math.min(to, part.to));
      const { colour, dimmed, chosen } = looks[row.siteIndex(index)] as Look;
      const apart = right - left > NARROWEST.apart && row.count(index) === 1;
      backdrop.fill(left, apart ? right - parting : right, colour, alphaOf(row, index, apart));

      // A match may lie among zones that are drawn as one, behind the name of the longest.
      const hidden = dimmed && this.knowsMatches && row.match(index);
      if (hidden === "yes") singled.push([left, right, accent]);
      else if (hidden) backdrop.fill(left, right, accent, DOUBT);

      while (next < runs.length && (runs[next] as Run).to < to) next++;
      const run = runs.at(next);
      if (run && run.from <= from && run.name === row.site(index).name) continue;
      if (right - left >= (chosen ? NARROWEST.outline : NARROWEST.label))
        boxes.push({ from, to, span: row.span(index), many: row.count(index) > 1 });
      else if (chosen || (this.search && !dimmed))
        singled.push([left, right, chosen ? ink : colour]);
    }
    // Last, so that no neighbour in the same pixel hides them.
    for (const [left, right, colour] of singled)
      backdrop.fill(left, Math.max(right, left + NARROWEST.singled), colour, 1);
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

  private lookOf(site: Site): Look {
    const dimmed = !site.name.toLowerCase().includes(this.search);
    const colour = packed(dimmed ? this.pen.theme.border : spanColour(site));
    return { colour, dimmed, chosen: site.name === view.now.timer };
  }

  private looksOf(sites: readonly Site[]): Look[] {
    const looks = this.looks.get(sites) ?? sites.map((site) => this.lookOf(site));
    this.looks.set(sites, looks);
    return looks;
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
    const colour = clusterColour(spike.cluster ?? -1);
    for (const { track_number, path, from_ns: from, to_ns: to, excess_ns } of spike.causes) {
      if (track_number !== row.track_number || from === null || to === null) continue;
      const isCause = (box: Box) =>
        box.many ? box.from < to && box.to > from : contains({ from, to }, box);
      const box = boxes.find((b) => b.span.name === path.at(-1) && isCause(b));
      if (!box) continue;
      outlineZone(pen, axis, box, y, colour, 2);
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
    if (row.spansIn({ from: extent.from, to: extent.from }).some(isIt))
      outlineZone(this.pen, this.axis, extent, y, this.pen.theme.text, 2);
  }
}

/** Covers the whole canvas, so it comes first. */
export function drawZones(pen: Pen, axis: Axis, bands: readonly Placed[], grid: GridLine[]): void {
  const painter = new Painter(pen, axis);
  backdrop.begin(pen, grid);
  const filled = bands.map((placed) => {
    const lines = Map.groupBy(rowsOf(placed, axis.interval), ({ y }) => y);
    const rows = [...lines]
      .sort(([a], [b]) => a - b)
      .flatMap(([y, parts]) => {
        const boxed = parts.map((row) => ({ row, boxes: painter.fill(row) }));
        backdrop.endLine(Math.max(y, placed.ceiling), Math.min(y + BOX, placed.floor));
        return boxed;
      });
    return { placed, rows };
  });
  backdrop.finish();

  for (const { placed, rows } of filled)
    pen.within(placed.ceiling, placed.floor, () => {
      for (const { row, boxes } of rows) painter.annotate(row, boxes);
    });
}
