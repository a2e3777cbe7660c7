/** The top of the page: the selection, and its totals. A click on one ranks the tables by it. */
import { useState } from "preact/hooks";
import type { Answer } from "../api/resource.ts";
import { showBytes, showCount, showCountOf, showTime } from "../format.ts";
import { Chip, Scope } from "../panels/scope.tsx";
import { navigate, useView } from "../state/view.ts";
import { showOnly } from "./actions.ts";
import { Editor } from "./editor.tsx";
import { type Measure, MEASURES, useMeasure } from "./selection.ts";
import type { Memory, Total } from "./types.ts";

const UNCERTAINTY = "Estimated from samples. The true figure lies this near 19 times in 20.";

interface Figure {
  value: string;
  error?: number;
  note?: string;
}

function figuresOf(memory: Memory): Record<Measure, Figure> {
  const total = (name: Total) => ({
    value: showBytes(memory[`${name}_bytes`]),
    error: memory[`${name}_error_bytes`],
  });
  return {
    peak: { ...total("peak"), note: showTime(memory.peak_ns) },
    live: total("live"),
    change: {
      value: `${memory.change_bytes > 0 ? "+" : ""}${showBytes(memory.change_bytes)}`,
      note: `from ${showBytes(memory.start_bytes)}`,
    },
    allocated: total("allocated"),
    churn: total("churn"),
    count: {
      value: showCount(memory.count),
      note: memory.sampled ? showCountOf(memory.allocations, "sample") : undefined,
    },
  };
}

function Card({ measure, figure }: { measure: Measure; figure: Figure | undefined }) {
  return (
    <button
      class="total"
      data-measure={measure}
      aria-pressed={useMeasure() === measure}
      onClick={() => navigate({ measure })}
    >
      <span class="caption">
        {MEASURES[measure]} {figure?.note && `· ${figure.note}`}
      </span>
      <span>
        <strong>{figure?.value ?? "–"}</strong>
        {figure?.error ? <small title={UNCERTAINTY}> ± {showBytes(figure.error)}</small> : null}
      </span>
    </button>
  );
}

function Only() {
  const only = useView("only");
  const [editing, setEditing] = useState(false);
  return (
    <div class="scope">
      <button class="quiet link" onClick={() => setEditing(true)}>
        {only ? "Edit" : "Filter the page"}
      </button>
      {only && <Chip text={only} undo="Take all allocations" onUndo={() => showOnly("")} />}
      {editing && (
        <Editor
          title="Filter the page"
          text={only}
          onSave={showOnly}
          onClose={() => setEditing(false)}
        />
      )}
    </div>
  );
}

export function Totals({ summary }: { summary: Answer<Memory> }) {
  const figures = summary.data && figuresOf(summary.data);
  // From the trace's start, the change is what is live at the end.
  const startsLater = Boolean(useView("range")?.from);
  const chosen = useMeasure();
  const measures = (Object.keys(MEASURES) as Measure[]).filter(
    (measure) => measure !== "change" || startsLater || measure === chosen,
  );
  return (
    <header class="memory-top">
      <div class="totals" role="group" aria-label="Totals" aria-busy={summary.loading}>
        {measures.map((measure) => (
          <Card key={measure} measure={measure} figure={figures?.[measure]} />
        ))}
      </div>
      <div class="selection">
        <Scope />
        <Only />
      </div>
    </header>
  );
}
