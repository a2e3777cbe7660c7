/** Going to a moment of the trace. */
import { fetchJson, intervalOptions, queryUrl } from "../api/client.ts";
import { lengthOf } from "../interval.ts";
import { selectFrame, showInterval } from "../state/actions.ts";
import { currentSeries } from "../state/answers.ts";
import { sight } from "../state/sight.ts";
import type { Frames } from "./types.ts";

const MOST_AROUND_NS = 10e6;

/** Puts it in the middle of the timeline, at least as closely as that is zoomed already. */
export function showMoment(ns: number, track?: number): void {
  const { interval } = sight.now;
  const around = Math.min(interval ? lengthOf(interval) / 4 : Infinity, MOST_AROUND_NS);
  showInterval({ from: ns - around, to: ns + around }, { track });
}

/** `find` may number the frames of another track than the chosen series', so time decides. */
export async function selectFrameAt(ns: number): Promise<void> {
  const options = { ...currentSeries(), ...intervalOptions({ from: ns, to: ns + 1 }) };
  const answer = await fetchJson<Frames>(queryUrl("frames", options)).catch(() => null);
  const frame = answer?.frames.at(-1)?.frame;
  if (frame === undefined) showMoment(ns);
  else selectFrame(frame);
}
