/** The panels under the timeline. Only the open one exists, so only it asks the server. */
import type { FunctionComponent } from "preact";
import { useAnswer } from "../api/resource.ts";
import { openPanel } from "../state/actions.ts";
import { info, useSeries } from "../state/answers.ts";
import { useView } from "../state/view.ts";
import { Flame } from "./flame.tsx";
import { Messages } from "./messages.tsx";
import { Scope } from "./scope.tsx";
import { Tabs } from "./tabs.tsx";
import { TimerPanel } from "./timer.tsx";
import { Timers } from "./timers.tsx";
import { Trace } from "./trace.tsx";
import { Why } from "./why.tsx";

interface Panel {
  /** As the URL has it. */
  id: string;
  title: string;
  Content: FunctionComponent;
  /** Whether it follows the selected range and tracks. */
  scoped?: boolean;
}

const PANELS: readonly [Panel, ...Panel[]] = [
  { id: "why", title: "Why", Content: Why },
  { id: "timers", title: "Timers", Content: Timers, scoped: true },
  { id: "timer", title: "Timer", Content: TimerPanel, scoped: true },
  { id: "flame", title: "Flame graph", Content: Flame, scoped: true },
  { id: "messages", title: "Messages", Content: Messages, scoped: true },
  { id: "trace", title: "Trace", Content: Trace },
];

/** What a tab says of its panel while that is closed. */
function Aside({ panel }: { panel: Panel }) {
  const timer = useView("timer");
  const warnings = useAnswer(info).data?.warnings.length;
  if (panel.id === "timer" && timer !== null) return <span class="name muted">{timer}</span>;
  if (panel.id !== "trace" || !warnings) return null;
  return (
    <span class="badge" title="Warnings">
      {warnings}
    </span>
  );
}

export function Panels() {
  const series = useSeries();
  const frameless = useAnswer(info).data !== null && !series;
  const id = useView("panel") || (frameless ? "timers" : "why");
  const open = PANELS.find((panel) => panel.id === id) ?? PANELS[0];
  return (
    <Tabs
      tabs={PANELS}
      open={open}
      onOpen={openPanel}
      aside={(panel) => <Aside panel={panel} />}
      tools={open.scoped && <Scope />}
    >
      <open.Content />
    </Tabs>
  );
}
