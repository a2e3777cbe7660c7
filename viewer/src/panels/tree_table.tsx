/** A table of call paths, which fold. A click on one makes it the chosen timer. */
import { useMemo, useState } from "preact/hooks";
import { showPath } from "../format.ts";
import { chooseTimer } from "../state/actions.ts";
import { useView } from "../state/view.ts";
import { openTimer } from "./choices.ts";
import type { Column } from "./columns.tsx";
import { nameOf, parentsAmong, pathKey, type PathNode, unfolded } from "./outline.ts";
import { Name } from "./parts.tsx";
import { Table } from "./table.tsx";

const INDENT = 12;
const MOST_INDENT = "60%";

export const PATH: Column<PathNode> = { key: "path", value: (node) => node.path };

interface Props<Node> {
  label: string;
  nodes: readonly Node[];
  /** Those after the path. */
  columns: readonly Column<Node>[];
  /** Whether a click leaves the chosen timer as it is, as where the tree is that timer's own. */
  keepsTimer?: boolean;
  /** For paths of other things than timers: their column's title, and what a double click does. */
  title?: string;
  onOpen?: (node: Node) => void;
}

export function TreeTable<Node extends PathNode>(props: Props<Node>) {
  const { label, nodes, columns, keepsTimer, title = "Timer" } = props;
  const timer = useView("timer");
  const [folded, setFolded] = useState<readonly string[]>([]);
  const parents = useMemo(() => parentsAmong(nodes), [nodes]);
  const isFolded = (node: Node) => folded.length > 0 && folded.includes(pathKey(node.path));
  const fold = (node: Node, wanted: boolean) => {
    const key = pathKey(node.path);
    setFolded([...folded.filter((other) => other !== key), ...(wanted ? [key] : [])]);
  };

  const show = (node: Node) => (
    <div
      class="branch"
      title={showPath(node.path)}
      style={{ paddingLeft: `min(${(node.path.length - 1) * INDENT}px, ${MOST_INDENT})` }}
    >
      <button
        class="twisty"
        tabIndex={-1}
        aria-label={`Children of ${nameOf(node.path)}`}
        aria-expanded={!isFolded(node)}
        disabled={!parents.has(node)}
        onDblClick={(event) => event.stopPropagation()}
        onClick={(event) => {
          event.stopPropagation();
          fold(node, !isFolded(node));
        }}
      />
      <Name name={nameOf(node.path)} />
    </div>
  );
  return (
    <Table
      label={label}
      columns={[{ ...PATH, title, show }, ...columns]}
      rows={unfolded(nodes, isFolded)}
      isChosen={(node) => !keepsTimer && nameOf(node.path) === timer}
      onChoose={(node) => keepsTimer || chooseTimer(nameOf(node.path))}
      onOpen={props.onOpen ?? ((node) => openTimer(nameOf(node.path)))}
      onFold={fold}
    />
  );
}
