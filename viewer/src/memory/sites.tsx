/** The sites by the chosen measure, beside those that keep growing. */
import type { Answer } from "../api/resource.ts";
import { showBytes, showCount, showSite } from "../format.ts";
import { bytes, type Column, count, site } from "../panels/columns.tsx";
import { Answered, CopyCsv, Pane, Warnings } from "../panels/parts.tsx";
import { Table } from "../panels/table.tsx";
import type { Filter } from "../state/hash.ts";
import { navigate, useView } from "../state/view.ts";
import { Empty } from "../ui/notice.tsx";
import { hideFunction, openCallers, setFilters } from "./actions.ts";
import { Choice } from "./choice.tsx";
import { newFilter, siteClause } from "./filter_list.ts";
import { asMeasure, type Measure } from "./selection.ts";
import type { Growing, Memory, Place, Site } from "./types.ts";

export const MOST_SITES = 1000;

const GROUPINGS = { "": "Line", function: "Function", file: "File" };

/** A column's title, and what is said of the first site. */
const WORDS: Record<Measure, readonly [title: string, claim: string]> = {
  peak: ["At the peak", "holds the most at the peak"],
  live: ["At the end", "holds the most at the end"],
  change: ["Change", "changed the most"],
  allocated: ["Allocated", "allocates the most"],
  churn: ["Short-lived", "allocates the most that is freed within 10 ms"],
  count: ["Bytes", "allocates the most blocks"],
};

export interface TableProps {
  summary: Answer<Memory>;
  filters: readonly Filter[] | null;
}

export function nameAt(place: Place): string {
  return place.function ?? (place.file || "??");
}

function Offers({ place, filters }: { place: Place; filters: TableProps["filters"] }) {
  const offer = (label: string, title: string, act: () => void) => (
    <button
      class="quiet link details"
      title={title}
      onDblClick={(event) => event.stopPropagation()}
      onClick={(event) => {
        event.stopPropagation();
        act();
      }}
    >
      {label}
    </button>
  );
  const chart = () => {
    const name = [nameAt(place), ...(place.line ? [showSite(place.file, place.line)] : [])];
    const others = filters ?? [];
    setFilters([newFilter(name.join(" "), siteClause(place), others), ...others]);
  };
  const name = place.function;
  return (
    <span class="offers-in-row">
      {offer("Chart", "Give it a series of its own", chart)}
      {name !== null && offer("Callers", "Show its callers and callees", () => openCallers(name))}
      {name !== null && offer("Hide", "Give its bytes to its callers", () => hideFunction(name))}
    </span>
  );
}

function placeColumns<Row extends Place>(filters: TableProps["filters"]): Column<Row>[] {
  const show = (place: Row) => (
    <div class="branch" title={nameAt(place)}>
      <span class="name">{nameAt(place)}</span>
      <Offers place={place} filters={filters} />
    </div>
  );
  return [{ key: "function", title: "Name", value: (row) => row.function, show }, ...site<Row>()];
}

function siteColumns(memory: Memory): Column<Site>[] {
  const measure = asMeasure(memory.sort);
  const byCount = measure === "count";
  const weight = (row: Site) => Math.abs(byCount ? row.count : row.bytes);
  const share = (row: Site) => weight(row) / weight(memory.sites[0] ?? row);
  const beside = (["peak", "live", "allocated"] as const).filter(
    (other) => other !== (byCount ? "allocated" : measure),
  );
  return [
    bytes<Site>("bytes", WORDS[measure][0], byCount ? {} : { width: 104, share }),
    ...(memory.sampled ? [bytes<Site>("error_bytes", "Error ±")] : []),
    count<Site>("count", "Blocks", byCount ? { width: 104, share } : {}),
    ...beside.map((other) => bytes<Site>(`${other}_bytes`, WORDS[other][0], { minor: true })),
  ];
}

function PlaceTable<Row extends Place>(props: {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
}) {
  const subject = useView("subject");
  return (
    <Table
      {...props}
      isChosen={(row) => subject !== null && row.function === subject}
      onChoose={(row) => navigate({ subject: row.function })}
      onOpen={(row) => row.function !== null && openCallers(row.function)}
    />
  );
}

function Claim({ place, children }: { place: Place; children: string }) {
  return (
    <h2>
      {nameAt(place)} <span class="muted">{children}</span>
    </h2>
  );
}

function Ranked({ summary, filters }: TableProps) {
  const { data } = summary;
  const [first] = data?.sites ?? [];
  const columns = data ? [...placeColumns<Site>(filters), ...siteColumns(data)] : [];
  const tools = (
    <>
      {data?.sites.length === MOST_SITES && (
        <span class="tally">The first {showCount(MOST_SITES)}</span>
      )}
      <Choice
        label="By"
        titles={GROUPINGS}
        value={useView("grouping")}
        onChange={(grouping) => navigate({ grouping })}
      />
      <CopyCsv columns={columns} rows={data?.sites} />
    </>
  );
  const heading = data && first && <Claim place={first}>{WORDS[asMeasure(data.sort)][1]}</Claim>;
  return (
    <Pane name="Sites" heading={heading} tools={tools}>
      <Answered answer={summary}>
        {({ sites }) =>
          sites.length === 0 ? (
            <Empty>No site in the selection has any bytes by this measure.</Empty>
          ) : (
            <PlaceTable label="Sites" columns={columns} rows={sites} />
          )
        }
      </Answered>
      <Warnings warnings={data?.warnings} />
    </Pane>
  );
}

function Growth({ summary, filters }: TableProps) {
  const [first] = summary.data?.growing ?? [];
  const share = (row: Growing) => row.growth_bytes / (first ?? row).growth_bytes;
  const columns = [
    ...placeColumns<Growing>(filters),
    bytes<Growing>("growth_bytes", "Steady growth", { width: 110, share }),
    bytes<Growing>("live_bytes", "At the end", { minor: true }),
  ];
  const heading = first && (
    <Claim place={first}>{`keeps growing, to ${showBytes(first.live_bytes)}`}</Claim>
  );
  const tools = <CopyCsv columns={columns} rows={summary.data?.growing} />;
  const none = (
    <Empty>
      <p>No site's live bytes keep growing.</p>
      <div class="offers">
        <button onClick={() => navigate({ measure: "change" })}>Rank by change</button>
      </div>
    </Empty>
  );
  return (
    <Pane name="Growing" heading={heading} tools={tools}>
      <Answered answer={summary}>
        {({ growing }) =>
          first ? <PlaceTable label="Growing" columns={columns} rows={growing} /> : none
        }
      </Answered>
    </Pane>
  );
}

export function Sites(props: TableProps) {
  return (
    <div class="memory-sites">
      <Ranked {...props} />
      <Growth {...props} />
    </div>
  );
}
