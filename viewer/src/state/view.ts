/** This tab's view, mirrored in the URL so that reload and Back work. */
import { fromHash, toHash, type View } from "./hash.ts";
import { Store, useStore } from "./store.ts";

/** Browsers refuse to change the URL at the rate of a drag. */
const MIRROR_DELAY_MS = 150;

/** `view.set` amends the current entry of the history; `navigate` adds one. */
export const view = new Store<View>(fromHash(location.hash));

let timer: number | undefined;

function url(): string {
  const hash = toHash(view.now);
  return hash ? `#${hash}` : location.pathname;
}

function mirror(): void {
  clearTimeout(timer);
  timer = undefined;
  history.replaceState(null, "", url());
}

/** Changes the view as a step that Back undoes. */
export function navigate(change: Partial<View>): void {
  const before = url();
  if (timer !== undefined) mirror();
  view.set(change);
  if (url() !== before) history.pushState(null, "", url());
}

export function mirrorViewInUrl(): void {
  view.watch(() => (timer ??= window.setTimeout(mirror, MIRROR_DELAY_MS)));
  addEventListener("popstate", () => view.set(fromHash(location.hash)));
}

export function useView<Key extends keyof View>(key: Key): View[Key] {
  return useStore(view, (now) => now[key]);
}
