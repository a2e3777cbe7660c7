import assert from "node:assert/strict";
import { test } from "node:test";
import { toCsv } from "./csv.ts";

test("values are spelled as the command spells them", () => {
  assert.equal(toCsv([["a", -1, null, true, ["b", "c"]], ["d"]]), "a,-1,,true,b > c\nd\n");
  assert.equal(toCsv([['say "hi"', "a,b", "a;b", "a\nb"]]), '"say ""hi""","a,b","a;b","a\nb"\n');
});

test("a text that a spreadsheet would run gets an apostrophe", () => {
  for (const start of "=+-@\t\r") {
    assert.equal(toCsv([[`${start}1`, [`${start}1`, "a"]]]), `"'${start}1","'${start}1 > a"\n`);
  }
});
