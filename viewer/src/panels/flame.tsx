/** The selection's zones as a flame graph. */
import { useMemo } from "preact/hooks";
import { useQuery } from "../api/resource.ts";
import { showCountOf, showDuration } from "../format.ts";
import { useView } from "../state/view.ts";
import { openTimer, useChoice } from "./choices.ts";
import { allocated, column, site } from "./columns.tsx";
import { FlameGraph, type FlameKind } from "./flame_graph.tsx";
import { REFRESH_MS } from "./parts.tsx";
import { useScope } from "./scope.tsx";
import type { Tree, TreeNode } from "./types.ts";

const MOST_NODES = 3000;
const MOST_LEVELS = 200;

const TIME: FlameKind<TreeNode> = {
  weight: (node) => node.incl_ns,
  show: showDuration,
  detail: (node) =>
    `in ${showCountOf(node.count, "call")}, ${showDuration(node.excl_ns)} exclusive`,
  columns: [
    ...(["path", "count", "incl_ns", "excl_ns"] as const).map((key) => column<TreeNode>(key)),
    ...site<TreeNode>(),
  ],
  open: { label: "Details", go: openTimer },
  nothing: "No zones are here.",
};

export function Flame() {
  const options = { ...useScope(), top: MOST_NODES, depth: MOST_LEVELS };
  const answer = useQuery<Tree>("tree", options, REFRESH_MS);
  const [focus, setFocus] = useChoice("flameFocus");
  const kind = useMemo(
    () => ({ ...TIME, columns: [...TIME.columns, ...allocated(answer.data?.nodes ?? [])] }),
    [answer.data],
  );
  return (
    <FlameGraph
      kind={kind}
      answer={answer}
      total={answer.data?.total_ns ?? 0}
      levels={MOST_LEVELS}
      hint="Click a call to zoom to it"
      chosen={useView("timer")}
      focus={focus}
      onFocus={setFocus}
    />
  );
}
