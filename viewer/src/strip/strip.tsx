/** The frame strip: a bar for each frame, and the controls that step through them. */
import { useAnswer } from "../api/resource";
import { Surface } from "../canvas/surface";
import { showCountOf } from "../format";
import { goToWorstFrame, stepFrame, stepSpike } from "../state/actions";
import { spikes, useSeries } from "../state/answers";
import { useStore } from "../state/store";
import { IconButton } from "../ui/icon";
import { Failure, Loading } from "../ui/notice";
import { Tooltip } from "../ui/tooltip";
import { bars } from "./bars";
import { FrameFacts } from "./frame_facts";
import { picture } from "./picture";
import { barAt, pointer } from "./pointer";
import { SeriesOffer, SeriesPicker } from "./series_picker";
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
        {frames !== undefined && count !== undefined && ` · ${showCountOf(count, "spike")}`}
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
