/** The memory page: totals, filters and charts, over the tables of the selection. */
import { useAnswer } from "../api/resource.ts";
import { Check } from "../panels/parts.tsx";
import { Tabs } from "../panels/tabs.tsx";
import { info } from "../state/answers.ts";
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

function Weighing() {
  const hasZones = Boolean(useAnswer(info).data?.zones);
  const zones = useView("zones");
  return (
    <div class="scope">
      {hasZones && (
        <Check label="Zones for stacks" value={zones} onChange={(on) => navigate({ zones: on })} />
      )}
      <Choice
        label="Measure"
        titles={MEASURES}
        value={useMeasure()}
        onChange={(measure) => navigate({ measure })}
      />
    </div>
  );
}

function Content() {
  const measure = useMeasure();
  const table = useView("table");
  const options = { sort: measure, by: useView("grouping") || null, top: MOST_SITES };
  const summary = useMemory<Memory>("memory", options);
  const filters = useFilters();
  const open = TABLES.find(({ id }) => id === table) ?? TABLES[0];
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
        <Tabs
          tabs={TABLES}
          open={open}
          onOpen={(id) => navigate({ table: id })}
          tools={open.id !== "spread" && <Weighing />}
        >
          <open.Content summary={summary} filters={filters.data} />
        </Tabs>
      </Dock>
    </>
  );
}

export function MemoryPage() {
  if (useHasMemory()) return <Content />;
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
