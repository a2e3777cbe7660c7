import assert from "node:assert/strict";
import { test } from "node:test";
import { seeded } from "../testing.ts";
import { CHART_STYLES, fromHash, toHash, type View } from "./hash.ts";

const NAMES = ["main", "a,b", "x&frame=1", "100%", "#?= +", "löad 💥", "12", "<b>"];

test("every view comes back from a URL", () => {
  const random = seeded(3);
  const maybe = <T>(value: T) => (random(3) ? value : null);
  const name = () => NAMES[random(NAMES.length)] ?? "";
  const some = <T>(make: () => T) => Array.from({ length: random(4) }, make);
  const interval = () => maybe({ from: random(1e6), to: 1e6 + random(1e14) });
  const chart = () => ({
    title: maybe(name()) ?? "",
    style: CHART_STYLES[random(3)] ?? "Lines",
    folded: random(2) === 1,
    hidden: some(name),
  });
  for (let i = 0; i < 500; i++) {
    const view: View = {
      series: maybe({ name: name(), track: maybe(random(9)) }),
      frame: maybe(random(3)),
      interval: interval(),
      strip: interval(),
      range: interval(),
      tracks: some(() => random(100)),
      timer: maybe(random(9) ? name() : ""),
      search: maybe(name()) ?? "",
      panel: maybe(name()) ?? "",
      folded: some(name),
      pinned: some(name),
      order: some(name),
      paused: random(2) === 1,
      page: maybe(name()) ?? "",
      only: maybe(name()) ?? "",
      zones: random(2) === 1,
      filters: maybe(some(() => ({ name: name(), text: maybe(name()) ?? "", colour: random(9) }))),
      generator: maybe(name()) ?? "",
      charts: maybe(some(chart)),
      table: maybe(name()) ?? "",
      measure: maybe(name()) ?? "",
      grouping: maybe(name()) ?? "",
      subject: maybe(name()),
      zoom: some(name),
    };
    assert.deepEqual(fromHash(new URL(`http://127.0.0.1/#${toHash(view)}`).hash), view);
  }
});

test("the default view has no hash, and nonsense gives the default", () => {
  assert.equal(toHash(fromHash("")), "");
  const nonsense =
    "#frame=-1&interval=9,3&range=a,b&strip=1&tracks=x,%&paused=no&charts=x&other=1&&=";
  assert.deepEqual(fromHash(nonsense), fromHash(""));
});
