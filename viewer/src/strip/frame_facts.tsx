/** What a tooltip says of a bar. */
import type { Bar, Spike } from "../api/types.ts";
import { clusterColour } from "../colours.ts";
import { showCount, showDuration, showKind, showPath, showTime } from "../format.ts";
import { type Fact, Facts, Heading } from "../ui/tooltip.tsx";

export function FrameFacts({ bar, spike }: { bar: Bar; spike?: Spike | undefined }) {
  const { frame, start_ns, duration_ns, open } = spike ?? bar;
  const cause = spike?.causes[0];
  const own: Fact[] = [
    ["Took", `${open ? "at least " : ""}${showDuration(duration_ns)}`],
    ["Usually", spike && showDuration(spike.typical_ns)],
    ["Late by", !!spike?.late_ns && showDuration(spike.late_ns)],
    ["Budget", bar.budget_ns !== null && showDuration(bar.budget_ns)],
    ["Start", showTime(start_ns)],
    ["Cause", cause && `${showPath(cause.path)} (${showKind(cause.kind)})`],
  ];
  const together: Fact[] = [
    ["Worst of", `frames ${bar.first} to ${bar.first + bar.count - 1}`],
    ["Mean", showDuration(bar.mean_ns)],
    ["Over budget", bar.over_budget > 0 && showCount(bar.over_budget)],
  ];
  return (
    <>
      <Heading colour={spike && clusterColour(spike.cluster ?? -1)}>Frame {frame}</Heading>
      <Facts facts={own} />
      {bar.count > 1 && <Facts facts={together} />}
    </>
  );
}
