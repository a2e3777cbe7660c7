/** Every timer's figures in the selection, sorted and filtered. */
import { useMemo, useRef } from "preact/hooks";
import { useQuery } from "../api/resource.ts";
import { showCount, showCountOf } from "../format.ts";
import { chooseTimer } from "../state/actions.ts";
import { useView } from "../state/view.ts";
import { Empty } from "../ui/notice.tsx";
import { openTimer, useChoice } from "./choices.ts";
import { allocated, type Column, column, count, duration, site, sorted } from "./columns.tsx";
import { Answered, Check, CopyCsv, Filter, Name, Pane, REFRESH_MS, Warnings } from "./parts.tsx";
import { useScope } from "./scope.tsx";
import { useSize } from "./size.ts";
import { Table } from "./table.tsx";
import { TimerPanel } from "./timer.tsx";
import { FIGURES, type Stats, type Timer } from "./types.ts";

/** More would take the page's memory, and be taller than browsers can scroll. */
const MOST_TIMERS = 250_000;
const WIDTH_FOR_BOTH = 2200;

function showName({ name }: Timer) {
  return (
    <div class="branch" title={name}>
      <Name name={name} />
      <button class="quiet link details" tabIndex={-1} onClick={() => openTimer(name)}>
        Details
      </button>
    </div>
  );
}

function timeColumns(kind: "incl" | "excl", timers: readonly Timer[]): Column<Timer>[] {
  const group = kind === "incl" ? "Inclusive" : "Exclusive";
  const most = timers.reduce((max, timer) => Math.max(max, timer[`${kind}_total_ns`]), 0);
  const total = { width: 96, share: (timer: Timer) => timer[`${kind}_total_ns`] / most };
  return FIGURES.map((figure) =>
    duration<Timer>(`${kind}_${figure}_ns`, figure, { group, ...(figure === "total" && total) }),
  );
}

function columnsFor(timers: readonly Timer[], bySite: boolean): Column<Timer>[] {
  const hidden = { title: undefined };
  return [
    column<Timer>("name", "Timer", { show: showName }),
    count<Timer>("count", "Count", { width: 100 }),
    ...timeColumns("incl", timers),
    ...timeColumns("excl", timers),
    count<Timer>("open", "Open", timers.some((timer) => timer.open) ? { width: 60 } : hidden),
    ...site<Timer>(bySite ? {} : hidden),
    ...allocated(timers),
  ];
}

function TimerTable() {
  const chosen = useView("timer");
  const [filter, setFilter] = useChoice("timerFilter");
  const [order, setOrder] = useChoice("timerOrder");
  const [bySite, setBySite] = useChoice("bySite");
  const options = { ...useScope(), by: bySite && "site", top: MOST_TIMERS };
  const answer = useQuery<Stats>("stats", options, REFRESH_MS);
  const { data } = answer;

  const columns = useMemo(() => columnsFor(data?.timers ?? [], bySite), [data, bySite]);
  const ordered = useMemo(() => {
    const by = columns.find(({ key }) => key === order.key);
    return data && by ? sorted(data.timers, by, order.descending) : [];
  }, [data, columns, order]);
  const rows = useMemo(() => {
    const wanted = filter.toLowerCase();
    return ordered.filter((timer) => timer.name.toLowerCase().includes(wanted));
  }, [ordered, filter]);

  const heading = (
    <>
      <Filter label="Filter timers" value={filter} onChange={setFilter} />
      <Check label="Split by site" value={bySite} onChange={setBySite} />
    </>
  );
  const tools = (
    <>
      {data && (
        <span class="tally">
          {filter && `${showCount(rows.length)} of `}
          {ordered.length === MOST_TIMERS && "the heaviest "}
          {showCountOf(ordered.length, "timer")}, {showCountOf(data.zones, "zone")}
        </span>
      )}
      <CopyCsv columns={columns} rows={rows} />
    </>
  );
  return (
    <Pane name="Timers" heading={heading} tools={tools}>
      <Answered answer={answer}>
        {() =>
          rows.length === 0 ? (
            <Empty>{ordered.length ? "No timer has such a name." : "No zones are here."}</Empty>
          ) : (
            <Table
              label="Timers"
              {...{ columns, rows, order }}
              onOrder={setOrder}
              isChosen={(timer) => timer.name === chosen}
              onChoose={(timer) => chooseTimer(timer.name)}
              onOpen={(timer) => openTimer(timer.name)}
            />
          )
        }
      </Answered>
      <Warnings warnings={data?.warnings} />
    </Pane>
  );
}

/** Where there is room, the chosen timer stands beside the table. */
export function Timers() {
  const element = useRef<HTMLDivElement>(null);
  const { width } = useSize(element);
  return (
    <div class="timers" ref={element}>
      <TimerTable />
      {width >= WIDTH_FOR_BOTH && <TimerPanel />}
    </div>
  );
}
