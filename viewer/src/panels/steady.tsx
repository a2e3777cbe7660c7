/** What stands in for the clusters of a series that has no spikes. */
import type { Answer } from "../api/resource";
import type { Spikes } from "../api/types";
import { showCount, showCountOf } from "../format";
import { Distribution } from "./distribution";
import { Answered, Pane, Warnings } from "./parts";
import type { Frames } from "./types";

export function Steady({ all, frames }: { all: Spikes; frames: Answer<Frames> }) {
  const over = all.merely_over_budget;
  const heading = (
    <h2>
      <span class="good">No spikes</span> in {showCountOf(all.frames, "frame")}
      {over > 0 && <span class="muted">; {showCount(over)} over budget</span>}
    </h2>
  );
  return (
    <Pane name="Spikes" heading={heading}>
      <Answered answer={frames}>{(data) => <Distribution {...data} noun="frame" />}</Answered>
      <Warnings warnings={all.warnings} />
    </Pane>
  );
}
