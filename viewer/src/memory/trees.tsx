/** The selection by call path: its flame graph, and the callers and callees of one function. */
import { useMemo } from "preact/hooks";
import type { Options } from "../api/client.ts";
import { showBytes, showCount, showCountOf } from "../format.ts";
import { bytes, column, count, site } from "../panels/columns.tsx";
import { FlameGraph, type FlameKind } from "../panels/flame_graph.tsx";
import { nameOf, type PathNode } from "../panels/outline.ts";
import { Answered, CopyCsv, Pane } from "../panels/parts.tsx";
import { PATH, TreeTable } from "../panels/tree_table.tsx";
import { navigate, useView } from "../state/view.ts";
import { Empty } from "../ui/notice.tsx";
import { openCallers } from "./actions.ts";
import { asMeasure, MEASURES, useMemory, useTreeMeasure } from "./selection.ts";
import { nameAt, type TableProps } from "./sites.tsx";
import type { Call, CallTree } from "./types.ts";

const FLAME = { top: 3000, depth: 200 };
const RELATIVES = { top: 1000, depth: 64 };
const NOTHING = "The selection has no bytes by this measure.";

type Node = Call & PathNode;

/** The server gives each node its depth, where the tables and the graph want its path. */
function useTree(options: Options) {
  const answer = useMemory<CallTree>("memory-tree", { ...options, measure: useTreeMeasure() });
  const { data } = answer;
  const tree = useMemo(() => {
    if (!data) return null;
    let path: readonly string[] = [];
    const nodes = data.nodes.map((call): Node => {
      path = [...path.slice(0, call.depth), nameAt(call)];
      return { ...call, path };
    });
    return { ...data, nodes, total: data.measure === "count" ? data.count : data.bytes };
  }, [data]);
  return { ...answer, data: tree };
}

const BY_BYTES: FlameKind<Node> = {
  weight: (node) => node.bytes,
  show: showBytes,
  detail: (node) => `in ${showCountOf(node.count, "block")}, ${showBytes(node.self_bytes)} its own`,
  columns: (["path", "bytes", "count", "self_bytes", "file"] as const).map((k) => column<Node>(k)),
  open: { label: "Callers", go: openCallers },
  nothing: NOTHING,
};

const BY_COUNT: FlameKind<Node> = {
  ...BY_BYTES,
  weight: (node) => node.count,
  show: (blocks) => showCountOf(blocks, "block"),
  detail: (node) => `of ${showBytes(node.bytes)}`,
};

function zoomTo(zoom: readonly string[]): void {
  navigate({ zoom });
}

export function MemoryFlame() {
  const answer = useTree(FLAME);
  const measure = asMeasure(answer.data?.measure ?? "");
  return (
    <FlameGraph
      kind={measure === "count" ? BY_COUNT : BY_BYTES}
      answer={answer}
      total={answer.data?.total ?? 0}
      levels={FLAME.depth}
      hint={`${MEASURES[measure]}. Click a call to zoom to it`}
      chosen={useView("subject")}
      focus={useView("zoom")}
      onFocus={zoomTo}
    />
  );
}

function Relatives({ name, subject }: { name: "Callers" | "Callees"; subject: string }) {
  const answer = useTree({ ...RELATIVES, [name.toLowerCase()]: subject });
  const { nodes = [], paths = 0, total = 0, measure } = answer.data ?? {};
  const bar = (key: "bytes" | "count") =>
    (key === "count") === (measure === "count")
      ? { width: 104, share: (node: Node) => node[key] / total }
      : {};
  const columns = [
    bytes<Node>("bytes", "Bytes", bar("bytes")),
    count<Node>("count", "Blocks", bar("count")),
    ...site<Node>({ minor: true, title: "File" }),
  ];
  const heading = (
    <h2>
      <span class="muted">{name} of</span> {subject}
    </h2>
  );
  const tools = (
    <>
      {paths > nodes.length && (
        <span class="tally">
          {showCount(nodes.length)} of {showCountOf(paths, "path")}
        </span>
      )}
      <CopyCsv columns={[PATH, ...columns]} rows={nodes} />
    </>
  );
  return (
    <Pane name={name} heading={heading} tools={tools}>
      <Answered answer={answer}>
        {() =>
          nodes.length === 0 ? (
            <Empty>It has no bytes by this measure.</Empty>
          ) : (
            <TreeTable
              key={subject}
              label={name}
              title="Function"
              nodes={nodes}
              columns={columns}
              keepsTimer
              onOpen={(node) => openCallers(nameOf(node.path))}
            />
          )
        }
      </Answered>
    </Pane>
  );
}

/** Until a function is chosen, those of the first site. */
export function Calls({ summary }: TableProps) {
  const subject = useView("subject") ?? summary.data?.sites[0]?.function ?? null;
  if (subject === null)
    return (
      <Answered answer={summary}>
        {() => <Empty>Choose a function among the sites, or in the flame graph.</Empty>}
      </Answered>
    );
  return (
    <div class="memory-pair">
      <Relatives name="Callers" subject={subject} />
      <Relatives name="Callees" subject={subject} />
    </div>
  );
}
