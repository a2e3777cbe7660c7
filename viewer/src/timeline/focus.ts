/** The zones that the timeline says more of: the one under the pointer, and the one clicked last. */
import { Resource } from "../api/resource.ts";
import type { Flow, Zone } from "../api/types.ts";
import { settled } from "../state/answers.ts";
import { view } from "../state/view.ts";

export const hovered = new Resource<Zone>();
export const clicked = new Resource<Zone>();

/** The timer that the click chose. The zone stays selected for as long as that does. */
let clickedTimer: string | null = null;

export function selectZone(url: string): void {
  clickedTimer = view.now.timer;
  clicked.ask(url);
}

export function flowsInFocus(): Flow[] {
  const zones = hovered.question === clicked.question ? [clicked] : [clicked, hovered];
  return zones.flatMap((zone) => settled(zone)?.flows ?? []);
}

export function keepFocus(): void {
  view.watch(() => view.now.timer !== clickedTimer && clicked.ask(null));
}
