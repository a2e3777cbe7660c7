/** What the user can do to the view, from any part of the page. */
import { fetchJson } from "../api/client";
import type { Strip } from "../api/types";
import { type Interval, padded } from "../interval";
import { currentSeries, extentOf, frameUrl } from "./answers";
import type { View } from "./hash";
import { live } from "./live";
import { Store } from "./store";
import { navigate, view } from "./view";

/** The track that the timeline should bring into sight. Each request is a new object. */
export const wanted = new Store<{ reveal: { track: number } | null }>({ reveal: null });

/** To look at something in a running program is to pause. */
function inspect(change: Partial<View>): void {
  navigate({ ...change, paused: live.now.live });
}

/** Shows an interval in the timeline. A track is scrolled to, and a name becomes the chosen timer. */
export function showInterval(interval: Interval, on: { track?: number; name?: string } = {}): void {
  inspect({ interval: padded(interval, 0.25), timer: on.name ?? view.now.timer });
  if (on.track !== undefined) wanted.set({ reveal: { track: on.track } });
}

/** Selects a frame of the series, and shows it in the timeline. */
export async function selectFrame(frame: number): Promise<void> {
  const series = currentSeries();
  if (!series) return;
  const bar = (await fetchJson<Strip>(frameUrl(series, frame)).catch(() => null))?.bars[0];
  if (bar) inspect({ frame, range: null, interval: padded(extentOf(bar), 0.25) });
}

export function selectRange(range: Interval | null): void {
  if (range) inspect({ range });
  else navigate({ range });
}

/** The timeline highlights the chosen timer. */
export function chooseTimer(timer: string | null): void {
  navigate({ timer });
}

export function openPanel(panel: string): void {
  navigate({ panel });
}
