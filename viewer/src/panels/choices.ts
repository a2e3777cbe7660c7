/** What the user has chosen within the panels, which lasts as long as the tab. */
import { useCallback } from "preact/hooks";
import { Store, useStore } from "../state/store.ts";
import { navigate } from "../state/view.ts";
import type { Order } from "./columns.tsx";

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

const DEFAULTS: Choices = {
  timerFilter: "",
  timerOrder: { key: "incl_total_ns", descending: true },
  bySite: false,
  exclusive: false,
  relatives: "Callees",
  flameFocus: [],
  messageFilter: "",
  onlyBookmarks: false,
};

const stored = JSON.parse(sessionStorage.getItem("choices") ?? "{}") as Partial<Choices>;
const choices = new Store({ ...DEFAULTS, ...stored });
choices.watch(() => sessionStorage.setItem("choices", JSON.stringify(choices.now)));

export function useChoice<Key extends keyof Choices>(
  key: Key,
): [Choices[Key], (value: Choices[Key]) => void] {
  const set = useCallback((value: Choices[Key]) => choices.set({ [key]: value }), [key]);
  return [useStore(choices, (now) => now[key]), set];
}

export function openTimer(timer: string): void {
  navigate({ timer, panel: "timer" });
}
