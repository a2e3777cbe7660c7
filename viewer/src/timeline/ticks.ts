/** The ruler's ticks, from hours to nanoseconds. */
import type { Interval } from "../interval.ts";
import { roundUp } from "../strip/scale.ts";

const SECOND = 1e9;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30]
  .flatMap((n) => [n * SECOND, n * MINUTE])
  .sort((a, b) => a - b);

export interface Ruler {
  /** The time that the labels are counted from, or nothing if that is the trace's start. */
  origin: string;
  step: number;
  ticks: { ns: number; label: string }[];
}

function stepFor(leastNs: number): number {
  if (leastNs <= SECOND) return roundUp(leastNs);
  return CLOCK_STEPS.find((step) => step >= leastNs) ?? roundUp(leastNs / HOUR) * HOUR;
}

const UNITS = { ns: 0, us: 3, ms: 6, s: 9 };

/** With just the decimals that tell apart times a step apart. */
function inUnit(ns: number, unit: keyof typeof UNITS, step: number): string {
  const power = UNITS[unit];
  const decimals = Math.max(0, power + 1 - String(step).length);
  return `${(ns / 10 ** power).toFixed(decimals)} ${unit}`;
}

function onClock(ns: number): string {
  const two = (value: number) => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(ns / HOUR)}:${two(ns / MINUTE)}:${two(ns / SECOND)}`;
}

/** Ticks at round times, at least `leastNs` apart. Close ones count from a round time nearby. */
export function rulerFor({ from, to }: Interval, leastNs: number): Ruler {
  const step = stepFor(leastNs);
  const grain = step < 1e2 ? 1e3 : 1e6;
  const origin = step < 1e5 ? Math.floor(from / grain) * grain : 0;
  const unit = step < 1e2 ? "ns" : step < 1e5 ? "us" : to < SECOND ? "ms" : "s";
  const label = (ns: number) => {
    if (step >= SECOND && to > 5 * MINUTE) return onClock(ns);
    return `${origin ? "+" : ""}${inUnit(ns - origin, unit, step)}`;
  };
  const ticks = [];
  for (let ns = Math.ceil(from / step) * step; ns < to; ns += step)
    ticks.push({ ns, label: label(ns) });
  return { origin: origin ? inUnit(origin, "s", grain) : "", step, ticks };
}
