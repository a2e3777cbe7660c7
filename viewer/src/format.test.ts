import assert from "node:assert/strict";
import { test } from "node:test";
import {
  showBytes,
  showCount,
  showDuration,
  showLevel,
  showReading,
  showReal,
  showSite,
  showTime,
} from "./format.ts";

// The texts are those of C's printf, with the command's formats.
test("durations have three digits, and exact ties go to the even one", () => {
  const cases = {
    "0 ns": 0,
    "999 ns": 999,
    "1.00 us": 1000,
    "1.12 us": 1125,
    "1.38 us": 1375,
    "9.99 us": 9994,
    "10.0 us": 9996,
    "10.2 us": 10250,
    "100 us": 100500,
    "102 us": 101500,
    "1.00 ms": 999500,
    "-1.12 ms": -1125000,
    "16.7 ms": 16666667,
    "3600 s": 3600e9,
  };
  for (const [text, ns] of Object.entries(cases)) assert.equal(showDuration(ns), text);
});

test("a scale's marks have no idle zeros", () => {
  assert.deepEqual([0, 100, 1500, 20e6].map(showLevel), ["0 ns", "100 ns", "1.5 us", "20 ms"]);
});

test("counts are in threes", () => {
  assert.deepEqual([0, 999, 1000, -100, -1234567].map(showCount), [
    "0",
    "999",
    "1,000",
    "-100",
    "-1,234,567",
  ]);
});

test("reals have five digits", () => {
  const values = [0, 0.5, 3.14159265, 12344.5, 123456.7, 0.00012345678, 0.000012, -2.5e20, 99999.6];
  const texts = [
    "0",
    "0.5",
    "3.1416",
    "12344",
    "123,457",
    "0.00012346",
    "1.2e-05",
    "-2.5e+20",
    "1e+05",
  ];
  assert.deepEqual(values.map(showReal), texts);
});

test("moments and sites", () => {
  assert.equal(showTime(3485240123), "3.485240 s");
  assert.equal(showSite("/src/vm.c", 212), "vm.c:212");
  assert.equal(showSite(null, null), "");
});

test("bytes are in binary units, as are the counters of heaps", () => {
  const cases = {
    "0 bytes": 0,
    "1 byte": 1,
    "1023 bytes": 1023,
    "1.2 KiB": 1280,
    "-3.0 MiB": -3 << 20,
  };
  for (const [text, bytes] of Object.entries(cases)) assert.equal(showBytes(bytes), text);
  assert.equal(showReading("live bytes: pool", 2048), "2.0 KiB");
  assert.equal(showReading("entities", 2048), "2,048");
});
