/** The kinds of column that tables have. A column's key is the one in the command's JSON and CSV. */
import type { ComponentChildren } from "preact";
import type { Allocated } from "../api/types.ts";
import { showBytes, showCount, showDuration, showTime } from "../format.ts";
import { toCsv, type Value } from "./csv.ts";
import { SiteOf } from "./culprit.tsx";
import type { Site } from "./types.ts";

export interface Column<Row> {
  key: string;
  value: (row: Row) => Value;
  /** Without a title, a column is only in the CSV. */
  title?: string;
  /** A heading over neighbouring columns. */
  group?: string;
  /** In pixels. Columns without a width share what is left. */
  width?: number;
  numeric?: boolean;
  /** Left out where the table is narrow. */
  minor?: boolean;
  show?: (row: Row) => ComponentChildren;
  /** The length of a bar behind the cell, from 0 to 1. */
  share?: (row: Row) => number;
}

type KeyOf<Row, Type> = { [Key in keyof Row]: Row[Key] extends Type ? Key : never }[keyof Row] &
  string;

export function column<Row>(
  key: KeyOf<Row, Value>,
  title?: string,
  more?: Partial<Column<Row>>,
): Column<Row> {
  return { key, title, value: (row) => row[key] as Value, ...more };
}

function figures(show: (figure: number) => string, width: number) {
  return <Row,>(key: KeyOf<Row, number | null>, title: string, more?: Partial<Column<Row>>) => {
    const value = (row: Row) => row[key] as number | null;
    const shown = (row: Row) => (value(row) === null ? "" : show(value(row) as number));
    return { key, title, value, show: shown, width, numeric: true, ...more } as Column<Row>;
  };
}

export const duration = figures(showDuration, 76);
export const count = figures(showCount, 84);
export const bytes = figures(showBytes, 84);
export const time = figures(showTime, 108);
export const ordinal = figures(String, 68);

/** One column on the screen, and two in the CSV. */
export function site<Row extends Site>(more?: Partial<Column<Row>>): Column<Row>[] {
  const show = (row: Row) => <SiteOf file={row.file} line={row.line} />;
  return [
    { key: "file", value: (row) => row.file, title: "Site", width: 140, show, ...more },
    { key: "line", value: (row) => row.line },
  ];
}

/** No columns, unless the trace has allocations. Where room is short, the bytes stay. */
export function allocated<Row extends Allocated>(rows: readonly Row[]): Column<Row>[] {
  if (rows[0]?.heaps === undefined) return [];
  type Figures = Required<Omit<Allocated, "heaps">>;
  const size = { group: "Allocated", width: 80 };
  const most = rows.reduce((max, row) => Math.max(max, row.incl_allocations ?? 0), 0);
  const number = { ...size, width: most < 1e5 ? 62 : 100, minor: true };
  return [
    bytes<Figures>("incl_bytes", "inclusive", size),
    count<Figures>("incl_allocations", "blocks", number),
    bytes<Figures>("excl_bytes", "exclusive", size),
    count<Figures>("excl_allocations", "blocks", number),
  ] as Column<Allocated>[];
}

export function csvOf<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string {
  const lines = rows.map((row) => columns.map((each) => each.value(row)));
  return toCsv([columns.map((each) => each.key), ...lines]);
}

export interface Order {
  readonly key: string;
  readonly descending: boolean;
}

/** Equal rows keep their order. */
export function sorted<Row>(rows: readonly Row[], by: Column<Row>, descending: boolean): Row[] {
  const sign = descending ? -1 : 1;
  return rows
    .map((row) => ({ row, value: by.value(row) ?? "" }))
    .sort((a, b) => sign * (a.value < b.value ? -1 : a.value > b.value ? 1 : 0))
    .map(({ row }) => row);
}
