import assert from "node:assert/strict";
import { test } from "node:test";
import { flameBoxes, parentsAmong, unfolded } from "./outline.ts";

interface Node {
  path: string[];
  incl_ns: number;
}

/** Random trees, listed as the server lists them. */
function* forests(): Generator<[Node[], (below: number) => number]> {
  let state = 1;
  const random = (below: number) => (state = (state * 48271) % 0x7fffffff) % below;
  const grow = (path: string[], time: number): Node[] =>
    ["a", "b", "c"].flatMap((name) => {
      const node = { path: [...path, name], incl_ns: random(1 + Math.floor(time / 3)) };
      return path.length < 4 && random(4) > 0 ? [node, ...grow(node.path, node.incl_ns)] : [];
    });
  for (let i = 0; i < 100; i++) yield [grow([], 1e6), random];
}

const isUnder = (node: Node, other: Node) =>
  node.path.length > other.path.length && other.path.every((name, i) => name === node.path[i]);

test("folding hides exactly what lies under a folded node", () => {
  for (const [nodes, random] of forests()) {
    const folded = nodes.filter(() => random(5) === 0);
    assert.deepEqual(
      unfolded(nodes, (node) => folded.includes(node)),
      nodes.filter((node) => !folded.some((other) => isUnder(node, other))),
    );
    assert.deepEqual(
      [...parentsAmong(nodes)],
      nodes.filter((node) => nodes.some((other) => isUnder(other, node))),
    );
  }
});

test("a flame's boxes are in proportion, inside their parents and apart from each other", () => {
  const slack = 1e-9;
  for (const [nodes, random] of forests()) {
    const focus = nodes[random(nodes.length + 5)] ?? { path: [], incl_ns: 1e6 };
    const boxes = flameBoxes(nodes, (node) => node.incl_ns, 1e6, focus.path);
    assert.deepEqual(
      boxes.map((box) => box.node),
      nodes.filter((node) => node === focus || isUnder(node, focus) || isUnder(focus, node)),
    );
    for (const [index, box] of boxes.entries()) {
      const share = box.node.incl_ns && box.node.incl_ns / focus.incl_ns;
      assert.equal(box.width, isUnder(box.node, focus) ? share : 1);
      for (const before of boxes.slice(0, index)) {
        const end = before.left + before.width;
        if (isUnder(box.node, before.node))
          assert.ok(box.left >= before.left && box.left + box.width <= end + slack);
        else assert.ok(box.left >= end - slack);
      }
    }
  }
});
