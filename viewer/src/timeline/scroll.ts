/** Scrolling the tracks, by the browser's own bar or to bring a zone into sight. */
import { clamp } from "../interval.ts";
import { type Target, wanted } from "../state/sight.ts";
import { info, selected } from "../state/answers.ts";
import { watchAll } from "../state/store.ts";
import { view } from "../state/view.ts";
import { HEADROOM, processKey, ROW, rowTop, trackKey } from "./layout.ts";
import { detail, sheets } from "./sheets.ts";
import type { Span } from "./spans.ts";
import { stage, viewport } from "./stage.ts";

/** Rows that are shown below the one that is revealed, if there is room. */
const CONTEXT_ROWS = 2;

/** The timeline's element follows this. */
export function scrollTo(scroll: number): void {
  const { top, layout } = stage.now;
  const most = top + layout.pinnedHeight + layout.scrollingHeight - viewport.now.height;
  viewport.set({ scroll: Math.round(clamp(scroll, 0, most)) });
}

function unfold(number: number): void {
  const track = info.now.data?.tracks.find(({ track_number }) => track_number === number);
  const hiding = track ? [trackKey(number), processKey(track.process)] : [];
  const folded = view.now.folded.filter((key) => !hiding.includes(key));
  if (folded.length < view.now.folded.length) view.set({ folded });
}

function scrollToRow(track: number, lane: number, depth: number): void {
  const { top, layout } = stage.now;
  const band = layout.scrolling.find(({ key }) => key === trackKey(track));
  if (!band) return;
  const room = viewport.now.height - top - layout.pinnedHeight;
  const start = band.top + (rowTop(band, lane, depth) ?? HEADROOM) - HEADROOM;
  const end = start + HEADROOM + (1 + CONTEXT_ROWS) * ROW;
  const { scroll } = viewport.now;
  if (start < scroll || end > scroll + room) scrollTo(clamp(end - room, band.top, start));
}

/** The row of the zone that covers most of the target's interval, and little else. */
function rowOf({ track, name, interval }: Target) {
  const misfit = (span: Span) =>
    Math.abs(span.start_ns - interval.from) + Math.abs(span.end_ns - interval.to);
  const candidates = (sheets.now.detail?.rows.get(track) ?? []).flatMap((row) =>
    row
      .spansIn(interval)
      .filter((span) => name === undefined || span.name === name)
      .map((span) => ({ row, misfit: misfit(span) })),
  );
  return candidates.sort((a, b) => a.misfit - b.misfit)[0]?.row;
}

/** Goes to the track at once, and to the zone's row when the detail says which that is. */
export function keepRevealing(): () => void {
  let started: Target | null = null;
  return watchAll([wanted, detail, selected], () => {
    const { target } = wanted.now;
    if (!target || viewport.now.height === 0) return;
    if (target !== started) {
      started = target;
      unfold(target.track);
      if (!stage.now.placed.some(({ band }) => band.key === trackKey(target.track)))
        scrollToRow(target.track, 0, 0);
    }
    if (detail.now.loading || selected.now.loading || !detail.now.data) return;
    wanted.set({ target: null });
    const row = rowOf(target);
    scrollToRow(target.track, row?.lane ?? 0, row?.depth ?? 0);
  });
}
