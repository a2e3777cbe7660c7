/** What the user has chosen within the panels, which outlasts a change of panel. */
import { useCallback } from "preact/hooks";
import { Store, useStore } from "../state/store";
import { navigate } from "../state/view";
import type { Order } from "./columns";

interface Choices {
  timerFilter: string;
  timerOrder: Order;
  bySite: boolean;
  exclusive: boolean;
  relatives: "Callers" | "Callees" | "Longest";
  flameFocus: readonly string[];
  messageFilter: string;
  onlyBookmarks: boolean;
}

export const choices = new Store<Choices>({
  timerFilter: "",
  timerOrder: { key: "incl_total_ns", descending: true },
  bySite: false,
  exclusive: false,
  relatives: "Callees",
  flameFocus: [],
  messageFilter: "",
  onlyBookmarks: false,
});

export function useChoice<Key extends keyof Choices>(
  key: Key,
): [Choices[Key], (value: Choices[Key]) => void] {
  const set = useCallback((value: Choices[Key]) => choices.set({ [key]: value }), [key]);
  return [useStore(choices, (now) => now[key]), set];
}

export function openTimer(timer: string): void {
  navigate({ timer, panel: "timer" });
}

export function takeAsFrames(name: string, track: number | null = null): void {
  navigate({ series: { name, track }, frame: null, strip: null, panel: "" });
}
