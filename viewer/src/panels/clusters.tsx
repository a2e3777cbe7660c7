/** The clusters of spikes, by time lost. Each can list its spikes. */
import { useState } from "preact/hooks";
import type { Cluster, Spike, Spikes } from "../api/types.ts";
import { clusterColour } from "../colours.ts";
import { showCount, showCountOf, showDuration } from "../format.ts";
import { selectFrame } from "../state/actions.ts";
import { column, duration, ordinal, site, time } from "./columns.tsx";
import { Culprit, isThePause } from "./culprit.tsx";
import { pathKey } from "./outline.ts";
import { CopyCsv, Pane, Warnings } from "./parts.tsx";
import { framesOf } from "./steady.tsx";
import { ROW_HEIGHT, Table } from "./table.tsx";

const CLUSTERS_AT_A_TIME = 50;
const SPIKES_IN_SIGHT = 6;

const CLUSTER_COLUMNS = [
  ...(
    ["path", "kind", "count", "lost_ns", "period_ns", "period_frames", "worst_frame"] as const
  ).map((key) => column<Cluster>(key)),
  ...site<Cluster>(),
  column<Cluster>("track"),
];

const SPIKE_COLUMNS = [
  ordinal<Spike>("frame", "Frame", { width: 64 }),
  time<Spike>("start_ns", "Start", { width: 100 }),
  duration<Spike>("duration_ns", "Took", { width: 68 }),
  duration<Spike>("typical_ns", "usually", { minor: true }),
  duration<Spike>("lost_ns", "Lost", { width: 68 }),
];

function rhythmOf({ period_ns, period_frames }: Cluster): string {
  const frames = period_frames === null ? "" : `${showCount(period_frames)} frames`;
  if (period_ns === null) return frames && `, every ${frames}`;
  return `, every ${showDuration(period_ns)}${frames && ` (${frames})`}`;
}

function SpikeList({ spikes, frame }: { spikes: readonly Spike[]; frame: number | null }) {
  const height = (1 + Math.min(spikes.length, SPIKES_IN_SIGHT)) * ROW_HEIGHT;
  return (
    <div class="spike-list">
      <div style={{ height: `${height}px` }}>
        <Table
          label="The cluster's spikes"
          columns={SPIKE_COLUMNS}
          rows={spikes}
          isChosen={(spike) => spike.frame === frame}
          onChoose={(spike) => selectFrame(spike.frame)}
        />
      </div>
      <CopyCsv columns={SPIKE_COLUMNS} rows={spikes} />
    </div>
  );
}

interface ItemProps {
  all: Spikes;
  cluster: Cluster;
  index: number;
  frame: number | null;
  isCurrent: boolean;
}

function Item({ all, cluster, index, frame, isCurrent }: ItemProps) {
  const [listed, setListed] = useState(false);
  const share = `${(100 * cluster.lost_ns) / all.lost_ns}%`;
  return (
    <li aria-current={isCurrent} style={{ "--colour": clusterColour(index), "--lost": share }}>
      <button
        class="twisty"
        aria-label="List the spikes"
        aria-expanded={listed}
        onClick={() => setListed(!listed)}
      />
      <button
        class="card"
        title={`Go to the worst of them, frame ${cluster.worst_frame}`}
        onClick={() => selectFrame(cluster.worst_frame)}
      >
        <span class="line">
          <Culprit {...cluster} isPause={isThePause(cluster, all.series)} />
          <span class="amount">{showDuration(cluster.lost_ns)}</span>
        </span>
        <span class="line muted">
          <span class="name">{showCountOf(cluster.count, "spike") + rhythmOf(cluster)}</span>
          <span class="meter" />
        </span>
      </button>
      {listed && (
        <SpikeList spikes={all.spikes.filter((spike) => spike.cluster === index)} frame={frame} />
      )}
    </li>
  );
}

export function Clusters({ all, frame }: { all: Spikes; frame: number | null }) {
  const [shown, setShown] = useState(CLUSTERS_AT_A_TIME);
  const current = all.spikes.find((spike) => spike.frame === frame)?.cluster;
  const over = all.merely_over_budget;
  const heading = (
    <h2>
      {showCountOf(all.spikes.length, "spike")} in {framesOf(all)}, {showDuration(all.lost_ns)} lost
    </h2>
  );
  return (
    <Pane
      name="Spikes"
      heading={heading}
      tools={<CopyCsv columns={CLUSTER_COLUMNS} rows={all.clusters} />}
    >
      <div class="scrolling">
        <ul class="clusters" aria-label="Clusters">
          {all.clusters.slice(0, shown).map((cluster, index) => (
            <Item
              key={pathKey([cluster.kind, cluster.track, ...cluster.path])}
              {...{ all, cluster, index, frame }}
              isCurrent={index === current}
            />
          ))}
        </ul>
        {all.clusters.length > shown && (
          <button class="quiet link" onClick={() => setShown(shown + CLUSTERS_AT_A_TIME)}>
            {showCount(all.clusters.length - shown)} more
          </button>
        )}
        {over > 0 && (
          <p class="aside">
            {showCountOf(over, "other frame")} {over === 1 ? "was" : "were"} over budget.
          </p>
        )}
      </div>
      <Warnings warnings={all.warnings} />
    </Pane>
  );
}
