/** What the server says of the trace as it grows. */
import type { Progress } from "../api/types.ts";
import { Store } from "./store.ts";
import { view } from "./view.ts";

export interface Live extends Progress {
  connection: "opening" | "open" | "gone";
}

/** The latest news, paused or not. */
export const live = new Store<Live>({
  connection: "opening",
  version: 0,
  name: "",
  duration_ns: 0,
  live: false,
  ended: null,
  tunable: false,
});

/** The trace that answers are about. It stands still while the view is paused. */
export const shown = new Store({ ready: false, version: 0, duration_ns: 0 });

function catchUp(): void {
  const { connection, version, duration_ns, live: growing } = live.now;
  const waiting = connection === "opening" || (growing && duration_ns === 0);
  const frozen = shown.now.ready && growing && view.now.paused;
  if (!waiting && !frozen && connection !== "gone")
    shown.set({ ready: true, version, duration_ns });
}

export function isFollowing(): boolean {
  return live.now.live && live.now.connection === "open" && !view.now.paused;
}

export function isGone(): boolean {
  return live.now.connection === "gone";
}

function connect(): EventSource {
  const events = new EventSource("api/events");
  events.onmessage = (event: MessageEvent<string>) =>
    live.set({ ...(JSON.parse(event.data) as Progress), connection: "open" });
  // Another server would have another token, so there is nothing to reconnect to.
  events.onerror = () => {
    events.close();
    live.set({ connection: "gone" });
  };
  return events;
}

export function listen(): void {
  let events = connect();
  // A browser has six connections to a server for all its tabs, so a hidden one gives its own back.
  document.addEventListener("visibilitychange", () => {
    events.close();
    if (!document.hidden && !isGone()) events = connect();
  });
  live.watch(catchUp);
  view.watch(catchUp);
}
