/** The pieces that panels are built from. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Answer } from "../api/resource.ts";
import { nameColour } from "../colours.ts";
import { Failure, Loading } from "../ui/notice.tsx";
import { type Column, csvOf } from "./columns.tsx";

/** While a trace grows, panels ask again this often: figures that change faster cannot be read. */
export const REFRESH_MS = 2000;
const COPIED_MS = 1500;

interface PaneProps {
  name: string;
  /** In place of the name. */
  heading?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Pane({ name, heading, tools, children }: PaneProps) {
  return (
    <section class="pane" aria-label={name}>
      <header>
        {heading ?? <h2>{name}</h2>}
        <div class="tools">{tools}</div>
      </header>
      {children}
    </section>
  );
}

export function Warnings({ warnings = [] }: { warnings?: readonly string[] }) {
  if (warnings.length === 0) return null;
  return (
    <ul class="warnings" aria-label="Warnings">
      {warnings.map((warning) => (
        <li>{warning.charAt(0).toUpperCase() + warning.slice(1)}</li>
      ))}
    </ul>
  );
}

/** An answer's content. That of the question before stays, dimmed, until the new one has come. */
export function Answered<T>(props: { answer: Answer<T>; children(data: T): ComponentChildren }) {
  const { data, error, loading } = props.answer;
  if (error !== null) return <Failure error={error} />;
  if (data === null) return <Loading />;
  return (
    <div class="answer" aria-busy={loading}>
      {props.children(data)}
    </div>
  );
}

export function CopyCsv<Row>(props: { columns: readonly Column<Row>[]; rows?: readonly Row[] }) {
  const { columns, rows = [] } = props;
  const [outcome, setOutcome] = useState<string | null>(null);
  useEffect(() => {
    const timer = outcome === null ? undefined : setTimeout(() => setOutcome(null), COPIED_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = () =>
    navigator.clipboard.writeText(csvOf(columns, rows)).then(
      () => setOutcome("Copied"),
      () => setOutcome("Not allowed"),
    );
  return (
    <button
      class="quiet copy"
      aria-live="polite"
      disabled={rows.length === 0}
      onClick={() => void copy()}
    >
      {outcome ?? "Copy CSV"}
    </button>
  );
}

/** A timer's name, with the colour that its zones have. */
export function Name({ name }: { name: string }) {
  return (
    <>
      <span class="swatch" style={{ background: nameColour(name) }} />
      <span class="name">{name}</span>
    </>
  );
}

export function Filter(props: { label: string; value: string; onChange(value: string): void }) {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      spellcheck={false}
      value={props.value}
      onInput={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

export function Check(props: { label: string; value: boolean; onChange(value: boolean): void }) {
  return (
    <label class="check">
      <input type="checkbox" checked={props.value} onChange={() => props.onChange(!props.value)} />
      {props.label}
    </label>
  );
}

/** Named figures. Those that are null are left out. */
export function Facts({ facts }: { facts: readonly (readonly [string, string | null])[] }) {
  return (
    <dl class="facts">
      {facts.map(
        ([name, text]) =>
          text !== null && (
            <div>
              <dt>{name}</dt>
              <dd title={text}>{text}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface SwitchProps<Name> {
  names: readonly Name[];
  value: Name;
  onChange: (value: Name) => void;
}

export function Switch<Name extends string>({ names, value, onChange }: SwitchProps<Name>) {
  return (
    <div class="switch" role="group">
      {names.map((name) => (
        <button aria-pressed={name === value} onClick={() => onChange(name)}>
          {name}
        </button>
      ))}
    </div>
  );
}
