import assert from "node:assert/strict";
import { test } from "node:test";
import type { Chart } from "../state/hash.ts";
import { seeded } from "../testing.ts";
import { byteLevels, layersOf } from "./layers.ts";

test("each area is as thick as its series, and they lie on each other", () => {
  const random = seeded(5);
  for (let round = 0; round < 200; round++) {
    const names = ["a", "b", "c", "d"];
    const all = names.map((name) => ({ name, colour: "", bytes: [0, random(3), random(1e9)] }));
    const hidden = names.filter(() => random(3) === 0);
    const shown = all.filter(({ name }) => !hidden.includes(name));
    for (const style of ["Stacked", "Percent"] as const) {
      const chart: Chart = { title: "", style, folded: false, hidden };
      const layers = layersOf(all, chart);
      assert.equal(layers.length, shown.length);
      for (const [index, { series, top, bottom }] of layers.entries()) {
        assert.deepEqual(bottom, layers[index - 1]?.top ?? [0, 0, 0]);
        for (const [at, bytes] of series.bytes.entries()) {
          const sum = shown.reduce((total, other) => total + (other.bytes[at] ?? 0), 0);
          const thickness = style === "Stacked" ? bytes : bytes && (100 * bytes) / sum;
          assert.ok(Math.abs((top[at] ?? NaN) - (bottom?.[at] ?? NaN) - thickness) < 1e-9);
        }
      }
    }
  }
});

test("a scale of bytes reaches the top in few steps, and no step lies wholly above it", () => {
  const random = seeded(6);
  for (let round = 0; round < 2000; round++) {
    const [most, steps] = [1 + random(2 ** random(50)), 2 + random(8)];
    const levels = byteLevels(most, steps);
    assert.ok(levels.length <= steps + 1);
    assert.ok((levels.at(-1) ?? 0) >= most && (levels.at(-2) ?? most) < most);
  }
  assert.deepEqual(byteLevels(0, 4), [0, 1]);
});
