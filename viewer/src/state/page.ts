/** Which of the two pages a tab shows. */
import { info } from "./answers.ts";
import { useStore } from "./store.ts";
import { useView, view } from "./view.ts";

export type Page = "time" | "memory";

function hasMemory(): boolean {
  return Boolean(info.now.data?.heaps.length);
}

export function useHasMemory(): boolean {
  return useStore(info, hasMemory);
}

/** Unless the user has chosen, a trace that has allocations but no zones shows its memory. */
export function currentPage(): Page {
  const { page } = view.now;
  if (page === "time" || page === "memory") return page;
  return hasMemory() && info.now.data?.zones === 0 ? "memory" : "time";
}

export function usePage(): Page {
  useView("page");
  return useStore(info, currentPage);
}
