import assert from "node:assert/strict";
import { test } from "node:test";
import type { Track } from "../api/types.ts";
import { seeded } from "../testing.ts";
import {
  type Arrangement,
  type Band,
  groupsOf,
  HEADROOM,
  layOut,
  middleOfRow,
  moved,
  place,
  ROW,
  rowTop,
  siblingsOf,
} from "./layout.ts";

function track(track_number: number, process: string, name: string, zones = 1): Track {
  const id = `9${track_number}`;
  return { name, kind: "thread", id, track_number, process, process_name: null, zones, frames: 0 };
}

const TRACKS = [
  track(1, "idle", "main"),
  track(2, "busy", "main", 5000),
  track(3, "game", "worker 10"),
  track(4, "game", "worker 9"),
  track(5, "game", "zone of frames"),
];
const GROUPS = groupsOf(TRACKS, ["rocks"], 5);
const LANES = new Map([
  [5, [4, 0, 2]],
  [2, [40]],
]);
const PLAIN: Arrangement = { folded: [], pinned: [], order: [] };

const keys = (bands: Band[]) => bands.map(({ key }) => key).join(" ");
const laidOut = (change: Partial<Arrangement>) =>
  layOut(GROUPS, { ...PLAIN, ...change }, LANES, 200);

test("the frames' track leads, then counters and the busiest process", () => {
  assert.equal(keys(laidOut({}).scrolling), "pgame t5 t4 t3 n crocks pbusy t2 pidle t1");
});

test("a folded group hides its tracks but not its pinned ones, which keep to their room", () => {
  const layout = laidOut({ folded: ["pgame", "n"], pinned: ["t4", "t2", "gone"] });
  assert.equal(keys(layout.scrolling), "pgame n pbusy pidle t1");
  assert.equal(keys(layout.pinned), "t4 t2");
  assert.equal(layout.pinnedHeight, 200);
});

test("lanes come under each other, and a folded track has only its first row", () => {
  const [open, folded] = [[], ["t5"]].map((folded) => laidOut({ folded }).scrolling[1]) as [
    Band,
    Band,
  ];
  assert.deepEqual([rowTop(open, 2, 1), rowTop(open, 1, 0)], [HEADROOM + 5 * ROW, null]);
  assert.deepEqual([rowTop(folded, 0, 0), rowTop(folded, 0, 1)], [HEADROOM, null]);
});

test("at any scroll, the placed bands cover the canvas without gap or overlap", () => {
  const layout = laidOut({ pinned: ["t4"] });
  for (let scroll = 0; scroll < layout.scrollingHeight; scroll++) {
    let y = 40;
    for (const { ceiling, floor } of place(layout, scroll, 40, 300)) {
      assert.ok(ceiling === y && floor > y);
      y = floor;
    }
    assert.equal(y, Math.min(300, 40 + layout.pinnedHeight + layout.scrollingHeight - scroll));
  }
});

test("a moved band lands where it was put, and the others keep their order", () => {
  const random = seeded(6);
  let arrangement: Arrangement = { ...PLAIN, pinned: ["t1", "crocks"] };
  for (let i = 0; i < 500; i++) {
    if (i % 5 === 0) arrangement = { ...arrangement, order: [] };
    const before = laidOut(arrangement);
    const all = [...before.pinned, ...before.scrolling];
    const band = all[random(all.length)] as Band;
    const expected = siblingsOf(before, band).filter((other) => other !== band);
    const index = random(expected.length + 1);
    expected.splice(index, 0, band);
    arrangement = { ...arrangement, ...moved(arrangement, before, band, index) };
    const after = laidOut(arrangement);
    for (const other of all) {
      const wanted = other.parent === band.parent ? expected : siblingsOf(before, other);
      assert.equal(keys(siblingsOf(after, other)), keys(wanted));
    }
  }
});

test("an arrow finds its row, or what stands for it", () => {
  const plain = laidOut({});
  const band = plain.scrolling[1] as Band;
  assert.equal(middleOfRow(plain, 30, 5, 2, 1), band.top + HEADROOM + 5.5 * ROW - 30);
  assert.equal(middleOfRow(plain, 0, 99, 0, 0), null);
  assert.equal(middleOfRow(laidOut({ folded: ["t5"] }), 0, 5, 2, 1), band.top + HEADROOM + ROW / 2);
  assert.equal(middleOfRow(laidOut({ folded: ["pgame"] }), 0, 5, 2, 1), band.top / 2);
  const pinned = laidOut({ pinned: ["t4"] });
  assert.equal(middleOfRow(pinned, 500, 4, 0, 0), HEADROOM + ROW / 2);
  assert.equal(middleOfRow(pinned, 500, 5, 0, 0), pinned.pinnedHeight);
});
