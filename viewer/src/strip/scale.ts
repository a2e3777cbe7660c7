/** The strip's two scales: from a duration to a height, and from a time to a place among frames. */
import type { Bar } from "../api/types.ts";
import { clamp, firstWhere } from "../interval.ts";

/** The least of 1, 2, 5, 10, 20… that is no less than a value. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((digit) => digit * power >= value) ?? 10);
}

/**
 * A duration's share of the full height. By the square root, ordinary frames keep their shape
 * beside a spike that is a hundred times as long, and no spike is cut off.
 */
export function heightShare(ns: number, topNs: number): number {
  return Math.sqrt(clamp(ns / topNs, 0, 1));
}

/** Round durations up to the top, from the greatest, whose heights are `gap` of it apart. */
export function levels(topNs: number, gap: number): number[] {
  const found: number[] = [];
  let free = 1;
  for (let ns = roundUp(topNs); ns > 1; ns = roundUp(ns / 2.6)) {
    const share = heightShare(ns, topNs);
    if (share < gap / 2) break;
    if (ns > topNs || share > free) continue;
    found.push(ns);
    free = share - gap;
  }
  return found;
}

export function barOfFrame(bars: readonly Bar[], frame: number): Bar | undefined {
  const bar = bars[firstWhere(bars, ({ first, count }) => first + count > frame)];
  return bar && bar.first <= frame ? bar : undefined;
}

/** The frame number, with a fraction, that a time falls at. */
export function frameAtTime(bars: readonly Bar[], ns: number): number {
  const bar = bars[firstWhere(bars, ({ to_ns }) => to_ns > ns)] ?? bars.at(-1);
  if (!bar) return 0;
  const share = (ns - bar.from_ns) / Math.max(bar.to_ns - bar.from_ns, 1);
  return bar.first + bar.count * clamp(share, 0, 1);
}
