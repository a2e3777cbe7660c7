/** The selection's call tree as a flame graph, with the roots on top. A click zooms. */
import { useMemo, useRef, useState } from "preact/hooks";
import { useQuery } from "../api/resource.ts";
import { INK, nameColour } from "../colours.ts";
import { showCount, showCountOf, showDuration, showSite } from "../format.ts";
import { useView } from "../state/view.ts";
import { Empty } from "../ui/notice.tsx";
import { openTimer, useChoice } from "./choices.ts";
import { column, site } from "./columns.tsx";
import { flameBoxes, nameOf, pathKey } from "./outline.ts";
import { Answered, CopyCsv, Pane, REFRESH_MS, Warnings } from "./parts.tsx";
import { useScope } from "./scope.tsx";
import { useSize } from "./size.ts";
import type { Tree, TreeNode } from "./types.ts";
import "./charts.css";

const MOST_NODES = 3000;
const MOST_LEVELS = 200;
const LEVEL_HEIGHT = 20;
const LEAST_WIDTH = 1;
const WIDTH_FOR_NAME = 24;
const WIDTH_FOR_TIME = 120;

const COLUMNS = [
  ...(["path", "count", "incl_ns", "excl_ns"] as const).map((key) => column<TreeNode>(key)),
  ...site<TreeNode>(),
];

function describe(node: TreeNode, total: number): string {
  const share = total ? ` (${((100 * node.incl_ns) / total).toFixed(1)}%)` : "";
  const place = showSite(node.file, node.line);
  return (
    `${showDuration(node.incl_ns)}${share} in ${showCountOf(node.count, "call")}, ` +
    `${showDuration(node.excl_ns)} exclusive${place && `, ${place}`}`
  );
}

interface GraphProps {
  tree: Tree;
  focus: readonly string[];
  onFocus: (path: readonly string[]) => void;
  onPoint: (node: TreeNode | null) => void;
}

function Graph({ tree, focus, onFocus, onPoint }: GraphProps) {
  const element = useRef<HTMLDivElement>(null);
  const size = useSize(element);
  const timer = useView("timer");
  const boxes = flameBoxes(tree.nodes, tree.total_ns, focus).filter(
    (box) => box.width * size.width >= LEAST_WIDTH,
  );
  return (
    <div class="scrolling flame" ref={element} onPointerLeave={() => onPoint(null)}>
      <div style={{ "--ink": INK, "--level": `${LEVEL_HEIGHT}px` }}>
        <button class="everything" onPointerEnter={() => onPoint(null)} onClick={() => onFocus([])}>
          All <span>{showDuration(tree.total_ns)}</span>
        </button>
        {boxes.map(({ node, level, left, width }) => (
          <button
            key={pathKey(node.path)}
            aria-label={nameOf(node.path)}
            aria-current={nameOf(node.path) === timer}
            class={level + 1 < focus.length ? "above" : ""}
            tabIndex={width * size.width >= WIDTH_FOR_NAME ? 0 : -1}
            style={{
              top: `${(level + 1) * LEVEL_HEIGHT}px`,
              left: `${left * 100}%`,
              width: `${width * 100}%`,
              backgroundColor: nameColour(nameOf(node.path)),
            }}
            onPointerEnter={() => onPoint(node)}
            onFocus={() => onPoint(node)}
            onClick={() => onFocus(node.path)}
          >
            {width * size.width >= WIDTH_FOR_NAME && nameOf(node.path)}{" "}
            {width * size.width >= WIDTH_FOR_TIME && <span>{showDuration(node.incl_ns)}</span>}
          </button>
        ))}
      </div>
    </div>
  );
}

export function Flame() {
  const options = { ...useScope(), top: MOST_NODES, depth: MOST_LEVELS };
  const answer = useQuery<Tree>("tree", options, REFRESH_MS);
  const tree = answer.data;
  const [focus, setFocus] = useChoice("flameFocus");
  const [pointed, setPointed] = useState<TreeNode | null>(null);
  // A path that the selection no longer has is no focus.
  const focused = useMemo(() => {
    const key = pathKey(focus);
    return tree?.nodes.find(({ path }) => path.length === focus.length && pathKey(path) === key);
  }, [tree, focus]);
  // The same element is not rendered again as the pointer moves.
  const graph = useMemo(
    () =>
      tree && (
        <Graph tree={tree} focus={focused?.path ?? []} onFocus={setFocus} onPoint={setPointed} />
      ),
    [tree, focused, setFocus],
  );

  const node = pointed ?? focused;
  const heading = (
    <h2>
      {node ? nameOf(node.path) : <span class="muted">Click a call to zoom to it</span>}
      {node && <span class="muted"> {describe(node, tree?.total_ns ?? 0)}</span>}
    </h2>
  );
  const tools = tree && (
    <>
      {focused && (
        <button class="quiet link" onClick={() => openTimer(nameOf(focused.path))}>
          Details
        </button>
      )}
      <span class="tally">
        {tree.paths > tree.nodes.length && `The heaviest ${showCount(tree.nodes.length)} of `}
        {showCountOf(tree.paths, "call path")}
        {tree.nodes.some(({ path }) => path.length === MOST_LEVELS) && `, to depth ${MOST_LEVELS}`}
      </span>
      <CopyCsv columns={COLUMNS} rows={tree.nodes} />
    </>
  );
  return (
    <Pane name="Flame graph" heading={heading} tools={tools}>
      <Answered answer={answer}>
        {({ nodes }) => (nodes.length === 0 ? <Empty>No zones are here.</Empty> : graph)}
      </Answered>
      <Warnings warnings={tree?.warnings} />
    </Pane>
  );
}
