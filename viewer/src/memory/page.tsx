/** The memory page: totals, filters and charts, over the tables of the selection. */
import { Tabs } from "../panels/tabs.tsx";
import { useHasMemory } from "../state/page.ts";
import { navigate, useView } from "../state/view.ts";
import { Dock } from "../ui/dock.tsx";
import { Empty } from "../ui/notice.tsx";
import { Charts } from "./charts.tsx";
import { Choice } from "./choice.tsx";
import { Filters } from "./filters.tsx";
import { MEASURES, useFilters, useMeasure, useMemory } from "./selection.ts";
import { MOST_SITES, Sites } from "./sites.tsx";
import { Spread } from "./spread.tsx";
import { Totals } from "./totals.tsx";
import { Calls, MemoryFlame } from "./trees.tsx";
import type { Memory } from "./types.ts";
import "./memory.css";

const TABLES = [
  { id: "sites", title: "Sites", Content: Sites },
  { id: "flame", title: "Flame graph", Content: MemoryFlame },
  { id: "calls", title: "Callers and callees", Content: Calls },
  { id: "spread", title: "Sizes and lifetimes", Content: Spread },
] as const;

function Everything() {
  const measure = useMeasure();
  const table = useView("table");
  const options = { sort: measure, by: useView("grouping") || null, top: MOST_SITES };
  const summary = useMemory<Memory>("memory", options);
  const filters = useFilters();
  const open = TABLES.find(({ id }) => id === table) ?? TABLES[0];
  const ranking = open.id !== "spread" && (
    <Choice
      label="Measure"
      titles={MEASURES}
      value={measure}
      onChange={(chosen) => navigate({ measure: chosen })}
    />
  );
  return (
    <>
      <main>
        <div class="panels memory">
          <Totals summary={summary} />
          <div class="memory-body">
            <Filters filters={filters} />
            <Charts filters={filters} summary={summary.loading ? null : summary.data} />
          </div>
        </div>
      </main>
      <Dock>
        <Tabs tabs={TABLES} open={open} onOpen={(id) => navigate({ table: id })} tools={ranking}>
          <open.Content summary={summary} filters={filters.data} />
        </Tabs>
      </Dock>
    </>
  );
}

export function MemoryPage() {
  if (useHasMemory()) return <Everything />;
  return (
    <main>
      <Empty>
        <p>
          This trace has no allocations. Record them with <code>unhitch record --memory</code>, or
          report them with <code>UH_ALLOCATE</code>.
        </p>
      </Empty>
    </main>
  );
}
