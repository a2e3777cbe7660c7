/** The timeline: names and one canvas that stay in place, over a spacer that gives the scroll bar. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { Surface } from "../canvas/surface.tsx";
import { showDuration } from "../format.ts";
import { lengthOf } from "../interval.ts";
import { sight } from "../state/sight.ts";
import { useStore } from "../state/store.ts";
import { Empty, Failure, Loading } from "../ui/notice.tsx";
import { rulerOf } from "./draw_ruler.ts";
import { timeAxis } from "./hit.ts";
import { Hover } from "./hover.tsx";
import { Labels } from "./labels.tsx";
import { RULER } from "./layout.ts";
import { picture } from "./picture.ts";
import { oppositeEdge, pointer } from "./pointer.ts";
import { keepRevealing } from "./scroll.ts";
import { detail, sheets } from "./sheets.ts";
import { stage, viewport } from "./stage.ts";
import "./timeline.css";

/** Beside the ruler: how long a time is in sight, and what the ticks count from. */
function Corner() {
  const top = useStore(stage, (now) => now.top);
  useStore(sight, (now) => now.interval);
  useStore(sheets, (now) => now.detail);
  useStore(viewport, (now) => now.width);
  const axis = timeAxis();
  return (
    <div class="ruler-corner muted" style={{ height: `${top}px` }}>
      <span>{axis && `${showDuration(Math.round(lengthOf(axis.interval)))} in view`}</span>
      <span>{axis?.width ? rulerOf(axis).origin : ""}</span>
      {top > RULER && <span>Frames</span>}
    </div>
  );
}

function Notice() {
  const error = useStore(detail, (now) => now.error);
  const begun = useStore(sheets, (now) => now.detail !== null);
  const empty = useStore(stage, (now) => now.layout.scrolling.length === 0);
  const waits = useStore(detail, (now) => now.loading);
  if (error) return <Failure error={error} />;
  if (empty) return <Empty>The trace has no zones.</Empty>;
  return waits && !begun ? <Loading /> : null;
}

function Plot() {
  const grips = useStore(pointer, ({ at }) => at !== null && oppositeEdge(at.x) !== null);
  return (
    <div class="plot">
      <Surface picture={picture} cursor={grips ? "ew-resize" : undefined} />
      <Notice />
      <Hover />
    </div>
  );
}

export function Timeline() {
  const scroller = useRef<HTMLElement>(null);
  const full = useStore(
    stage,
    ({ top, layout }) => top + layout.pinnedHeight + layout.scrollingHeight,
  );
  const height = useStore(viewport, (now) => now.height);
  const scroll = useStore(viewport, (now) => now.scroll);
  useLayoutEffect(keepRevealing, []);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && Math.round(element.scrollTop) !== scroll) element.scrollTop = scroll;
  }, [scroll]);
  return (
    <section
      ref={scroller}
      class="timeline"
      aria-label="Timeline"
      onScroll={(event) => viewport.set({ scroll: Math.round(event.currentTarget.scrollTop) })}
    >
      <div class="timeline-window">
        <div class="gutter">
          <Corner />
          <Labels />
        </div>
        <Plot />
      </div>
      <div style={{ height: `${Math.max(full - height, 0)}px` }} />
    </section>
  );
}
