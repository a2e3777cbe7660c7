/** The answers that only the panels read. Times are nanoseconds. */
import type { Allocated, Info, Value } from "../api/types.ts";

export interface Site {
  file: string | null;
  line: number | null;
}

export const FIGURES = ["total", "min", "max", "mean", "median"] as const;

export type Timer = Site &
  Allocated & { name: string; count: number; open: number } & {
    [Key in `${"incl" | "excl"}_${(typeof FIGURES)[number]}_ns`]: number;
  };

export interface Stats {
  zones: number;
  timers: Timer[];
  warnings: string[];
}

export interface TreeNode extends Site, Allocated {
  path: string[];
  count: number;
  incl_ns: number;
  excl_ns: number;
}

export interface Tree {
  total_ns: number;
  paths: number;
  nodes: TreeNode[];
  warnings: string[];
}

export type Summary = { count: number } & {
  [Key in `${"min" | "mean" | "p50" | "p90" | "p95" | "p99" | "p999" | "max"}_ns`]: number | null;
};

export interface Bucket {
  from_ns: number;
  to_ns: number;
  count: number;
}

export interface Frames {
  summary: Summary;
  histogram: Bucket[];
  frames: { frame: number; start_ns: number; duration_ns: number }[];
}

export interface Instance extends Site {
  name: string;
  start_ns: number;
  incl_ns: number;
  excl_ns: number;
  frame: number | null;
  track: string;
  track_number: number;
  metadata: { key: string; value: Value }[];
}

export interface FrameTotal {
  frame: number;
  start_ns: number;
  calls: number;
  total_ns: number;
  max_ns: number;
  frame_ns: number;
  open: boolean;
}

export interface Found {
  zones: number;
  summary: Summary;
  histogram: Bucket[];
  instances: Instance[];
  frames: FrameTotal[];
  warnings: string[];
}

export interface Note {
  time_ns: number;
  wall_time: string | null;
  frame: number | null;
  track: string;
  track_id: string;
  track_number: number;
  zone: string | null;
  bookmark: boolean;
  text: string;
}

export interface Notes {
  count: number;
  messages: Note[];
  warnings: string[];
}

export interface WholeInfo extends Info {
  anomalies: number;
  not_imported: number;
  profiler_wait_ns: number | null;
  signal: number | null;
  started: string | null;
  host: string | null;
  source: string | null;
  size_bytes: number | null;
  labels: { key: string; value: string }[];
  processes: { id: string; executable: string | null; build_id: string | null }[];
  open_zones: (Site & { name: string; track: string; start_ns: number; duration_ns: number })[];
  gaps: { track: string | null; from_ns: number; to_ns: number; events: number; reason: string }[];
  anomaly_sites: (Site & { what: string; count: number; name: string | null })[];
}
