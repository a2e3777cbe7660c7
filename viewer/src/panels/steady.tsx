/** What stands in for the clusters of a series that has no spikes. */
import type { Answer } from "../api/resource.ts";
import type { Spikes } from "../api/types.ts";
import { showCount, showCountOf } from "../format.ts";
import { spikesFrom } from "../state/answers.ts";
import { Distribution } from "./distribution.tsx";
import { Answered, Pane, Warnings } from "./parts.tsx";
import type { Frames } from "./types.ts";

/** The frames in which spikes were sought. */
export function framesOf({ frames }: Spikes): string {
  return `${spikesFrom() ? "the last " : ""}${showCountOf(frames, "frame")}`;
}

export function Steady({ all, frames }: { all: Spikes; frames: Answer<Frames> }) {
  const over = all.merely_over_budget;
  const heading = (
    <h2>
      <span class="good">No spikes</span> in {framesOf(all)}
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
