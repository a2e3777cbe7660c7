/** What stands in for the spikes of a trace that marks no frames. */
import { openPanel } from "../state/actions.ts";
import { Empty } from "../ui/notice.tsx";

export function Frameless() {
  return (
    <Empty>
      <h2>This trace marks no frames</h2>
      <p>
        Mark them with <code>UH_FRAME</code>, or take a timer's zones as frames, to see which were
        slow and why.
      </p>
      <div class="offers">
        <button onClick={() => openPanel("timers")}>Show the timers</button>
      </div>
    </Empty>
  );
}
