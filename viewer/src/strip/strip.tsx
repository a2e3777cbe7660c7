/** The frame strip: a bar for each frame, and the controls that step through them. */
import { useAnswer } from "../api/resource.ts";
import { Surface } from "../canvas/surface.tsx";
import { showCountOf } from "../format.ts";
import { goToWorstFrame, stepFrame, stepSpike } from "../state/actions.ts";
import { spikes, spikesFrom, useSeries } from "../state/answers.ts";
import { useStore } from "../state/store.ts";
import { IconButton } from "../ui/icon.tsx";
import { Failure, Loading } from "../ui/notice.tsx";
import { Tooltip } from "../ui/tooltip.tsx";
import { bars } from "./bars.ts";
import { FrameFacts } from "./frame_facts.tsx";
import { picture } from "./picture.ts";
import { barAt, pointer } from "./pointer.ts";
import { SeriesOffer, SeriesPicker } from "./series_picker.tsx";
import "./strip.css";

function Controls() {
  const frames = useStore(bars, (now) => now.data?.frames);
  const { data, loading } = useAnswer(spikes);
  const count = loading ? undefined : data?.spikes.length;
  return (
    <div class="gutter strip-controls">
      <SeriesPicker />
      <div class="strip-tally muted">
        {frames !== undefined && showCountOf(frames, "frame")}
        {frames !== undefined &&
          count !== undefined &&
          ` · ${showCountOf(count, spikesFrom() ? "new spike" : "spike")}`}
      </div>
      <div class="strip-steps">
        <IconButton icon="left" label="Previous frame" shortcut="H" onClick={() => stepFrame(-1)} />
        <IconButton icon="right" label="Next frame" shortcut="L" onClick={() => stepFrame(1)} />
        <button title="Go to the worst frame (1)" onClick={goToWorstFrame}>
          Worst
        </button>
        <button title="Go to the next spike (N)" disabled={!count} onClick={() => stepSpike(1)}>
          Next spike
        </button>
      </div>
    </div>
  );
}

function Overlay() {
  const at = useStore(pointer, (now) => now.at);
  const { data, error } = useAnswer(bars);
  if (error) return <Failure error={error} />;
  if (!data) return <Loading>Finding the frames…</Loading>;
  const hit = at && barAt(at.x);
  return (
    hit && (
      <Tooltip at={at}>
        <FrameFacts {...hit} />
      </Tooltip>
    )
  );
}

export function FrameStrip() {
  if (!useSeries()) return <SeriesOffer />;
  return (
    <section class="strip" aria-label="Frames">
      <Controls />
      <div class="plot">
        <Surface picture={picture} cursor="pointer" />
        <Overlay />
      </div>
    </section>
  );
}
