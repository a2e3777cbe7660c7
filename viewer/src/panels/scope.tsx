/** The part of the trace that the panels' figures are about: the selected range and tracks. */
import { intervalOptions, type Options } from "../api/client.ts";
import { useAnswer } from "../api/resource.ts";
import { showCountOf, showDuration, showTime } from "../format.ts";
import { lengthOf, whole } from "../interval.ts";
import { selectRange, selectTracks } from "../state/actions.ts";
import { extentOf, info, useSelectedFrame } from "../state/answers.ts";
import { useView } from "../state/view.ts";

export function useScope(): Options {
  return { ...intervalOptions(useView("range")), track: useView("tracks") };
}

/** With the frames that `find` and `messages` are to number. */
export function useFramedScope(): Options {
  return { ...useScope(), frame: useView("series")?.name };
}

export function Chip(props: { text: string; undo: string; onUndo: () => void }) {
  return (
    <button class="chip" title={props.undo} onClick={props.onUndo}>
      <span class="name">{props.text}</span>
      <span aria-hidden>×</span>
    </button>
  );
}

function RangeChip() {
  const selected = useView("range");
  const frame = useSelectedFrame();
  if (selected) {
    const range = whole(selected);
    const isFrame = frame?.start_ns === range.from && frame.duration_ns === lengthOf(range);
    const text = isFrame
      ? `Frame ${frame.frame}`
      : `${showDuration(lengthOf(range))} from ${showTime(range.from)}`;
    return <Chip text={text} undo="Take the whole trace" onUndo={() => selectRange(null)} />;
  }
  return (
    <>
      {frame && (
        <button class="quiet link" onClick={() => selectRange(extentOf(frame))}>
          Limit to frame {frame.frame}
        </button>
      )}
      <span class="chip unset" title="Drag in the timeline to select a range">
        Whole trace
      </span>
    </>
  );
}

function TracksChip() {
  const tracks = useView("tracks");
  const known = useAnswer(info).data?.tracks;
  if (tracks.length === 0)
    return (
      <span class="chip unset" title="Click a track's name to select it">
        All threads
      </span>
    );
  const only = tracks.length === 1 && known?.find((track) => track.track_number === tracks[0]);
  const text = only ? only.name : showCountOf(tracks.length, "track");
  return <Chip text={text} undo="Take all threads" onUndo={() => selectTracks([])} />;
}

export function Scope() {
  return (
    <div class="scope" role="group" aria-label="Selection">
      <RangeChip />
      <TracksChip />
    </div>
  );
}
