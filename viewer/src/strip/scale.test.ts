import assert from "node:assert/strict";
import { test } from "node:test";
import type { Bar } from "../api/types.ts";
import { seeded } from "../testing.ts";
import { barOfFrame, frameAtTime, heightShare, levels } from "./scale.ts";

const BARS = [
  { first: 8, count: 4, from_ns: 100, to_ns: 140 },
  { first: 12, count: 2, from_ns: 200, to_ns: 300 },
] as Bar[];

test("a frame is in its bar or in none", () => {
  const firsts = [7, 8, 11, 12, 13, 14].map((frame) => barOfFrame(BARS, frame)?.first);
  assert.deepEqual(firsts, [undefined, 8, 8, 12, 12, undefined]);
});

test("a time between frames is at their boundary", () => {
  const places = [0, 110, 170, 250, 999].map((ns) => frameAtTime(BARS, ns));
  assert.deepEqual(places, [8, 9, 12, 13, 14]);
});

test("levels are round, under the top, and far enough apart for their labels", () => {
  const random = seeded(7);
  for (let i = 0; i < 500; i++) {
    const top = 10 + random(10 ** (2 + random(10)));
    const found = levels(top, 0.2);
    assert.ok(found.length > 0 && found.every((ns) => ns <= top && /^[125]0*$/.test(`${ns}`)));
    const heights = found.map((ns) => heightShare(ns, top));
    heights.slice(1).forEach((height, at) => assert.ok((heights[at] ?? 0) - height >= 0.1999));
  }
});
