import assert from "node:assert/strict";
import { test } from "node:test";
import { seeded } from "../testing.ts";
import { rulerFor } from "./ticks.ts";

/** Reads a label as a person would. */
function timeOf(label: string): number {
  const [hours, minutes, seconds] = label.split(":").map(Number);
  if (seconds !== undefined) return ((hours ?? 0) * 3600 + (minutes ?? 0) * 60 + seconds) * 1e9;
  const [number = "0", unit = "s"] = label.split(" ");
  return Math.round(Number(number) * 1000 ** ["ns", "us", "ms", "s"].indexOf(unit));
}

test("from hours to nanoseconds, the origin and a label add up to the tick's time", () => {
  const random = seeded(5);
  for (let i = 0; i < 2000; i++) {
    const from = random(10 ** random(15)) + random(10) / 10;
    const length = 10 + random(10 ** (1 + random(14)));
    const { origin, step, ticks } = rulerFor({ from, to: from + length }, length / 10);
    assert.ok(step >= length / 10 && ticks.length >= 3, `${ticks.length} ticks in ${length}`);
    for (const { ns, label } of ticks) {
      assert.equal(timeOf(origin) + timeOf(label), ns, `${origin} ${label}`);
      assert.ok(ns >= from && ns < from + length && ns % step === 0);
    }
  }
});

test("labels have no more digits than they need", () => {
  const first = (from: number, least: number) => {
    const { origin, ticks } = rulerFor({ from, to: from + least * 10 }, least);
    return [origin, ticks[0]?.label];
  };
  assert.deepEqual(first(1.641e9, 9e6), ["", "1.65 s"]);
  assert.deepEqual(first(1.6412e9, 9e3), ["1.641 s", "+200 us"]);
  assert.deepEqual(first(2.4e6, 4e5), ["", "2.5 ms"]);
  assert.deepEqual(first(3700e9, 200e9), ["", "1:05:00"]);
});
