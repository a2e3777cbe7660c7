/** A timer's time in each frame. A click selects the frame. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Options } from "../api/client.ts";
import { useAnswer, useQuery } from "../api/resource.ts";
import { showCount, showCountOf, showDuration } from "../format.ts";
import { chooseSeries } from "../state/actions.ts";
import { overall, useSeries } from "../state/answers.ts";
import { useStore } from "../state/store.ts";
import { theme } from "../state/theme.ts";
import { useView } from "../state/view.ts";
import { Empty } from "../ui/notice.tsx";
import { BarPlot } from "./bar_plot.ts";
import { column } from "./columns.tsx";
import { selectFrameAt } from "./moment.ts";
import { Answered, CopyCsv, Pane, REFRESH_MS } from "./parts.tsx";
import { useSize } from "./size.ts";
import type { Found, FrameTotal } from "./types.ts";

/** Of more frames than this, those with the most time are drawn: the others would be hidden. */
const MOST_FRAMES = 5000;

const COLUMNS = (
  ["frame", "start_ns", "calls", "total_ns", "max_ns", "frame_ns", "open"] as const
).map((key) => column<FrameTotal>(key));

interface PlotProps {
  frames: readonly FrameTotal[];
  onPoint: (index: number | null) => void;
}

function Plot({ frames, onPoint }: PlotProps) {
  const element = useRef<HTMLDivElement>(null);
  const size = useSize(element);
  const colours = useStore(theme, (now) => now);
  const selected = useView("frame");
  const [plot, setPlot] = useState<BarPlot | null>(null);

  useLayoutEffect(() => {
    const made = new BarPlot(element.current as HTMLElement, colours, onPoint);
    setPlot(made);
    return () => made.destroy();
  }, [colours, onPoint]);
  useLayoutEffect(() => {
    const [x, y] = [frames.map((row) => row.frame), frames.map((row) => row.total_ns)];
    plot?.show(x, y, selected, size);
  }, [plot, frames, selected, size]);

  const select = () => {
    const row = frames[plot?.pointed ?? -1];
    if (row) void selectFrameAt(row.start_ns);
  };
  // uPlot keeps a click that follows a movement to itself.
  return <div class="history" ref={element} onPointerUp={select} />;
}

export function History({ timer, options }: { timer: string; options: Options }) {
  const series = useSeries();
  const known = useAnswer(overall).data;
  const isLong = known && [known.series, ...known.other_series].some((s) => s.frames > MOST_FRAMES);
  const asked = known && { ...options, by: "frame", top: isLong && MOST_FRAMES };
  const answer = useQuery<Found>("find", asked, REFRESH_MS);
  const { data } = answer;
  const frames = useMemo(() => (data?.frames ?? []).toSorted((a, b) => a.frame - b.frame), [data]);
  const [pointed, setPointed] = useState<number | null>(null);

  if (!series)
    return (
      <Pane name="By frame">
        <Empty>
          <p>This trace marks no frames.</p>
          <div class="offers">
            <button onClick={() => chooseSeries({ name: timer, track: null })}>
              Take this timer as frames
            </button>
          </div>
        </Empty>
      </Pane>
    );
  const row = frames[pointed ?? -1];
  const note = row
    ? `Frame ${row.frame}: ${showDuration(row.total_ns)} in ${showCountOf(row.calls, "call")}`
    : isLong && frames.length === MOST_FRAMES && `The ${showCount(MOST_FRAMES)} with the most time`;
  const tools = (
    <>
      <span class="tally">{note}</span>
      <CopyCsv columns={COLUMNS} rows={frames} />
    </>
  );
  return (
    <Pane name="By frame" tools={tools}>
      <Answered answer={answer}>
        {() =>
          frames.every((row) => row.calls === 0) ? (
            <Empty>It has no zones in a frame of the selection.</Empty>
          ) : (
            <Plot frames={frames} onPoint={setPointed} />
          )
        }
      </Answered>
    </Pane>
  );
}
