/** The rows of zones that are on the canvas, each with the spans at hand for it. */
import type { Interval } from "../interval.ts";
import { type Placed, ROW, rowTop } from "./layout.ts";
import { sheets } from "./sheets.ts";
import type { Row } from "./spans.ts";

export interface PlacedRow {
  row: Row;
  y: number;
  /** The time that its spans are drawn for. */
  part: Interval;
}

/** The detail, and the surroundings to each side of it. */
export function rowsOf({ band, y, ceiling, floor }: Placed, seen: Interval): PlacedRow[] {
  const track = band.track?.track_number ?? -1;
  const { detail, surround } = sheets.now;
  const placed: PlacedRow[] = [];
  const add = (rows: readonly Row[] | undefined, from: number, to: number) => {
    const part = { from: Math.max(from, seen.from), to: Math.min(to, seen.to) };
    if (part.from >= part.to) return;
    for (const row of rows ?? []) {
      const top = rowTop(band, row.lane, row.depth);
      if (top !== null && y + top < floor && y + top + ROW > ceiling)
        placed.push({ row, y: y + top, part });
    }
  };
  const known = detail?.rows.has(track) ? detail.interval : { from: 0, to: 0 };
  add(surround?.rows.get(track), 0, known.from);
  add(surround?.rows.get(track), known.to, Infinity);
  add(detail?.rows.get(track), known.from, known.to);
  return placed;
}
