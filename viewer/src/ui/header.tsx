/** The bar at the top: the trace, whether it is live, and the tools of the whole page. */
import { useEffect } from "preact/hooks";
import { useAnswer } from "../api/resource.ts";
import { showCountOf, showDuration } from "../format.ts";
import { fit, togglePause } from "../state/actions.ts";
import { info } from "../state/answers.ts";
import { live } from "../state/live.ts";
import { type Page, useHasMemory, usePage } from "../state/page.ts";
import { useStore } from "../state/store.ts";
import { theme, toggleTheme } from "../state/theme.ts";
import { navigate, useView } from "../state/view.ts";
import { Icon, IconButton } from "./icon.tsx";
import { help } from "./keys.ts";
import { SearchBox } from "./search_box.tsx";
import { SettingsButton } from "./settings.tsx";
import "./header.css";

function Status() {
  const gone = useStore(live, (now) => now.connection === "gone");
  const growing = useStore(live, (now) => now.live);
  const ended = useStore(live, (now) => now.ended);
  const paused = useView("paused");
  const pill = (state: string, text: string) => (
    <span class="live-status" role="status" data-status={state}>
      {text}
    </span>
  );
  if (gone) return pill("gone", "The server is gone");
  if (!growing) return ended ? pill("ended", ended) : null;
  return (
    <>
      {paused ? pill("paused", "Paused, still recording") : pill("live", "Live")}
      <button class="with-icon" title="Space" onClick={togglePause}>
        <Icon name={paused ? "play" : "pause"} />
        {paused ? "Resume" : "Pause"}
      </button>
    </>
  );
}

function Size() {
  const { data } = useAnswer(info);
  if (!data) return null;
  const parts = [
    showDuration(data.duration_ns),
    ...(data.zones === 0 && data.memory_events
      ? [showCountOf(data.memory_events, "memory event")]
      : [showCountOf(data.zones, "zone"), showCountOf(data.tracks.length, "track")]),
  ];
  return <span class="trace-size muted">{parts.join(" · ")}</span>;
}

function Warnings() {
  const warnings = useAnswer(info).data?.warnings ?? [];
  if (warnings.length === 0) return null;
  return (
    <details class="trace-warnings">
      <summary class="with-icon">
        <Icon name="warning" />
        {showCountOf(warnings.length, "warning")}
      </summary>
      <ul>
        {warnings.map((warning) => (
          <li>{warning}</li>
        ))}
      </ul>
    </details>
  );
}

function Pages() {
  const open = usePage();
  const button = (page: Page, title: string) => (
    <button aria-pressed={page === open} onClick={() => navigate({ page })}>
      {title}
    </button>
  );
  if (!useHasMemory() && open === "time") return null;
  return (
    <nav class="pages" aria-label="Pages">
      {button("time", "Timeline")}
      {button("memory", "Memory")}
    </nav>
  );
}

export function Header() {
  const timed = usePage() === "time";
  const name = useStore(live, (now) => now.name);
  const dark = useStore(theme, (now) => now.dark);
  useEffect(() => {
    document.title = name ? `${name} · unhitch` : "unhitch";
  }, [name]);
  return (
    <header class="top-bar">
      <span class="brand with-icon">
        <Icon name="logo" />
        unhitch
      </span>
      <Pages />
      <h1 title={name}>{name}</h1>
      <Status />
      <Size />
      <Warnings />
      {timed ? <SearchBox /> : <span class="spacer" />}
      <SettingsButton />
      {timed && <IconButton icon="fit" label="Fit" shortcut="F" onClick={fit} />}
      <IconButton
        icon={dark ? "sun" : "moon"}
        label={dark ? "Light theme" : "Dark theme"}
        onClick={toggleTheme}
      />
      <IconButton icon="help" label="Keys" shortcut="?" onClick={() => help.set({ open: true })} />
    </header>
  );
}
