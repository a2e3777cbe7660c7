/** What the trace holds, where it came from, and what is missing from it. */
import { useState } from "preact/hooks";
import { type Answer, useAnswer } from "../api/resource.ts";
import type { Track } from "../api/types.ts";
import { showBytes, showCount, showDuration } from "../format.ts";
import { selectTracks, showInterval } from "../state/actions.ts";
import { extentOf, info } from "../state/answers.ts";
import { live } from "../state/live.ts";
import { useStore } from "../state/store.ts";
import { useView } from "../state/view.ts";
import { column, count, duration, site, time } from "./columns.tsx";
import { Answered, CopyCsv, Facts, Pane, Switch, Warnings } from "./parts.tsx";
import { Table, type TableProps } from "./table.tsx";
import type { WholeInfo } from "./types.ts";

type RowOf<Key extends "processes" | "gaps" | "open_zones" | "anomaly_sites"> =
  WholeInfo[Key][number];

function Overview({ trace }: { trace: WholeInfo }) {
  const growing = useStore(live, (now) => now.live);
  const ifAny = (amount: number | null, show: (amount: number) => string) =>
    amount ? show(amount) : null;
  const facts = [
    ["zones", showCount(trace.zones)],
    ["frames", showCount(trace.frames)],
    ["duration", showDuration(trace.duration_ns)],
    ["file size", ifAny(trace.size_bytes, showBytes)],
    ["complete", trace.complete ? "yes" : growing ? "not yet" : "no"],
    ["lost events", showCount(trace.lost_events)],
    ["anomalies", showCount(trace.anomalies)],
    ["events not imported", ifAny(trace.not_imported, showCount)],
    ["waited for the profiler", ifAny(trace.profiler_wait_ns, showDuration)],
    ["killed by signal", ifAny(trace.signal, String)],
    ["started, in UTC", trace.started?.replace(/T(.{8}).*/, " $1") ?? null],
    ["host", trace.host],
    ["source", trace.source],
    ...trace.labels.map(({ key, value }) => [key, value] as const),
  ] as const;
  return (
    <Pane name="Overview">
      <div class="scrolling">
        <Warnings warnings={trace.warnings} />
        <Facts facts={facts} />
      </div>
    </Pane>
  );
}

/** A table whose rows are of no further concern. */
function listing<Row>(props: TableProps<Row>) {
  const copy = <CopyCsv columns={props.columns} rows={props.rows} />;
  const table = <Table key={props.label} {...props} />;
  return props.rows.length > 0 ? [{ name: props.label, copy, table }] : [];
}

function listingsOf(trace: WholeInfo, selected: readonly number[]) {
  return [
    ...listing<Track>({
      label: "Tracks",
      rows: trace.tracks,
      columns: [
        column("name", "Track"),
        column("kind", "Kind", { width: 70 }),
        column("process_name", "Process"),
        column("process", "Process id", { width: 90 }),
        column("id", "Id", { width: 90 }),
        count("zones", "Zones", { width: 110 }),
        count("frames", "Frames"),
      ],
      isChosen: (track) => selected.includes(track.track_number),
      onChoose: (track) => selectTracks([track.track_number]),
    }),
    ...listing<RowOf<"processes">>({
      label: "Processes",
      rows: trace.processes,
      columns: [
        column("id", "Process", { width: 90 }),
        column("executable", "Executable"),
        column("build_id", "Build id"),
      ],
    }),
    ...listing<RowOf<"gaps">>({
      label: "Gaps",
      rows: trace.gaps,
      columns: [
        column("track", "Track"),
        time("from_ns", "From"),
        time("to_ns", "To"),
        count("events", "Events lost", { width: 100 }),
        column("reason", "Because"),
      ],
      onChoose: (gap) => showInterval({ from: gap.from_ns, to: gap.to_ns }),
    }),
    ...listing<RowOf<"open_zones">>({
      label: "Open zones",
      rows: trace.open_zones,
      columns: [
        column("name", "Zone"),
        column("track", "Track"),
        time("start_ns", "Since"),
        duration("duration_ns", "For"),
        ...site<RowOf<"open_zones">>(),
      ],
      onChoose: (zone) => showInterval(extentOf(zone), { name: zone.name }),
    }),
    ...listing<RowOf<"anomaly_sites">>({
      label: "Anomalies",
      rows: trace.anomaly_sites,
      columns: [
        column("what", "Anomaly"),
        count("count", "Count"),
        column("name", "Zone"),
        ...site<RowOf<"anomaly_sites">>(),
      ],
    }),
  ];
}

function Contents({ trace }: { trace: WholeInfo }) {
  const listings = listingsOf(trace, useView("tracks"));
  const [wanted, setWanted] = useState("");
  const open = listings.find(({ name }) => name === wanted) ?? listings[0];
  if (!open) return null;
  const names = listings.map(({ name }) => name);
  const heading = <Switch names={names} value={open.name} onChange={setWanted} />;
  return (
    <Pane name={open.name} heading={heading} tools={open.copy}>
      {open.table}
    </Pane>
  );
}

export function Trace() {
  return (
    <Answered answer={useAnswer(info) as Answer<WholeInfo>}>
      {(trace) => (
        <div class="trace">
          <Overview trace={trace} />
          <Contents trace={trace} />
        </div>
      )}
    </Answered>
  );
}
