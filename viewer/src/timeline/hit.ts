/** What is at a point of the timeline. */
import type { Bar, Gap, Message, Point } from "../api/types.ts";
import type { Position } from "../canvas/gestures.ts";
import { Axis, firstWhere, type Interval } from "../interval.ts";
import { counterOf, gapsOf, messagesOf } from "./draw_marks.ts";
import { extentOfSpan } from "./draw_zones.ts";
import { HEADROOM, type Placed, ROW, RULER } from "./layout.ts";
import { rowsOf } from "./rows.ts";
import { drawnInterval, frames } from "./sheets.ts";
import type { Row, Span } from "./spans.ts";
import { stage, viewport } from "./stage.ts";

/** What is narrow is hit from this many pixels away. */
const REACH = 3;

export type Hit =
  | { kind: "span"; span: Span; row: Row; y: number }
  | { kind: "frame"; bar: Bar }
  | { kind: "message"; message: Message }
  | { kind: "counter"; name: string; value: number; point: Point | undefined }
  | { kind: "gap"; gap: Gap };

export function timeAxis(): Axis | null {
  const interval = drawnInterval();
  return interval && new Axis(interval, viewport.now.width);
}

/** The item that is nearest to `x`, if any is within reach. */
function nearest<T>(items: readonly T[], extent: (item: T) => Interval, axis: Axis, x: number) {
  let best: T | undefined;
  let least = REACH;
  for (const item of items) {
    const { from, to } = extent(item);
    const distance = Math.max(axis.x(from) - x, x - axis.x(to));
    if (distance <= least) [best, least] = [item, distance];
  }
  return best;
}

function counterHit({ band }: Placed, ns: number): Hit | null {
  const counter = counterOf(band);
  const point = counter?.points[firstWhere(counter.points, (p) => p.start_ns > ns) - 1];
  const value = point ? point.last : counter?.before;
  return value == null ? null : { kind: "counter", name: band.name, value, point };
}

function trackHit(placed: Placed, axis: Axis, { x, y }: Position): Hit | null {
  if (y < placed.y + HEADROOM) {
    const instant = ({ time_ns }: Message) => ({ from: time_ns, to: time_ns });
    const message = nearest(messagesOf(placed.band), instant, axis, x);
    if (message) return { kind: "message", message };
  }
  const near = { from: axis.at(x - REACH), to: axis.at(x + REACH) };
  for (const { row, y: top, part } of rowsOf(placed, near)) {
    if (y < top || y >= top + ROW) continue;
    const span = nearest(row.spansIn(part), extentOfSpan, axis, x);
    if (span) return { kind: "span", span, row, y: top };
  }
  const gap = nearest(gapsOf(placed.band), extentOf, axis, x);
  return gap ? { kind: "gap", gap } : null;
}

function extentOf({ from_ns, to_ns }: Bar | Gap): Interval {
  return { from: from_ns, to: to_ns };
}

export function hitAt(at: Position): Hit | null {
  const axis = timeAxis();
  if (!axis || at.y < RULER) return null;
  if (at.y < stage.now.top) {
    const bar = nearest(frames.now.data?.bars ?? [], extentOf, axis, at.x);
    return bar ? { kind: "frame", bar } : null;
  }
  const placed = stage.now.placed.find(({ ceiling, floor }) => ceiling <= at.y && at.y < floor);
  if (!placed) return null;
  return placed.band.track ? trackHit(placed, axis, at) : counterHit(placed, axis.at(at.x));
}
