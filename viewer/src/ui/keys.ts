/** The keys, each with what it does and its line in the list that ? shows. */
import {
  clearSelection,
  fit,
  goToWorstFrame,
  pan,
  stepFrame,
  stepSpike,
  togglePause,
  zoom,
} from "../state/actions.ts";
import { currentPage } from "../state/page.ts";
import { setSearch } from "../state/search.ts";
import { Store } from "../state/store.ts";
import { pointerShare } from "../timeline/pointer.ts";

export const help = new Store({ open: false });

interface Binding {
  /** As shown, and as `keyName` gives it. */
  key: string;
  does: string;
  /** Works on the memory page too. */
  anywhere?: boolean;
  press?: () => void;
  /** Goes on for as long as the key is down. */
  hold?: (seconds: number) => void;
}

const PAN_PER_SECOND = 1.1;
const ZOOM_PER_SECOND = 12;

/** A tap moves as far as holding for this long. */
const TAP_MS = 120;

function clear(): void {
  setSearch("");
  clearSelection();
}

export const BINDINGS: readonly Binding[] = [
  { key: "1", does: "Go to the worst frame", press: goToWorstFrame },
  { key: "N", does: "Next spike", press: () => stepSpike(1) },
  { key: "Shift N", does: "Previous spike", press: () => stepSpike(-1) },
  { key: "H", does: "Previous frame", press: () => stepFrame(-1) },
  { key: "L", does: "Next frame", press: () => stepFrame(1) },
  { key: "W", does: "Zoom in", hold: (s) => zoom(ZOOM_PER_SECOND ** -s, pointerShare()) },
  { key: "S", does: "Zoom out", hold: (s) => zoom(ZOOM_PER_SECOND ** s, pointerShare()) },
  { key: "A", does: "Pan left", hold: (s) => pan(-PAN_PER_SECOND * s) },
  { key: "D", does: "Pan right", hold: (s) => pan(PAN_PER_SECOND * s) },
  { key: "F", does: "Fit the selection, then the whole trace", press: fit },
  { key: "Space", does: "Pause or resume a live view", anywhere: true, press: togglePause },
  { key: "/", does: "Search for zones", press: () => document.getElementById("search")?.focus() },
  { key: "Escape", does: "Clear the selection and the search", anywhere: true, press: clear },
  {
    key: "?",
    does: "Show this list",
    anywhere: true,
    press: () => help.set({ open: !help.now.open }),
  },
];

function bindingOf(event: KeyboardEvent): Binding | undefined {
  const name = event.key === " " ? "Space" : event.key.replace(/^.$/, (c) => c.toUpperCase());
  const usable = BINDINGS.filter(({ anywhere }) => anywhere || currentPage() === "time");
  const named = (key: string) => usable.find((binding) => binding.key === key);
  return (event.shiftKey ? named(`Shift ${name}`) : undefined) ?? named(name);
}

/** Whether the focused element has its own use for the key. */
function isTaken(event: KeyboardEvent, byKeyboard: boolean): boolean {
  const target = event.target as Element;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return true;
  if (help.now.open) return event.key !== "?";
  if (event.key === " " && byKeyboard && target.matches("button, summary")) return true;
  return target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
}

export function listenForKeys(): void {
  /** By the key's place on the keyboard, with the time up to which it has had its effect. */
  const held = new Map<string, { hold: (seconds: number) => void; until: number }>();
  let frame = 0;
  let byKeyboard = false;

  const goOn = (now: number) => {
    for (const key of held.values()) {
      if (now > key.until) key.hold(Math.min(now - key.until, TAP_MS) / 1000);
      key.until = Math.max(key.until, now);
    }
    frame = held.size > 0 ? requestAnimationFrame(goOn) : 0;
  };

  addEventListener("keydown", (event) => {
    byKeyboard ||= event.key === "Tab";
    const binding = bindingOf(event);
    if (!binding || isTaken(event, byKeyboard)) return;
    event.preventDefault();
    binding.press?.();
    if (!binding.hold || held.has(event.code)) return;
    binding.hold(TAP_MS / 1000);
    held.set(event.code, { hold: binding.hold, until: performance.now() + TAP_MS });
    frame ||= requestAnimationFrame(goOn);
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  // A button keeps the focus after a click, but Space should then still pause.
  addEventListener("pointerdown", () => (byKeyboard = false));
}
