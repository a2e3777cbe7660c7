/** Intervals on an axis: of nanoseconds in the timeline, and of frames in the strip. */

export interface Interval {
  readonly from: number;
  readonly to: number;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

export function lengthOf(interval: Interval): number {
  return interval.to - interval.from;
}

export function contains(outer: Interval, inner: Interval): boolean {
  return outer.from <= inner.from && inner.to <= outer.to;
}

export function same(a: Interval | null, b: Interval | null): boolean {
  return a?.from === b?.from && a?.to === b?.to;
}

export function between(a: number, b: number): Interval {
  return { from: Math.min(a, b), to: Math.max(a, b) };
}

export function shifted(interval: Interval, by: number): Interval {
  return { from: interval.from + by, to: interval.to + by };
}

/** Longer on each side by a share of its length. */
export function padded(interval: Interval, share: number): Interval {
  const margin = lengthOf(interval) * share;
  return { from: interval.from - margin, to: interval.to + margin };
}

/** At a new length, with the point that is `anchor` (0 to 1) of the way along kept in place. */
export function resized(interval: Interval, length: number, anchor: number): Interval {
  const from = interval.from + (lengthOf(interval) - length) * anchor;
  return { from, to: from + length };
}

/** Moved into `bounds`, and shortened only if it is longer than they are. */
export function confined(interval: Interval, bounds: Interval): Interval {
  const length = Math.min(lengthOf(interval), lengthOf(bounds));
  const from = clamp(interval.from, bounds.from, bounds.to - length);
  return { from, to: from + length };
}

/** The least interval of whole numbers that holds it. */
export function whole(interval: Interval): Interval {
  return { from: Math.floor(interval.from), to: Math.ceil(interval.to) };
}

/** The first index below `count` for which `isPast` holds, as it must from some point on. */
export function firstIndex(count: number, isPast: (index: number) => boolean): number {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function firstWhere<T>(items: readonly T[], isPast: (item: T) => boolean): number {
  return firstIndex(items.length, (index) => isPast(items[index] as T));
}

/** An interval laid along a width in pixels. */
export class Axis {
  readonly interval: Interval;
  readonly width: number;
  readonly perUnit: number;

  constructor(interval: Interval, width: number) {
    this.interval = interval;
    this.width = width;
    this.perUnit = width / lengthOf(interval);
  }

  x(value: number): number {
    return (value - this.interval.from) * this.perUnit;
  }

  /** Kept just outside the edges, as a canvas loses precision far from them. */
  nearX(value: number): number {
    return clamp(this.x(value), -4, this.width + 4);
  }

  at(x: number): number {
    return this.interval.from + x / this.perUnit;
  }
}
