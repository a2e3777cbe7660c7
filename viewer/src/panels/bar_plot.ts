/** Durations by frame, as bars on the strip's scale. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { showLevel } from "../format.ts";
import type { Theme } from "../state/theme.ts";
import { levels } from "../strip/scale.ts";
import type { Size } from "./size.ts";

/** The pointer takes the tallest bar within this many pixels, as a spike may be one pixel wide. */
const REACH = 4;
const LEVEL_SPACING = 24;
const CUSTOM_SCALE = 100;
const FRAME_STEPS = Array.from({ length: 9 }, (_, e) => [1, 2, 5].map((n) => n * 10 ** e)).flat();

function tallestNear(plot: uPlot, nearest: number): number {
  const [frames, heights = []] = plot.data as number[][] as [number[], number[]?];
  const left = plot.cursor.left ?? 0;
  const [from, to] = [plot.posToVal(left - REACH, "x"), plot.posToVal(left + REACH, "x")];
  return frames.reduce(
    (best, frame, i) =>
      frame >= from && frame <= to && (heights[i] ?? 0) > (heights[best] ?? 0) ? i : best,
    nearest,
  );
}

function axesIn(theme: Theme): uPlot.Axis[] {
  const common = {
    stroke: theme.muted,
    font: `11px ${theme.font}`,
    ticks: { show: false },
    gap: 3,
  };
  return [
    {
      ...common,
      size: 22,
      grid: { show: false },
      incrs: FRAME_STEPS,
      values: (_, frames) => frames.map(String),
    },
    {
      ...common,
      size: 58,
      filter: (_, times) => times,
      grid: { stroke: theme.grid, width: 1 },
      splits: (plot, _, __, top) =>
        levels(top, (LEVEL_SPACING * uPlot.pxRatio) / Math.max(plot.bbox.height, 1)).reverse(),
      values: (_, times) => times.map(showLevel),
    },
  ];
}

export class BarPlot {
  /** The index of the bar under the pointer. */
  pointed: number | null = null;
  private marked: number | null = null;
  private readonly plot: uPlot;
  private readonly theme: Theme;

  constructor(parent: HTMLElement, theme: Theme, onPoint: (index: number | null) => void) {
    this.theme = theme;
    const paths = uPlot.paths.bars?.({ size: [0.9, 24, 1.5] });
    const options: uPlot.Options = {
      width: 0,
      height: 0,
      padding: [10, 16, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        drag: { x: false, y: false },
        points: { size: 7, fill: theme.accent },
        dataIdx: (plot, series, nearest) => {
          if (series === 1) onPoint((this.pointed = tallestNear(plot, nearest)));
          return series === 1 ? this.pointed : nearest;
        },
      },
      scales: {
        x: { time: false, range: (_, first, last) => [first - 0.5, last + 0.5] },
        y: {
          distr: CUSTOM_SCALE,
          fwd: Math.sqrt,
          bwd: (root) => root ** 2,
          range: (_, __, most) => [0, most || 1],
        },
      },
      axes: axesIn(theme),
      series: [{}, { fill: theme.accent, width: 0, paths, points: { show: false } }],
      hooks: { drawAxes: [(plot) => this.drawMark(plot)] },
    };
    this.plot = new uPlot(options, [[], []], parent);
    this.plot.over.addEventListener("mouseleave", () => onPoint((this.pointed = null)));
  }

  show(frames: number[], durations: number[], marked: number | null, size: Size): void {
    this.marked = marked;
    this.plot.batch(() => {
      this.plot.setSize(size);
      this.plot.setData([frames, durations]);
    });
  }

  destroy(): void {
    this.plot.destroy();
  }

  private drawMark(plot: uPlot): void {
    if (this.marked === null) return;
    const { left, top, width, height } = plot.bbox;
    const middle = plot.valToPos(this.marked, "x", true);
    const reach = Math.max(
      plot.valToPos(this.marked + 0.5, "x", true) - middle,
      REACH * uPlot.pxRatio,
    );
    if (middle < left || middle > left + width) return;
    plot.ctx.save();
    plot.ctx.fillStyle = this.theme["accent-soft"];
    plot.ctx.fillRect(middle - reach, top, 2 * reach, height);
    plot.ctx.restore();
  }
}
