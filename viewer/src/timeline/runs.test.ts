import assert from "node:assert/strict";
import { test } from "node:test";
import { runsIn, type Spans } from "./runs.ts";

/** A letter is a span one long, a capital is one ten long, and a space is a gap. */
function runsOf(picture: string): string[] {
  let time = 0;
  const spans = Array.from(picture, (name) => {
    const start_ns = time;
    time += /[A-Z]/.test(name) ? 10 : 1;
    return { name: name.toLowerCase(), start_ns, end_ns: time };
  }).filter(({ name }) => name !== " ");
  const site = (index: number) => spans[index] ?? assert.fail("there is no such span");
  const row: Spans = { site, start: (at) => site(at).start_ns, end: (at) => site(at).end_ns };
  const runs = runsIn(row, { from: 0, to: spans.length }, 2, 5);
  return runs.map(({ name, from, to }) => `${name} ${from}-${to}`);
}

test("a run survives a short interruption, but not a long one or a wide span", () => {
  assert.deepEqual(runsOf("aaab aaaa"), ["a 0-9"]);
  assert.deepEqual(runsOf("aaaaa   aaaaa"), ["a 0-5", "a 8-13"]);
  assert.deepEqual(runsOf("aaaAaaaaa"), ["a 13-18"]);
});

test("a mixture has no name", () => {
  assert.deepEqual(runsOf("abababababab"), []);
  assert.deepEqual(runsOf("aaaa"), []);
});
