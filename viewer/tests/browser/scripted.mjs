// Traces whose every figure is known, as Chrome JSON. Its times are microseconds.
import { writeFileSync } from "node:fs";
import { scratchFile } from "./harness.mjs";

export const FRAMES = 200;
export const PERIOD_NS = 100e6;

export function written(t, events) {
  const path = scratchFile(t, "trace.json");
  writeFileSync(path, JSON.stringify(events.map((event) => ({ pid: 1, tid: 1, ...event }))));
  return path;
}

/**
 * A frame is 3 ms of `update`, 1 ms of that in `physics`, and 5 ms of `draw`; a worker does a `job`
 * of 4 ms beside it. `slow` gives the frames whose `update` has a further child, with its name and
 * milliseconds. All names go through `spell`.
 */
export function game(slow = {}, spell = (name) => name) {
  const zone = (name, ts, dur, more) => ({ ph: "X", name: spell(name), ts, dur, ...more });
  const named = (name, value, tid) => ({ ph: "M", name, tid, args: { name: spell(value) } });
  const site = { kind: "frame", name: spell("frame"), cat: "loop", file: spell("loop.c"), line: 7 };
  const events = [
    { ph: "M", name: "unhitch_trace", unhitch: { from_ns: 0, to_ns: FRAMES * PERIOD_NS } },
    { ph: "M", name: "unhitch_label", unhitch: { key: spell("map"), value: spell("cave") } },
    { ph: "M", name: "unhitch_site", unhitch: site },
    named("process_name", "game", 1),
    named("thread_name", "main", 1),
    named("thread_name", "worker", 2),
  ];
  for (let frame = 0; frame < FRAMES; frame++) {
    const ts = (frame * PERIOD_NS) / 1000;
    const [name, ms] = slow[frame] ?? [null, 0];
    const extra = ms * 1000;
    events.push(
      zone("frame", ts, 8000 + extra, { cat: "loop" }),
      zone("update", ts, 3000 + extra),
      zone("physics", ts, 1000),
      zone("draw", ts + 3000 + extra, 5000),
      zone("job", ts, 4000, { tid: 2 }),
      { ph: "C", name: spell("heap"), ts, args: { value: name === "load" ? 900 : 100 } },
    );
    if (!name) continue;
    events.push(
      zone(name, ts + 2000, extra, { args: { [spell("why")]: spell(`need ${frame}`) } }),
      {
        ph: "i",
        name: spell(`${name} (${frame})`),
        ts: ts + 2500,
      },
    );
  }
  return events;
}

export const SLOW = { 40: ["gc", 20], 90: ["gc", 30], 140: ["gc", 25], 170: ["load", 50] };
