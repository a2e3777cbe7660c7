import assert from "node:assert/strict";
import { test } from "node:test";
import { COLOURS, moved, named, REST, siteClause } from "./filter_list.ts";

const generated = (names: string[]) => named(names.map((name) => ({ name, filter: name })));

test("generated filters keep their order, and their colours whatever the order", () => {
  const names = COLOURS.map((_, index) => `file${(index * 7) % 10}.c`);
  const filters = generated(names);
  assert.deepEqual(
    filters.map(({ name }) => name),
    names,
  );
  assert.equal(new Set(filters.map(({ colour }) => colour)).size, COLOURS.length);
  assert.deepEqual(generated(names.toReversed()), filters.toReversed());
});

test("no two series have the same name", () => {
  const names = generated(["a", "a", REST]).map(({ name }) => name);
  assert.deepEqual(names.toSorted(), [`${REST} 2`, "a", "a 2"]);
});

test("an item moves within its list only", () => {
  assert.deepEqual(moved([1, 2, 3], 0, 2), [2, 3, 1]);
  assert.deepEqual(moved([1, 2, 3], 0, -1), [1, 2, 3]);
  assert.deepEqual(moved([1, 2, 3], 2, 3), [1, 2, 3]);
});

test("a site's clause quotes its names", () => {
  const place = { function: 'operator""', file: "c:\\a.cpp", line: 3 };
  assert.equal(siteClause(place), String.raw`site = "operator\"\""@"c:\\a.cpp":3`);
});
