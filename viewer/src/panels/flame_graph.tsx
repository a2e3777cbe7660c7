/** A call tree as a flame graph, with the roots on top. A click zooms. */
import { useMemo, useRef, useState } from "preact/hooks";
import type { Answer } from "../api/resource.ts";
import { INK, nameColour } from "../colours.ts";
import { showCount, showCountOf, showSite } from "../format.ts";
import { Empty } from "../ui/notice.tsx";
import type { Column } from "./columns.tsx";
import { flameBoxes, nameOf, pathKey, type PathNode } from "./outline.ts";
import { Answered, CopyCsv, Pane, Warnings } from "./parts.tsx";
import { useSize } from "./size.ts";
import type { Site } from "./types.ts";
import "./charts.css";

const LEVEL_HEIGHT = 20;
const LEAST_WIDTH = 1;
const WIDTH_FOR_NAME = 24;
const WIDTH_FOR_WEIGHT = 120;

/** What a graph is of, such as time or bytes. */
export interface FlameKind<Node> {
  weight: (node: Node) => number;
  show: (weight: number) => string;
  /** What is said of a call after its weight. */
  detail: (node: Node) => string;
  /** Those of the CSV. */
  columns: readonly Column<Node>[];
  /** Leads from the call that is zoomed to, by its name, to more about it. */
  open: { label: string; go: (name: string) => void };
  nothing: string;
}

interface Common<Node> {
  kind: FlameKind<Node>;
  total: number;
  /** The name whose boxes are outlined. */
  chosen: string | null;
  focus: readonly string[];
  onFocus: (path: readonly string[]) => void;
}

interface BoxesProps<Node> extends Common<Node> {
  nodes: readonly Node[];
  onPoint: (node: Node | null) => void;
}

function Boxes<Node extends PathNode>(props: BoxesProps<Node>) {
  const { kind, nodes, total, chosen, focus, onFocus, onPoint } = props;
  const element = useRef<HTMLDivElement>(null);
  const size = useSize(element);
  const boxes = flameBoxes(nodes, kind.weight, total, focus).filter(
    (box) => box.width * size.width >= LEAST_WIDTH,
  );
  return (
    <div class="scrolling flame" ref={element} onPointerLeave={() => onPoint(null)}>
      <div style={{ "--ink": INK, "--level": `${LEVEL_HEIGHT}px` }}>
        <button class="everything" onPointerEnter={() => onPoint(null)} onClick={() => onFocus([])}>
          All <span>{kind.show(total)}</span>
        </button>
        {boxes.map(({ node, level, left, width }) => (
          <button
            key={pathKey(node.path)}
            aria-label={nameOf(node.path)}
            aria-current={nameOf(node.path) === chosen}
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
            {width * size.width >= WIDTH_FOR_WEIGHT && <span>{kind.show(kind.weight(node))}</span>}
          </button>
        ))}
      </div>
    </div>
  );
}

function describe<Node extends Site>(node: Node, kind: FlameKind<Node>, total: number): string {
  const weight = kind.weight(node);
  const share = total ? ` (${((100 * weight) / total).toFixed(1)}%)` : "";
  const place = showSite(node.file, node.line);
  return `${kind.show(weight)}${share} ${kind.detail(node)}${place && `, ${place}`}`;
}

interface Props<Node> extends Common<Node> {
  answer: Answer<{ nodes: readonly Node[]; paths: number; warnings?: readonly string[] }>;
  /** How many were asked for. */
  levels: number;
  /** The heading while no call is pointed at or zoomed to. */
  hint: string;
}

export function FlameGraph<Node extends PathNode & Site>(props: Props<Node>) {
  const { kind, answer, total, levels, hint, chosen, focus, onFocus } = props;
  const tree = answer.data;
  const [pointed, setPointed] = useState<Node | null>(null);
  // A path that the selection no longer has is no focus.
  const focused = useMemo(() => {
    const key = pathKey(focus);
    return tree?.nodes.find(({ path }) => path.length === focus.length && pathKey(path) === key);
  }, [tree, focus]);
  // The same element is not rendered again as the pointer moves.
  const graph = useMemo(() => {
    const common = { kind, total, chosen, focus: focused?.path ?? [], onFocus };
    return tree && <Boxes {...common} nodes={tree.nodes} onPoint={setPointed} />;
  }, [kind, tree, total, chosen, focused, onFocus]);

  const node = pointed ?? focused;
  const heading = (
    <h2>
      {node ? nameOf(node.path) : <span class="muted">{hint}</span>}
      {node && <span class="muted"> {describe(node, kind, total)}</span>}
    </h2>
  );
  const tools = tree && (
    <>
      {focused && (
        <button class="quiet link" onClick={() => kind.open.go(nameOf(focused.path))}>
          {kind.open.label}
        </button>
      )}
      <span class="tally">
        {tree.paths > tree.nodes.length && `The heaviest ${showCount(tree.nodes.length)} of `}
        {showCountOf(tree.paths, "call path")}
        {tree.nodes.some(({ path }) => path.length === levels) && `, to depth ${levels}`}
      </span>
      <CopyCsv columns={kind.columns} rows={tree.nodes} />
    </>
  );
  return (
    <Pane name="Flame graph" heading={heading} tools={tools}>
      <Answered answer={answer}>
        {({ nodes }) => (nodes.length === 0 ? <Empty>{kind.nothing}</Empty> : graph)}
      </Answered>
      <Warnings warnings={tree?.warnings} />
    </Pane>
  );
}
