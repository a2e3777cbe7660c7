/** Drawing the timeline, from the back to the front. */
import type { Answer } from "../api/resource.ts";
import type { Pen } from "../canvas/pen.ts";
import type { Picture } from "../canvas/surface.tsx";
import type { Axis } from "../interval.ts";
import { selected, spikes } from "../state/answers.ts";
import { isFollowing } from "../state/live.ts";
import { match } from "../state/search.ts";
import { sight } from "../state/sight.ts";
import { partOf, type Store, type Watchable } from "../state/store.ts";
import { view } from "../state/view.ts";
import { drawFlows } from "./draw_flows.ts";
import { drawMarks } from "./draw_marks.ts";
import { drawRuler, gridOf, tagOf } from "./draw_ruler.ts";
import { drawZones, extentOfSpan, outlineZone } from "./draw_zones.ts";
import { clicked, flowsInFocus, hovered } from "./focus.ts";
import { hitAt, timeAxis } from "./hit.ts";
import { type Placed, rowTop, RULER } from "./layout.ts";
import { type Area, gestures, pointer } from "./pointer.ts";
import { detail, frames, marks, sheets } from "./sheets.ts";
import { stage, viewport } from "./stage.ts";

function drawBand(pen: Pen, axis: Axis, placed: Placed): void {
  const { band, y, ceiling, floor } = placed;
  pen.within(ceiling, floor, () => {
    if (band.kind === "group") pen.box(pen.theme.surface, 0, y, pen.width, band.height);
    else drawMarks(pen, axis, placed);
    band.lanes.forEach((_, lane) => {
      const top = lane > 0 && rowTop(band, lane, 0);
      if (top) pen.dashes(pen.theme.border, y + top - 1, pen.width);
    });
    const line = band.kind === "group" ? pen.theme.border : pen.theme.grid;
    pen.box(line, 0, y + band.height - 1, pen.width, 1);
  });
}

function drawArea(pen: Pen, axis: Axis, { range, tracks }: Area): void {
  const { accent } = pen.theme;
  const [left, right] = [axis.nearX(range.from), axis.nearX(range.to)];
  if (right < 0 || left > pen.width) return;
  const shade = (top: number, bottom: number) =>
    pen.box(accent, left, top, right - left, bottom - top, 0.16);
  shade(0, tracks.length > 0 ? stage.now.top : pen.height);
  for (const { band, ceiling, floor } of stage.now.placed)
    if (band.track && tracks.includes(band.track.track_number)) shade(ceiling, floor);
  pen.box(accent, left, 0, 1, pen.height);
  pen.box(accent, right, 0, 1, pen.height);
  const { text, middle } = tagOf(axis, range);
  pen.tag(accent, pen.theme["on-accent"], text, middle, RULER / 2);
}

function draw(pen: Pen) {
  const axis = timeAxis();
  if (!axis) {
    pen.clear();
    return { drawn: false };
  }
  const { top, layout, placed } = stage.now;
  drawZones(pen, axis, placed, gridOf(pen, axis));
  for (const band of placed) drawBand(pen, axis, band);
  if (layout.pinned.length > 0)
    pen.box(pen.theme.faint, 0, top + layout.pinnedHeight - 1, pen.width, 1);

  const { at, dragged } = pointer.now;
  const hit = at && hitAt(at);
  if (hit?.kind === "span")
    outlineZone(pen, axis, extentOfSpan(hit.span), hit.y, pen.theme.text, 1);
  const arrows = drawFlows(pen, axis, flowsInFocus());
  const { range, tracks } = dragged ?? view.now;
  drawRuler(pen, axis, top, range);
  if (range) drawArea(pen, axis, { range, tracks });

  const drawn = isFollowing()
    ? sheets.now.detail !== null
    : !detail.now.loading && !selected.now.loading;
  return { drawn, arrows, ...axis.interval };
}

const answers = [marks, frames, spikes].map((answer: Store<Answer<unknown>>) =>
  partOf(answer, (now) => now.data),
);

/** While following, the picture moves only with the detail, so these would draw the same again. */
const moves = [sight, detail, selected].map((store): Watchable => ({
  watch: (watcher) => store.watch(() => isFollowing() || watcher()),
}));

export const picture: Picture = {
  name: "timeline",
  stores: [view, stage, sheets, match, pointer, hovered, clicked, ...answers, ...moves],
  gestures,
  resize: (width, height) => viewport.set({ width, height }),
  draw,
};
