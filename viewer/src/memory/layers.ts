/** From series of live bytes to the shapes of a chart. */
import type { Chart } from "../state/hash.ts";

export interface Series {
  name: string;
  colour: string;
  bytes: readonly number[];
  /** Is the sum of the others, and so is never stacked on them. */
  isSum?: boolean;
}

export interface Layer {
  series: Series;
  top: readonly number[];
  /** A line has none. */
  bottom: readonly number[] | null;
}

/** The first series lies lowest. Percentages are of the series that are shown. */
export function layersOf(all: readonly Series[], { style, hidden }: Chart): Layer[] {
  const shown = all.filter(({ name }) => !hidden.includes(name));
  const line = (series: Series) => ({ series, top: series.bytes, bottom: null });
  if (style === "Lines") return shown.map(line);

  let level = all[0]?.bytes.map(() => 0) ?? [];
  const areas = shown
    .filter(({ isSum }) => !isSum)
    .map((series) => {
      const bottom = level;
      level = bottom.map((below, at) => below + (series.bytes[at] ?? 0));
      return { series, top: level, bottom };
    });
  if (style === "Stacked") return [...areas, ...shown.filter(({ isSum }) => isSum).map(line)];

  const percent = (bytes: number, at: number) => bytes && (100 * bytes) / (level[at] ?? 1);
  return areas.map(({ series, top, bottom }) => ({
    series,
    top: top.map(percent),
    bottom: bottom.map(percent),
  }));
}

/** Marks from 0 that reach `most`, round in binary units, in no more than `steps` steps. */
export function byteLevels(most: number, steps: number): number[] {
  const unit = 1024 ** Math.floor(Math.log2(Math.max(most / steps, 1)) / 10);
  const sizes = [1, 2, 5, 10, 20, 50, 100, 256, 512].map((size) => size * unit);
  const step = sizes.find((size) => size * steps >= most) ?? 1024 * unit;
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, at) => at * step);
}
