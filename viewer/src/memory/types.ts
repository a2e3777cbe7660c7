/** The answers of the memory queries, as far as the page reads them. */

/** By function there is no line, and by file no function either. */
export interface Place {
  function: string | null;
  file: string;
  line: number | null;
}

/** `bytes`, `error_bytes` and `count` are by the measure that the sites are ranked by. */
export interface Site extends Place {
  bytes: number;
  error_bytes: number;
  count: number;
  allocated_bytes: number;
  live_bytes: number;
  peak_bytes: number;
}

export interface Growing extends Place {
  growth_bytes: number;
  live_bytes: number;
}

export interface Class {
  count: number;
  bytes: number;
}

export interface SizeClass extends Class {
  most_bytes: number;
}

export interface LifetimeClass extends Class {
  freed: boolean;
  most_ns: number | null;
}

export type Total = "allocated" | "churn" | "start" | "peak" | "live";

export interface Memory extends Record<`${Total}_bytes` | `${Total}_error_bytes`, number> {
  allocations: number;
  count: number;
  change_bytes: number;
  peak_ns: number;
  sampled: boolean;
  sort: string;
  sites: Site[];
  growing: Growing[];
  sizes: SizeClass[];
  lifetimes: LifetimeClass[];
  warnings: string[];
}

export interface Call extends Place {
  depth: number;
  bytes: number;
  count: number;
  self_bytes: number;
}

export interface CallTree {
  measure: string;
  bytes: number;
  count: number;
  paths: number;
  nodes: Call[];
}

export interface Curve {
  allocations: number;
  allocated_bytes: number;
  points: { bytes: number }[];
}

export interface Curves {
  times: { time_ns: number }[];
  series: (Curve & { filter: string })[];
  rest: Curve;
  all: Curve;
}

export interface Generated {
  filters: { name: string; filter: string }[];
}
