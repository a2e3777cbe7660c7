import assert from "node:assert/strict";
import { test } from "node:test";
import type { Instance } from "../api/types.ts";
import { seeded } from "../testing.ts";
import { type Finder, firstIn, lastIn } from "./neighbour.ts";

/** Answers as `find --sort time` does. */
function finderOf(zones: Instance[], asked = { times: 0 }): Finder {
  return ({ from, to }, top) => {
    asked.times++;
    const inside = zones
      .filter((zone) => zone.start_ns < to && zone.start_ns + zone.incl_ns > from)
      .map((zone) => ({ ...zone, start_ns: Math.max(zone.start_ns, from) }));
    return Promise.resolve({ zones: inside.length, instances: inside.slice(0, top) });
  };
}

function zonesAt(starts: number[], length: () => number): Instance[] {
  starts.sort((a, b) => a - b);
  return starts.map((start_ns) => ({ name: "z", start_ns, incl_ns: length(), track_number: 1 }));
}

test("the neighbours are those that a look at every zone finds", async () => {
  const random = seeded(4);
  for (let i = 0; i < 300; i++) {
    const end = 10 ** (1 + random(8));
    const starts = Array.from({ length: random(2) ? random(5) : random(1500) }, () => random(end));
    const find = finderOf(zonesAt(starts, () => 1 + random(end)));
    const [cut, reach] = [random(end), 1 + random(10 ** random(9))];
    const next = await firstIn(find, { from: cut, to: end }, reach);
    const previous = await lastIn(find, { from: 0, to: cut }, reach);
    assert.equal(next?.start_ns, starts.filter((start) => start >= cut)[0]);
    assert.equal(previous?.start_ns, starts.filter((start) => start < cut).at(-1));
  }
});

test("a crowd of matches an hour back takes few requests", async () => {
  const asked = { times: 0 };
  const zones = zonesAt(
    Array.from({ length: 50_000 }, (_, i) => i * 100),
    () => 50,
  );
  const last = await lastIn(finderOf(zones, asked), { from: 0, to: 3600e9 }, 1e6);
  assert.equal(last?.start_ns, 4_999_900);
  assert.ok(asked.times < 50, `${asked.times} requests`);
});
