/** How what was allocated is spread over sizes and over lifetimes. */
import { showBytes, showDuration } from "../format.ts";
import { bytes, type Column, count } from "../panels/columns.tsx";
import { Answered, CopyCsv, Pane } from "../panels/parts.tsx";
import { Table } from "../panels/table.tsx";
import { Empty } from "../ui/notice.tsx";
import type { TableProps } from "./sites.tsx";
import type { Class, LifetimeClass, Memory, SizeClass } from "./types.ts";

const SIZE: Column<SizeClass> = {
  key: "most_bytes",
  title: "Size",
  width: 150,
  value: (row) => row.most_bytes,
  show: (row) => `up to ${showBytes(row.most_bytes)}`,
};

const LIFETIME: Column<LifetimeClass> = {
  key: "most_ns",
  title: "Lifetime",
  width: 150,
  value: (row) => row.most_ns,
  show: ({ freed, most_ns }) =>
    most_ns === null ? (freed ? "longer" : "still live") : `under ${showDuration(most_ns + 1)}`,
};

interface Props<Row> {
  name: string;
  summary: TableProps["summary"];
  first: Column<Row>;
  pick: (memory: Memory) => readonly Row[];
}

function Classes<Row extends Class>({ name, summary, first, pick }: Props<Row>) {
  const rows = summary.data ? pick(summary.data) : [];
  const bar = (key: keyof Class) => {
    const most = Math.max(...rows.map((row) => row[key]));
    return { width: undefined, share: (row: Class) => row[key] / most };
  };
  const columns: Column<Row>[] = [
    first,
    count<Class>("count", "Blocks", bar("count")),
    bytes<Class>("bytes", "Bytes", bar("bytes")),
  ];
  return (
    <Pane name={name} tools={<CopyCsv columns={columns} rows={rows} />}>
      <Answered answer={summary}>
        {() =>
          rows.length === 0 ? (
            <Empty>Nothing was allocated in the selection.</Empty>
          ) : (
            <Table label={name} columns={columns} rows={rows} />
          )
        }
      </Answered>
    </Pane>
  );
}

export function Spread({ summary }: TableProps) {
  return (
    <div class="memory-spread">
      <Classes name="Sizes" summary={summary} first={SIZE} pick={(m) => m.sizes} />
      <Classes name="Lifetimes" summary={summary} first={LIFETIME} pick={(m) => m.lifetimes} />
    </div>
  );
}
