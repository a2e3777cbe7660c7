import assert from "node:assert/strict";
import { test } from "node:test";
import { Axis, confined, contains, firstWhere, lengthOf, resized } from "./interval.ts";
import { seeded } from "./testing.ts";

test("a zoom leaves the time under the pointer where it is", () => {
  const random = seeded(1);
  for (let i = 0; i < 500; i++) {
    const from = random(1e13);
    const before = { from, to: from + 1000 + random(1e9) };
    const x = random(1000);
    const after = resized(before, 10 + random(1e9), x / 1000);
    assert.ok(Math.abs(new Axis(after, 1000).at(x) - new Axis(before, 1000).at(x)) < 0.01);
  }
});

test("confining keeps the length if it can", () => {
  const random = seeded(2);
  const bounds = { from: 0, to: 100 };
  for (let i = 0; i < 500; i++) {
    const from = random(300) - 100;
    const interval = { from, to: from + random(150) };
    const inside = confined(interval, bounds);
    assert.ok(contains(bounds, inside));
    assert.equal(lengthOf(inside), Math.min(lengthOf(interval), 100));
    if (contains(bounds, interval)) assert.deepEqual(inside, interval);
  }
});

test("the binary search agrees with counting", () => {
  const items = [1, 1, 2, 5, 5, 5, 9];
  for (let limit = 0; limit <= 10; limit++)
    assert.equal(
      firstWhere(items, (n) => n >= limit),
      items.filter((n) => n < limit).length,
    );
});
