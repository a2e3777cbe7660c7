/** The ruler's ticks, from hours to nanoseconds. */
import type { Interval } from "../interval";
import { roundUp } from "../strip/scale";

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

/** With just the decimals that tell apart times a step apart. */
function inSeconds(ns: number, step: number): string {
  const decimals = Math.max(0, 10 - String(step).length);
  const fraction = String(ns % SECOND)
    .padStart(9, "0")
    .slice(0, decimals);
  return `${Math.floor(ns / SECOND)}${fraction && "."}${fraction} s`;
}

function onClock(ns: number): string {
  const two = (value: number) => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(ns / HOUR)}:${two(ns / MINUTE)}:${two(ns / SECOND)}`;
}

/** Ticks at round times, at least `leastNs` apart. */
export function rulerFor({ from, to }: Interval, leastNs: number): Ruler {
  const step = stepFor(leastNs);
  const [unit, unitName] = step < 1e3 ? [1, "ns"] : [1e3, "us"];
  const origin = step < 1e6 ? Math.floor(from / (unit * 1000)) * unit * 1000 : 0;
  const label = (ns: number) => {
    if (step < 1e6) return `${origin ? "+" : ""}${(ns - origin) / unit} ${unitName}`;
    return step >= SECOND && to > 5 * MINUTE ? onClock(ns) : inSeconds(ns, step);
  };
  const ticks = [];
  for (let ns = Math.ceil(from / step) * step; ns < to; ns += step)
    ticks.push({ ns, label: label(ns) });
  return { origin: origin ? inSeconds(origin, unit * 1000) : "", step, ticks };
}
