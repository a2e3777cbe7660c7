// Fibers, async spans and flows in the timeline.
import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, eventually, view } from "./harness.mjs";
import { written } from "./scripted.mjs";

const MS = 1000;

/** A job is queued on `main`, and run by a fiber that waits for a load half way. */
function story() {
  const zone = (name, tid, ms, length) => ({ ph: "X", name, tid, ts: ms * MS, dur: length * MS });
  const pause = (...where) => ({ ...zone(...where), cat: "switch" });
  const flow = (ph, tid, ms) => ({ ph, name: "job", id: 7, bp: "e", tid, ts: ms * MS });
  const load = (ph, id, ms) => ({ ph, name: "load", cat: "io", id, ts: ms * MS });
  const thread = (name, tid, kind) => ({
    ph: "M",
    name: "thread_name",
    tid,
    args: { name },
    unhitch: { kind },
  });
  const switches = ["pathing", "(suspended)"].map((name) => ({
    ph: "M",
    name: "unhitch_site",
    unhitch: { kind: "switch", name, cat: "switch" },
  }));
  return [
    ...[thread("main", 1, "thread"), thread("worker", 2, "thread"), thread("pathing", 3, "fiber")],
    ...switches,
    ...[zone("update", 1, 0, 100), zone("submit", 1, 5, 10), zone("collect", 1, 85, 10)],
    ...[zone("work", 2, 18, 64), pause("pathing", 2, 20, 20), pause("pathing", 2, 60, 20)],
    ...[zone("find path", 3, 21, 58), pause("(suspended)", 3, 40, 20)],
    ...[flow("s", 1, 10), flow("t", 3, 25), flow("f", 1, 90)],
    ...[load("b", 1, 38), load("b", 2, 45), load("e", 1, 58), load("e", 2, 75)],
  ];
}

test("a zone shows its flows, and a switch is no timer", async (t) => {
  const { tab } = await view(t, [written(t, story())]);
  const { mouse } = tab.page;
  const canvas = tab.canvas("timeline");
  const shown = await tab.fits(0, 100e6);
  const box = await canvas.boundingBox();
  const xOf = (ms) => box.x + (box.width * (ms * 1e6 - shown.from)) / shown.length;
  const yOf = async (track, row) =>
    (await tab.page.locator(`.band[data-name="${track}"]`).boundingBox()).y + 15 + 18 * row;
  const tooltip = tab.page.getByRole("tooltip");
  const hover = (track, row, ms, text) =>
    eventually(async () => {
      await mouse.move(xOf(ms), await yOf(track, row));
      assert.match(await tooltip.textContent(), text);
    });
  const arrows = (count) => becomes(() => canvas.getAttribute("data-arrows"), String(count));
  /** The least that a pixel near a point has of its brightest colour. */
  const darkest = (x, y) =>
    canvas.evaluate(
      (element, [left, top]) => {
        const { data } = element.getContext("2d").getImageData(left - 1, top - 1, 3, 3);
        const pixels = Array.from({ length: 9 }, (_, i) => data.slice(4 * i, 4 * i + 3));
        return Math.min(...pixels.map((pixel) => Math.max(...pixel)));
      },
      [x - box.x, y - box.y],
    );

  await hover("load", 1, 70, /^loadInclusive30.0 ms/);
  await hover("pathing", 1, 50, /^\(suspended\)Switched out for20.0 ms/);
  await mouse.click(xOf(50), await yOf("pathing", 1));
  await arrows(0);
  assert.equal(await tab.view("timer"), null);

  const head = [xOf(90) - 5, await yOf("main", 1)];
  await hover("pathing", 0, 50, /^find path.*Exclusive38.0 ms.*Flowjob 7, 80.0 ms/);
  await arrows(2);
  assert.ok((await darkest(xOf(25) - 5, await yOf("pathing", 0))) < 80);
  await hover("main", 0, 50, /^update/);
  await arrows(0);

  await mouse.click(xOf(12), await yOf("main", 1));
  await mouse.move(0, 0);
  await arrows(2);
  assert.ok((await darkest(...head)) < 80);
  await tab.press("Escape");
  await arrows(0);
  assert.ok((await darkest(...head)) > 80);
});
