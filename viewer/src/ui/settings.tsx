/** The settings of a running program, in a popover. Each change is sent as it is made. */
import { useEffect, useRef, useState } from "preact/hooks";
import { fetchJson, type Options, post } from "../api/client.ts";
import { live } from "../state/live.ts";
import { useStore } from "../state/store.ts";
import { IconButton } from "./icon.tsx";
import "./settings.css";

interface Settings {
  log_over_budget: boolean;
  log_every: number;
  log_interval_ns: number;
  min_duration_ns: number;
  budgets: { name: string; budget_ns: number | null }[];
  categories: { name: string; on: boolean }[];
}

/** Takes the options of `unhitch set`. */
type Change = (options: Options) => void;

function inMilliseconds(ns: number | null): string {
  return ns === null ? "" : (ns / 1e6).toFixed(6).replace(/\.?0+$/, "");
}

/** Left empty, it stands for the default. */
function Field(props: { label: string; unit: string; value: string; set: (text: string) => void }) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <label>
      <span title={props.label}>{props.label}</span>
      <input
        inputMode="decimal"
        placeholder="default"
        value={typed ?? props.value}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onChange={({ currentTarget }) => {
          setTyped(null);
          props.set(currentTarget.value.trim() || "default");
        }}
      />
      <span class="muted">{props.unit}</span>
    </label>
  );
}

function Switch({ label, on, set }: { label: string; on: boolean; set: (on: boolean) => void }) {
  return (
    <label>
      <span title={label}>{label}</span>
      <input type="checkbox" checked={on} onChange={() => set(!on)} />
    </label>
  );
}

function Log({ settings, change }: { settings: Settings; change: Change }) {
  return (
    <fieldset>
      <legend>Slow-tick log</legend>
      <Switch
        label="Frames over budget"
        on={settings.log_over_budget}
        set={(on) => change({ "log-over-budget": on ? "on" : "off" })}
      />
      <Field
        label="One frame in every"
        unit="frames"
        value={String(settings.log_every || "")}
        set={(text) => change({ "log-every": text })}
      />
      <Field
        label="Time between entries"
        unit="ms"
        value={inMilliseconds(settings.log_interval_ns)}
        set={(text) => change({ "log-interval": text })}
      />
      <Field
        label="Minimum duration"
        unit="ms"
        value={inMilliseconds(settings.min_duration_ns)}
        set={(text) => change({ "min-duration": text })}
      />
      <button onClick={() => change({ "log-now": true })}>Log a frame now</button>
    </fieldset>
  );
}

function Form({ settings, change }: { settings: Settings; change: Change }) {
  return (
    <>
      <fieldset hidden={settings.budgets.length === 0}>
        <legend>Budgets</legend>
        {settings.budgets.map(({ name, budget_ns }) => (
          <Field
            key={name}
            label={name}
            unit="ms"
            value={inMilliseconds(budget_ns)}
            set={(text) => change({ budget: `${name}=${text}` })}
          />
        ))}
      </fieldset>
      <fieldset hidden={settings.categories.length === 0}>
        <legend>Categories</legend>
        {settings.categories.map(({ name, on }) => (
          <Switch
            key={name}
            label={name}
            on={on}
            set={(now) => change({ [now ? "on" : "off"]: name })}
          />
        ))}
      </fieldset>
      <Log settings={settings} change={change} />
    </>
  );
}

/** It asks anew each time that it opens, as others may change the settings too. */
function Content() {
  const [settings, setSettings] = useState<Settings | null>(null);
  const [error, setError] = useState("");
  const line = useRef(Promise.resolve());
  // One after another, so that the last change is the one that holds.
  const show = (request: () => Promise<Settings>) => {
    line.current = line.current.then(async () => {
      try {
        setSettings(await request());
        setError("");
      } catch (failure) {
        setError((failure as Error).message);
      }
    });
  };
  useEffect(() => show(() => fetchJson("api/settings")), []);
  return (
    <>
      {settings && (
        <Form settings={settings} change={(options) => show(() => post("settings", options))} />
      )}
      {error && <p role="alert">{error}</p>}
    </>
  );
}

export function SettingsButton() {
  const tunable = useStore(live, (now) => now.tunable && now.connection === "open");
  const [open, setOpen] = useState(false);
  if (!tunable) return null;
  return (
    <>
      <IconButton icon="sliders" label="Settings of the program" popovertarget="settings" />
      <div
        id="settings"
        class="settings"
        role="dialog"
        aria-label="Settings of the program"
        popover="auto"
        onToggle={({ newState }) => setOpen(newState === "open")}
        onKeyDown={(event) => event.stopPropagation()}
      >
        {open && <Content />}
      </div>
    </>
  );
}
