/** The dialog in which a filter is written. The server judges it as it is typed. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAnswer, useQuery } from "../api/resource.ts";
import { showBytes, showCountOf } from "../format.ts";
import { REFRESH_MS } from "../panels/parts.tsx";
import { info } from "../state/answers.ts";
import type { Filter } from "../state/hash.ts";
import { useView } from "../state/view.ts";
import { IconButton } from "../ui/icon.tsx";
import { useSettled } from "../ui/settled.ts";
import { both, COLOURS, isTaken, newFilter, quoted } from "./filter_list.ts";
import type { Curves } from "./types.ts";
import "./editor.css";

const TYPING_MS = 250;

/** The part of each clause between bars is selected when it is added, to be typed over. */
function examples(heap: string): readonly (readonly [clause: string, meaning: string])[] {
  return [
    ["function ~ |parse|", "a function on the stack has this in its name"],
    ["site = |map.c:115|", "allocated in this file, or on this line"],
    ["stack = (** |main.c:_| ** map.c:_)", "the stack fits; ** is any calls, _ any line"],
    ["zone = |physics|", "allocated inside this zone"],
    ["size >= |1KiB|", "blocks of this size"],
    ["lifetime < |5ms|", "freed this soon"],
    ["age > |1s|", "blocks once they are this old"],
    ["allocated = |1s..2s|", "allocated between these times"],
    ["freed |never|", "never freed, or when, as in freed < 3s"],
    ["live at |peak|", "live at the peak, the end, or a time"],
    [`heap = |${quoted(heap)}|`, "blocks while they are in this heap"],
    ["thread = |main|", "allocated by this thread"],
    ["hide ~ |alloc|", "gives what these functions allocate to their callers"],
  ];
}

/** Returns the field's new text. */
function append(field: HTMLInputElement, example: string): string {
  const [before = "", inside = "", ...after] = example.split("|");
  const start = both(field.value, before);
  field.value = start + inside + after.join("");
  field.focus();
  field.setSelectionRange(start.length, start.length + inside.length);
  return field.value;
}

/** Asks what a filter takes of the whole trace, within another. An empty one needs no asking. */
function useVerdict(text: string, within: string | null) {
  const typed = useSettled(text.trim(), TYPING_MS);
  const zones = useView("zones");
  const options = typed ? { filter: [within, typed], zones, width: 1, soft: true } : null;
  const { data, error, loading } = useQuery<Curves>("memory-chart", options, REFRESH_MS);
  const known = typed !== null && !loading;
  const refusal = error?.replace(`--filter '${typed}'`, "The filter").replace(/^--filter/, "It");
  return { known, refusal: known ? refusal : undefined, taken: known ? data?.all : undefined };
}

function Verdict({ known, refusal, taken }: ReturnType<typeof useVerdict>) {
  if (refusal) return <output role="alert">{refusal}</output>;
  if (!taken) return <output>{known ? "Takes every allocation." : "Checking…"}</output>;
  if (taken.allocations === 0) return <output>Takes nothing in this trace.</output>;
  return (
    <output class="good">
      Takes {showCountOf(taken.allocations, "recorded allocation")}, which{" "}
      {taken.allocations === 1 ? "stands" : "stand"} for {showBytes(taken.allocated_bytes)}.
    </output>
  );
}

function Examples({ onPick }: { onPick: (clause: string) => void }) {
  const heap = useAnswer(info).data?.heaps.at(0)?.name ?? "malloc";
  return (
    <>
      <p class="muted">
        Click a clause to add it. Clauses are joined by “and”, and may start with “not”.
      </p>
      <div class="examples">
        {examples(heap).map(([clause, meaning]) => (
          <button type="button" class="quiet" onClick={() => onPick(clause)}>
            <code>{clause.replaceAll("|", "")}</code>
            <span class="muted">{meaning}</span>
          </button>
        ))}
      </div>
    </>
  );
}

/** Enter may come before the verdict, and then takes effect once that is there. */
function useSubmit(ready: boolean, act: () => void): (event: Event) => void {
  const [waiting, setWaiting] = useState(false);
  useLayoutEffect(() => {
    if (!waiting || !ready) return;
    setWaiting(false);
    act();
  }, [waiting, ready, act]);
  return (event) => {
    event.preventDefault();
    setWaiting(true);
  };
}

interface Props {
  title: string;
  text: string;
  within?: string;
  /** Further fields, and whether they stand in the way of saving. */
  children?: ComponentChildren;
  blocked?: boolean;
  onSave: (text: string) => void;
  onClose: () => void;
}

export function Editor({ title, children, blocked, onSave, onClose, ...props }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(props.text);
  const verdict = useVerdict(text, props.within || null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    input.current?.focus();
  }, []);
  const submit = useSubmit(verdict.known, () => {
    if (verdict.refusal || blocked) return;
    onSave(text.trim());
    onClose();
  });

  const pick = (example: string) => setText(append(input.current as HTMLInputElement, example));
  return (
    <dialog
      ref={dialog}
      class="editor"
      aria-label={title}
      onClose={onClose}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <form onSubmit={submit}>
        <header>
          <h2>{title}</h2>
          <IconButton type="button" icon="close" label="Close" onClick={onClose} />
        </header>
        {children}
        <input
          ref={input}
          class="clauses"
          aria-label="Clauses"
          aria-invalid={Boolean(verdict.refusal)}
          placeholder="size >= 1KiB and function ~ parse"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <Verdict {...verdict} />
        <Examples onPick={pick} />
        <footer>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class="primary" disabled={blocked || Boolean(verdict.refusal)}>
            Save
          </button>
        </footer>
      </form>
    </dialog>
  );
}

interface NamedProps {
  /** Null for a new one. */
  filter: Filter | null;
  others: readonly Filter[];
  onSave: (filter: Filter) => void;
  onClose: () => void;
}

/** A filter that is given no name is called by its text. */
export function NamedEditor({ filter, others, onSave, onClose }: NamedProps) {
  const [name, setName] = useState(filter?.name ?? "");
  const [colour, setColour] = useState((filter ?? newFilter("", "", others)).colour);
  const taken = isTaken(name.trim(), others);
  return (
    <Editor
      title={filter ? "Edit the filter" : "New filter"}
      text={filter?.text ?? ""}
      within={useView("only")}
      blocked={taken}
      onSave={(text) =>
        onSave({ ...newFilter(name.trim() || text || "Any", text, others), colour })
      }
      onClose={onClose}
    >
      <div class="identity">
        <input
          aria-label="Name"
          aria-invalid={taken}
          placeholder="Name"
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <div role="radiogroup" aria-label="Colour">
          {COLOURS.map((each, index) => (
            <input
              type="radio"
              name="colour"
              aria-label={each.name}
              checked={index === colour}
              style={{ background: each.value }}
              onChange={() => setColour(index)}
            />
          ))}
        </div>
      </div>
      {taken && <output role="alert">Another series has this name.</output>}
    </Editor>
  );
}
