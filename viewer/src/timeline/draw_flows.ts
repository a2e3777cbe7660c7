/** Drawing flows, as arrows from each step to the next. */
import type { Flow, Step } from "../api/types.ts";
import type { Position } from "../canvas/gestures.ts";
import type { Pen } from "../canvas/pen.ts";
import type { Axis } from "../interval.ts";
import { middleOfRow } from "./layout.ts";
import { stage, viewport } from "./stage.ts";

const HEAD = 7;
const DOT = 2.5;

/** An arrow leaves and arrives level, over between these many pixels. */
const BEND = { least: 24, most: 120 };

/** A canvas drops what is much further off than this. */
const FARTHEST = 1e6;

function drawArrow({ context, theme }: Pen, from: Position, to: Position): void {
  const bend = Math.min(Math.max((to.x - from.x) / 2, BEND.least), BEND.most);
  // An arrow along one row would lie over the names there.
  const sag = from.y === to.y ? Math.min(to.x - from.x, 2 * HEAD) : 0;
  const line = new Path2D();
  line.moveTo(from.x, from.y);
  line.bezierCurveTo(from.x + bend, from.y + sag, to.x - bend, to.y + sag, to.x - HEAD, to.y);
  const ends = new Path2D();
  ends.arc(from.x, from.y, DOT, 0, 2 * Math.PI);
  ends.moveTo(to.x, to.y);
  ends.lineTo(to.x - HEAD, to.y - HEAD / 2);
  ends.lineTo(to.x - HEAD, to.y + HEAD / 2);
  ends.closePath();

  // The halo keeps it clear of zones of any colour.
  Object.assign(context, { strokeStyle: theme.bg, lineWidth: 3 }).stroke(line);
  context.stroke(ends);
  Object.assign(context, { strokeStyle: theme.text, lineWidth: 1.25 }).stroke(line);
  Object.assign(context, { fillStyle: theme.text }).fill(ends);
}

/** Returns how many arrows there are, in sight or not. */
export function drawFlows(pen: Pen, axis: Axis, flows: readonly Flow[]): number {
  const { layout, top } = stage.now;
  const pointOf = ({ time_ns, track_number, lane, depth }: Step): Position[] => {
    const y = middleOfRow(layout, viewport.now.scroll, track_number, lane, depth ?? 0);
    const x = Math.min(Math.max(axis.x(time_ns), -FARTHEST), FARTHEST);
    return y === null ? [] : [{ x, y: top + y }];
  };
  let count = 0;
  pen.within(top, pen.height, () => {
    for (const { steps } of flows)
      steps.flatMap(pointOf).forEach((to, index, points) => {
        const from = points[index - 1];
        if (!from) return;
        drawArrow(pen, from, to);
        count++;
      });
  });
  return count;
}
