/** One timer in the selection: its distribution, history, callers, callees and longest zones. */
import type { Options } from "../api/client.ts";
import { type Answer, useQuery } from "../api/resource.ts";
import { showCount, showCountOf, showValue } from "../format.ts";
import { showInterval } from "../state/actions.ts";
import { useView } from "../state/view.ts";
import { Empty } from "../ui/notice.tsx";
import { useChoice } from "./choices.ts";
import {
  allocated,
  type Column,
  column,
  count,
  duration,
  ordinal,
  site,
  time,
} from "./columns.tsx";
import { Distribution } from "./distribution.tsx";
import { History } from "./history.tsx";
import { Answered, Check, CopyCsv, Pane, REFRESH_MS, Switch, Warnings } from "./parts.tsx";
import { useFramedScope, useScope } from "./scope.tsx";
import { Table } from "./table.tsx";
import { PATH, TreeTable } from "./tree_table.tsx";
import type { Found, Instance, Tree, TreeNode } from "./types.ts";

const MOST_INSTANCES = 200;
const MOST_NODES = 1000;
const NO_ZONES = "It has no zones in the selection.";

const INSTANCE_COLUMNS: Column<Instance>[] = [
  time<Instance>("start_ns", "Start"),
  duration<Instance>("incl_ns", "Inclusive"),
  duration<Instance>("excl_ns", "Exclusive"),
  ordinal<Instance>("frame", "Frame", { width: 60 }),
  column<Instance>("track", "Track", { width: 90 }),
  {
    key: "metadata",
    title: "Metadata",
    value: ({ metadata }) => metadata.map((m) => `${m.key} = ${showValue(m.value)}`).join(", "),
  },
  ...site<Instance>({ minor: true }),
];

function Tabs() {
  const [open, setOpen] = useChoice("relatives");
  return <Switch names={["Callees", "Callers", "Longest"]} value={open} onChange={setOpen} />;
}

function Relatives({ timer, name }: { timer: string; name: "Callers" | "Callees" }) {
  const options = { ...useScope(), timer, top: MOST_NODES };
  const answer = useQuery<Tree>(name.toLowerCase(), options, REFRESH_MS);
  const { nodes = [], paths = 0, total_ns = 0 } = answer.data ?? {};
  const columns = [
    count<TreeNode>("count", "Count"),
    duration<TreeNode>("incl_ns", "Inclusive", { width: 96, share: (n) => n.incl_ns / total_ns }),
    duration<TreeNode>("excl_ns", "Exclusive"),
    ...site<TreeNode>({ minor: true }),
    ...allocated(nodes),
  ];
  const tools = (
    <>
      {paths > nodes.length && (
        <span class="tally">
          The heaviest {showCount(nodes.length)} of {showCountOf(paths, "path")}
        </span>
      )}
      <CopyCsv columns={[PATH, ...columns]} rows={nodes} />
    </>
  );
  return (
    <Pane name={name} heading={<Tabs />} tools={tools}>
      <Answered answer={answer}>
        {() =>
          nodes.length === 0 ? (
            <Empty>{NO_ZONES}</Empty>
          ) : (
            <TreeTable key={timer} label={name} nodes={nodes} columns={columns} keepsTimer />
          )
        }
      </Answered>
    </Pane>
  );
}

function Longest({ answer }: { answer: Answer<Found> }) {
  const show = ({ start_ns, incl_ns, track_number: track }: Instance) =>
    showInterval({ from: start_ns, to: start_ns + incl_ns }, { track });
  const tools = <CopyCsv columns={INSTANCE_COLUMNS} rows={answer.data?.instances} />;
  return (
    <Pane name="Longest" heading={<Tabs />} tools={tools}>
      <Answered answer={answer}>
        {({ instances }) =>
          instances.length === 0 ? (
            <Empty>{NO_ZONES}</Empty>
          ) : (
            <Table label="Longest" columns={INSTANCE_COLUMNS} rows={instances} onChoose={show} />
          )
        }
      </Answered>
    </Pane>
  );
}

function Details({ timer }: { timer: string }) {
  const [relatives] = useChoice("relatives");
  const [exclusive, setExclusive] = useChoice("exclusive");
  const options: Options = { ...useFramedScope(), timer, exclusive };
  const answer = useQuery<Found>("find", { ...options, top: MOST_INSTANCES }, REFRESH_MS);
  const heading = (
    <h2 title={timer}>
      {answer.data && !answer.loading && `${showCountOf(answer.data.zones, "zone")} of `}
      {timer}
    </h2>
  );
  const tools = <Check label="Exclusive" value={exclusive} onChange={setExclusive} />;
  return (
    <div class="timer-panes">
      <Pane name="Distribution" heading={heading} tools={tools}>
        <Answered answer={answer}>
          {(data) =>
            data.zones === 0 ? <Empty>{NO_ZONES}</Empty> : <Distribution {...data} noun="zone" />
          }
        </Answered>
        <Warnings warnings={answer.data?.warnings} />
      </Pane>
      <History timer={timer} options={options} />
      {relatives === "Longest" ? (
        <Longest answer={answer} />
      ) : (
        <Relatives key={relatives} timer={timer} name={relatives} />
      )}
    </div>
  );
}

export function TimerPanel() {
  const timer = useView("timer");
  return (
    <div class="timer">
      {timer === null ? (
        <Empty>Choose a timer in a table, or a zone in the timeline.</Empty>
      ) : (
        <Details timer={timer} />
      )}
    </div>
  );
}
