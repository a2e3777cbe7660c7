/** Scrolling the tracks, by the browser's own bar or to bring one into sight. */
import { clamp } from "../interval";
import { wanted } from "../state/actions";
import { info } from "../state/answers";
import { view } from "../state/view";
import { HEADROOM, processKey, ROW, trackKey } from "./layout";
import { stage, viewport } from "./stage";

/** Rows that are shown below the one that is revealed, if there is room. */
const CONTEXT_ROWS = 3;

/** The timeline's element follows this. */
export function scrollTo(scroll: number): void {
  const { top, layout } = stage.now;
  const most = top + layout.pinnedHeight + layout.scrollingHeight - viewport.now.height;
  viewport.set({ scroll: Math.round(clamp(scroll, 0, most)) });
}

function reveal(number: number, depth: number): void {
  const track = info.now.data?.tracks.find(({ track_number }) => track_number === number);
  if (!track) return;
  const hiding = [trackKey(number), processKey(track.process)];
  view.set({ folded: view.now.folded.filter((key) => !hiding.includes(key)) });

  const { top, layout } = stage.now;
  const band = layout.scrolling.find(({ key }) => key === trackKey(number));
  if (!band) return;
  const { scroll, height } = viewport.now;
  const room = height - top - layout.pinnedHeight;
  const row = band.top + depth * ROW;
  const end = row + HEADROOM + (1 + CONTEXT_ROWS) * ROW;
  if (row < scroll || end > scroll + room) scrollTo(Math.min(row, Math.max(band.top, end - room)));
}

export function keepRevealing(): () => void {
  return wanted.watch(() => {
    if (wanted.now.reveal) reveal(wanted.now.reveal.track, wanted.now.reveal.depth);
  });
}
