import assert from "node:assert/strict";
import { test } from "node:test";
import type { Site } from "../api/types.ts";
import { seeded } from "../testing.ts";
import { Row, type Span } from "./spans.ts";

const SITES = Array.from({ length: 300 }, (_, at): Site => ({ name: `zone ${at}`, kind: "zone" }));
const MATCHES = [null, "yes", "maybe"] as const;

function bytesOf(number: number): number[] {
  const bytes: number[] = [];
  let rest = number < 0 ? -2n * BigInt(number) - 1n : 2n * BigInt(number);
  for (; rest >= 128n; rest /= 128n) bytes.push(Number(rest % 128n) + 128);
  return [...bytes, Number(rest)];
}

/** As the manual describes it. */
function rowOf(spans: readonly Span[]): Row {
  const numbers = spans.flatMap((span, at) => {
    const site = SITES.findIndex(({ name }) => name === span.name);
    const flags = +(span.count > 1) + 2 * +span.unfinished + 4 * +span.clipped;
    const several = [
      span.count,
      span.busy_ns,
      span.longest_start_ns - span.start_ns,
      span.longest_ns,
    ];
    return [
      32 * site + flags + 8 * MATCHES.indexOf(span.match),
      span.start_ns - (spans[at - 1]?.end_ns ?? 0),
      span.end_ns - span.start_ns,
      ...(span.count > 1 ? several : []),
    ];
  });
  const text = Buffer.from(numbers.flatMap(bytesOf)).toString("base64");
  return new Row({ track_number: 1, lane: 0, depth: 0, count: spans.length, spans: text }, SITES);
}

function randomSpan(random: (below: number) => number, start_ns: number): Span {
  const length = random(2 ** random(45));
  const count = random(2) ? 1 : 2 + random(2 ** random(40));
  const longest_ns = count > 1 ? random(length) : length;
  return {
    ...(SITES[random(SITES.length)] as Site),
    start_ns,
    end_ns: start_ns + length,
    count,
    busy_ns: count > 1 ? random(length) : length,
    longest_start_ns: start_ns + random(length - longest_ns),
    longest_ns,
    unfinished: random(2) === 1,
    clipped: random(2) === 1,
    match: MATCHES[random(3)] ?? null,
  };
}

test("a row gives back the spans that touch an interval, up to months into a trace", () => {
  const random = seeded(7);
  for (let round = 0; round < 50; round++) {
    const spans: Span[] = [];
    for (let time = random(2 ** 52); spans.length < 40; time = spans.at(-1)?.end_ns ?? 0)
      spans.push(randomSpan(random, time + random(2 ** random(40))));
    const from = spans[random(20)]?.end_ns ?? 0;
    const to = from + random(2 ** random(50));
    const touching = spans.filter((span) => span.end_ns >= from && span.start_ns <= to);
    assert.deepEqual(rowOf(spans).spansIn({ from, to }), touching);
  }
});

test("a span may start before the last one has ended, as around a lost block", () => {
  const random = seeded(3);
  const spans = [randomSpan(random, 5e9), randomSpan(random, 4e9)];
  assert.deepEqual(rowOf(spans).spansIn({ from: 0, to: Infinity }), spans);
});
