/** The first panel: the clusters of spikes, and why one frame took as long as it did. */
import { type Answer, useAnswer, useQuery } from "../api/resource.ts";
import type { Options } from "../api/client.ts";
import type { ComparedNode, Spikes } from "../api/types.ts";
import { showDuration } from "../format.ts";
import { info, spikes, spikesFrom, useSeries } from "../state/answers.ts";
import { useView } from "../state/view.ts";
import { Failure, Loading } from "../ui/notice.tsx";
import { Causes } from "./causes.tsx";
import { Clusters } from "./clusters.tsx";
import { count, duration, site } from "./columns.tsx";
import { Frameless } from "./frameless.tsx";
import { Answered, CopyCsv, Pane, REFRESH_MS } from "./parts.tsx";
import { Steady } from "./steady.tsx";
import { PATH, TreeTable } from "./tree_table.tsx";
import type { Frames } from "./types.ts";
import "./why.css";

const MOST_NODES = 2000;

function Beside({ answer }: { answer: Answer<Spikes> }) {
  const nodes = answer.data?.nodes;
  const most = Math.max(
    0,
    nodes?.[0]?.incl_ns ?? 0,
    ...(nodes ?? []).map((node) => node.excess_ns),
  );
  const columns = [
    duration<ComparedNode>("excess_ns", "Excess", {
      show: ({ excess_ns }) => (excess_ns > 0 ? "+" : "") + showDuration(excess_ns),
      share: (node) => node.excess_ns / most,
      width: 84,
    }),
    duration<ComparedNode>("incl_ns", "Inclusive"),
    duration<ComparedNode>("typical_incl_ns", "usually", { width: 70 }),
    duration<ComparedNode>("excl_ns", "Exclusive", { minor: true }),
    duration<ComparedNode>("typical_excl_ns", "usually", { minor: true, width: 70 }),
    count<ComparedNode>("count", "Calls", { width: 62 }),
    count<ComparedNode>("typical_count", "usually", { width: 62 }),
    ...site<ComparedNode>({ minor: true }),
  ];
  return (
    <Pane
      name="Beside the typical frame"
      tools={<CopyCsv columns={[PATH, ...columns]} rows={nodes} />}
    >
      <Answered answer={answer}>
        {(data) => <TreeTable label="The frame's tree" nodes={data.nodes} columns={columns} />}
      </Answered>
    </Pane>
  );
}

function Explained({ series, all }: { series: Options; all: Spikes }) {
  const isSteady = all.spikes.length === 0;
  const frames = useQuery<Frames>(
    "frames",
    isSteady ? { ...series, from: spikesFrom(), top: 1 } : null,
    REFRESH_MS,
  );
  const frame = useView("frame") ?? all.spikes[0]?.frame ?? frames.data?.frames[0]?.frame ?? null;
  const options = frame === null ? null : { ...series, index: frame, top: MOST_NODES };
  const answer = useQuery<Spikes>("spikes", options, REFRESH_MS);
  return (
    <div class="why">
      {isSteady ? <Steady all={all} frames={frames} /> : <Clusters all={all} frame={frame} />}
      <Causes frame={frame} answer={answer} />
      <Beside answer={answer} />
    </div>
  );
}

export function Why() {
  const series = useSeries();
  const trace = useAnswer(info);
  const all = useAnswer(spikes);
  const error = trace.error ?? all.error;
  if (error !== null) return <Failure error={error} />;
  if (!series && trace.data) return <Frameless />;
  if (!series || !all.data || all.loading) return <Loading>Looking for spikes…</Loading>;
  return <Explained series={series} all={all.data} />;
}
