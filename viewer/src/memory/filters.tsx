/** The ordered list of filters, each of which is a series in the charts. */
import { useState } from "preact/hooks";
import type { Answer } from "../api/resource.ts";
import { Answered, Pane } from "../panels/parts.tsx";
import type { Filter } from "../state/hash.ts";
import { useView } from "../state/view.ts";
import { IconButton } from "../ui/icon.tsx";
import { generateFilters, narrowTo, replaceFilter, setFilters } from "./actions.ts";
import { Choice } from "./choice.tsx";
import { NamedEditor } from "./editor.tsx";
import { colourOf, moved } from "./filter_list.ts";

const GENERATORS = { "": "Top sites", file: "By file", function: "By function", line: "By line" };
const OWN = "own";

interface RowProps {
  filters: readonly Filter[];
  filter: Filter;
  onEdit: () => void;
}

function Row({ filters, filter, onEdit }: RowProps) {
  const index = filters.indexOf(filter);
  const move = (by: number) => setFilters(moved(filters, index, index + by));
  return (
    <li aria-label={filter.name}>
      <button class="quiet summary" title={`${filter.name}\n${filter.text}`} onClick={onEdit}>
        <span class="swatch" style={{ background: colourOf(filter) }} />
        <span class="name">{filter.name}</span>
        <span class="site">{filter.text}</span>
      </button>
      <div class="row-tools">
        <IconButton icon="edit" label="Edit" onClick={onEdit} />
        <IconButton
          icon="funnel"
          label="Keep the page to this"
          disabled={!filter.text}
          onClick={() => narrowTo(filter.text)}
        />
        <IconButton icon="up" label="Move up" disabled={index === 0} onClick={() => move(-1)} />
        <IconButton
          icon="down"
          label="Move down"
          disabled={filter === filters.at(-1)}
          onClick={() => move(1)}
        />
        <IconButton
          icon="close"
          label="Remove"
          onClick={() => replaceFilter(filters, filter, null)}
        />
      </div>
    </li>
  );
}

function Generator() {
  const generator = useView("generator");
  const isOwn = useView("filters") !== null;
  return (
    <Choice
      label="Filters"
      titles={isOwn ? { [OWN]: "Your own", ...GENERATORS } : GENERATORS}
      value={isOwn ? OWN : generator}
      onChange={generateFilters}
    />
  );
}

export function Filters({ filters: answer }: { filters: Answer<readonly Filter[]> }) {
  // The list is kept as it was, as generated filters may change while one is edited.
  const [editing, edit] = useState<{ filter: Filter | null; among: readonly Filter[] }>();
  const add = (
    <button
      class="quiet link"
      disabled={!answer.data}
      onClick={() => edit({ filter: null, among: answer.data ?? [] })}
    >
      Add filter
    </button>
  );
  return (
    <Pane name="Filters" heading={<Generator />} tools={add}>
      <Answered answer={answer}>
        {(filters) => (
          <div class="scrolling">
            <ol class="filters">
              {filters.map((filter) => (
                <Row
                  key={filter.name}
                  filters={filters}
                  filter={filter}
                  onEdit={() => edit({ filter, among: filters })}
                />
              ))}
            </ol>
            <p class="hint">A block belongs to the first filter that takes it.</p>
          </div>
        )}
      </Answered>
      {editing && (
        <NamedEditor
          filter={editing.filter}
          others={editing.among.filter((other) => other !== editing.filter)}
          onSave={(saved) =>
            editing.filter
              ? replaceFilter(editing.among, editing.filter, saved)
              : setFilters([saved, ...editing.among])
          }
          onClose={() => edit(undefined)}
        />
      )}
    </Pane>
  );
}
