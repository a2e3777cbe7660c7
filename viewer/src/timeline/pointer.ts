/** What the pointer does in the timeline. */
import { fetchJson, type Options, queryUrl, timeOption } from "../api/client.ts";
import type { Zone } from "../api/types.ts";
import type { Gestures, Position } from "../canvas/gestures.ts";
import { between, clamp, type Interval } from "../interval.ts";
import {
  chooseTimer,
  clearSelection,
  pan,
  pause,
  selectFrame,
  selectRange,
  showInterval,
  zoom,
} from "../state/actions.ts";
import { Store } from "../state/store.ts";
import { view } from "../state/view.ts";
import { selectZone } from "./focus.ts";
import { hitAt, timeAxis } from "./hit.ts";
import { scrollTo } from "./scroll.ts";
import type { Row, Span } from "./spans.ts";
import { stage, viewport } from "./stage.ts";

/** An edge of the selected range is taken hold of from this many pixels away. */
const GRIP = 4;

export interface Area {
  range: Interval;
  tracks: readonly number[];
}

/** `dragged` is the selection in the making, which the panels do not see until it is dropped. */
export const pointer = new Store<{ at: Position | null; dragged: Area | null }>({
  at: null,
  dragged: null,
});

/** How far along the timeline the pointer is, or half way if it is elsewhere. */
export function pointerShare(): number {
  return pointer.now.at ? pointer.now.at.x / viewport.now.width : 0.5;
}

/** If `x` is at one edge of the selected range, the time of the other. */
export function oppositeEdge(x: number): number | null {
  const { range } = view.now;
  const axis = timeAxis();
  if (!range || !axis) return null;
  if (Math.abs(axis.x(range.to) - x) <= GRIP) return range.from;
  return Math.abs(axis.x(range.from) - x) <= GRIP ? range.to : null;
}

/** The options of `zone` for a span's longest zone. */
export function zoneOptions({ track_number, lane, depth }: Row, span: Span): Options {
  const at = timeOption(span.longest_start_ns + Math.floor(span.longest_ns / 2));
  return { track: track_number, lane, depth, at };
}

function tracksBetween({ from, to }: Interval): number[] {
  const crossed = stage.now.placed.filter(({ ceiling, floor }) => ceiling <= to && floor > from);
  return crossed.flatMap(({ band }) => band.track?.track_number ?? []);
}

function chooseZone(row: Row, span: Span): void {
  if (span.kind === "switch" || span.kind === "profiler") return;
  chooseTimer(span.name);
  selectZone(queryUrl("zone", zoneOptions(row, span)));
}

async function fitZone(row: Row, span: Span): Promise<void> {
  // The span is only the part in sight. If the server cannot give the rest, that will do.
  const url = queryUrl("zone", zoneOptions(row, span));
  const zone = span.clipped ? await fetchJson<Zone>(url).catch(() => null) : null;
  const from = zone?.start_ns ?? span.longest_start_ns;
  showInterval({ from, to: from + (zone?.incl_ns ?? span.longest_ns) });
}

export const gestures: Gestures = {
  pan,
  zoom,
  scroll: (pixels) => scrollTo(viewport.now.scroll + pixels),
  hover: (at) => pointer.set({ at }),
  click(at) {
    const hit = hitAt(at);
    if (hit?.kind === "span") chooseZone(hit.row, hit.span);
    else if (hit?.kind === "frame") selectFrame(hit.bar.frame);
    else if (!hit) clearSelection();
  },
  doubleClick(at) {
    const hit = hitAt(at);
    if (hit?.kind === "span") void fitZone(hit.row, hit.span);
  },
  drag(start, now) {
    pause();
    const axis = timeAxis();
    if (!axis) return;
    const fixed = oppositeEdge(start.x);
    const range = between(fixed ?? axis.at(start.x), axis.at(clamp(now.x, 0, axis.width)));
    const keepsTracks = fixed !== null || start.y < stage.now.top;
    const tracks = keepsTracks ? view.now.tracks : tracksBetween(between(start.y, now.y));
    pointer.set({ dragged: { range, tracks } });
  },
  drop(completed) {
    const { dragged } = pointer.now;
    if (dragged && completed && dragged.range.from < dragged.range.to)
      selectRange(dragged.range, dragged.tracks);
    pointer.set({ dragged: null });
  },
};
