/** A table of any length, of which only the rows in sight exist. */
import { useRef, useState } from "preact/hooks";
import { clamp } from "../interval.ts";
import type { Column, Order } from "./columns.tsx";
import { useSize } from "./size.ts";
import "./table.css";

export const ROW_HEIGHT = 22;
const SPARE_ROWS = 8;
const LEAST_FREE_WIDTH = 170;

export interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  order?: Order;
  onOrder?: (order: Order) => void;
  isChosen?: (row: Row) => boolean;
  /** A click, or the arrow keys coming to the row. */
  onChoose?: (row: Row) => void;
  /** A double click, or Enter. */
  onOpen?: (row: Row) => void;
  /** The left and right arrow keys. */
  onFold?: (row: Row, fold: boolean) => void;
}

function leastWidth<Row>(columns: readonly Column<Row>[]): number {
  return columns.reduce((sum, column) => sum + (column.width ?? LEAST_FREE_WIDTH), 0);
}

function fitting<Row>(columns: readonly Column<Row>[], width: number): Column<Row>[] {
  const titled = columns.filter((column) => column.title !== undefined);
  return leastWidth(titled) <= width ? titled : titled.filter((column) => !column.minor);
}

function startsGroup<Row>(columns: readonly Column<Row>[], index: number): boolean {
  return index === 0 || columns[index]?.group !== columns[index - 1]?.group;
}

function classOf<Row>(columns: readonly Column<Row>[], index: number): string {
  const edge = index > 0 && startsGroup(columns, index);
  return `${columns[index]?.numeric ? "numeric" : ""} ${edge ? "edge" : ""}`;
}

function Groups<Row>({ columns }: { columns: readonly Column<Row>[] }) {
  const starts = columns.flatMap((_, index) => (startsGroup(columns, index) ? index : []));
  return (
    <tr class="groups">
      {starts.map((start, i) => (
        <th colSpan={(starts[i + 1] ?? columns.length) - start} class={start > 0 ? "edge" : ""}>
          {columns[start]?.group}
        </th>
      ))}
    </tr>
  );
}

function Head<Row>({ columns, order, onOrder }: TableProps<Row>) {
  return (
    <thead>
      {columns.some((column) => column.group) && <Groups columns={columns} />}
      <tr>
        {columns.map(({ key, title, numeric = false }, index) => {
          const current = order?.key === key ? order : null;
          const descending = current ? !current.descending : numeric;
          return (
            <th
              key={key}
              data-key={key}
              class={classOf(columns, index)}
              aria-sort={current ? (current.descending ? "descending" : "ascending") : undefined}
            >
              {onOrder ? (
                <button onClick={() => onOrder({ key, descending })}>{title}</button>
              ) : (
                title
              )}
            </th>
          );
        })}
      </tr>
    </thead>
  );
}

function Cells<Row>({ columns, row }: { columns: readonly Column<Row>[]; row: Row }) {
  return columns.map((column, index) => {
    const text = column.show ? undefined : String(column.value(row) ?? "");
    const share = column.share && `${clamp(column.share(row) || 0, 0, 1) * 100}%`;
    return (
      <td
        key={column.key}
        data-key={column.key}
        class={classOf(columns, index)}
        style={{ "--share": share }}
        title={text}
      >
        {column.show?.(row) ?? text}
      </td>
    );
  });
}

export function Table<Row>(props: TableProps<Row>) {
  const { rows, isChosen, onChoose, onOpen = onChoose, onFold } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const [scrolled, setScrolled] = useState(0);
  const [cursor, setCursor] = useState(-1);
  const columns = fitting(props.columns, width);
  const page = Math.ceil(height / ROW_HEIGHT);
  const first = clamp(Math.min(scrolled, rows.length - page) - SPARE_ROWS, 0, rows.length);
  const end = Math.min(first + page + 2 * SPARE_ROWS, rows.length);

  const moveTo = (index: number) => {
    const row = rows[index];
    if (row === undefined) return;
    setCursor(index);
    onChoose?.(row);
  };
  const step = (by: number) => {
    const index = clamp(cursor + by, 0, rows.length - 1);
    const element = scroller.current as HTMLElement;
    const room = height - (element.querySelector("thead")?.offsetHeight ?? 0) - ROW_HEIGHT;
    element.scrollTop = clamp(element.scrollTop, index * ROW_HEIGHT - room, index * ROW_HEIGHT);
    moveTo(index);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[cursor];
    const actions: Record<string, () => void> = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      Home: () => step(-rows.length),
      End: () => step(rows.length),
      ...(row && onOpen && { Enter: () => onOpen(row) }),
      ...(row && onFold && { ArrowLeft: () => onFold(row, true) }),
      ...(row && onFold && { ArrowRight: () => onFold(row, false) }),
    };
    const action = onChoose && event.target === event.currentTarget && actions[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };

  return (
    <div
      class="table"
      ref={scroller}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrolled(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <table
        aria-label={props.label}
        aria-rowcount={rows.length}
        class={onChoose && "choosable"}
        style={{ minWidth: `${leastWidth(columns)}px`, "--row": `${ROW_HEIGHT}px` }}
      >
        <colgroup>
          {columns.map((column) => (
            <col key={column.key} style={{ width: column.width && `${column.width}px` }} />
          ))}
        </colgroup>
        <Head {...props} columns={columns} />
        <tbody>
          <tr aria-hidden style={{ height: `${first * ROW_HEIGHT}px` }} />
          {rows.slice(first, end).map((row, offset) => (
            <tr
              key={first + offset}
              aria-rowindex={first + offset + 1}
              aria-current={isChosen?.(row)}
              class={first + offset === cursor ? "cursor" : ""}
              onClick={() => moveTo(first + offset)}
              onDblClick={() => onOpen?.(row)}
            >
              <Cells columns={columns} row={row} />
            </tr>
          ))}
          <tr aria-hidden style={{ height: `${(rows.length - end) * ROW_HEIGHT}px` }} />
        </tbody>
      </table>
    </div>
  );
}
