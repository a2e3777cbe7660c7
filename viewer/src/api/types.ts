/** The server's answers, as far as the page reads them. Times are nanoseconds. */

export type Value = string | number | boolean | null;

export interface Track {
  name: string;
  kind: "thread" | "fiber" | "gpu" | "async" | "memory";
  id: string;
  track_number: number;
  process: string;
  process_name: string | null;
  zones: number;
  frames: number;
}

export interface Info {
  zones: number;
  frames: number;
  memory_events: number | null;
  duration_ns: number;
  complete: boolean;
  lost_events: number;
  tracks: Track[];
  heaps: { name: string }[];
  counters: { name: string }[];
  warnings: string[];
}

export interface Series {
  name: string;
  track: string;
  track_id: string;
  track_number: number;
  frames: number;
}

/** Frames side by side. From `frame` on, the keys are those of the longest. */
export interface Bar {
  first: number;
  count: number;
  from_ns: number;
  to_ns: number;
  mean_ns: number;
  over_budget: number;
  frame: number;
  start_ns: number;
  duration_ns: number;
  budget_ns: number | null;
  open: boolean;
}

/** A zone that looks like a frame, in a trace that marks none. */
export interface Suggestion {
  name: string;
  track: string;
  track_number: number;
  period_ns: number;
}

export interface Strip {
  series: Series;
  other_series: Series[];
  frames: number;
  frames_per_bar: number;
  suggestions: Suggestion[];
  bars: Bar[];
}

export interface Cluster {
  path: string[];
  kind: string;
  count: number;
  lost_ns: number;
  period_ns: number | null;
  period_frames: number | null;
  worst_frame: number;
  file: string | null;
  line: number | null;
  track: string;
}

export interface Cause {
  path: string[];
  kind: string;
  excess_ns: number;
  calls: number;
  typical_calls: number;
  incl_ns: number;
  typical_incl_ns: number;
  file: string | null;
  line: number | null;
  track: string;
  track_number: number;
  from_ns: number | null;
  to_ns: number | null;
  waited_in: string[] | null;
}

export interface Oddity {
  kind: "counter" | "metadata" | "message" | "bookmark";
  name: string | null;
  value: Value;
  typical: Value;
  zone: string | null;
  track: string | null;
  time_ns: number;
}

/** A heap from which a spike allocated far more than the frames around it. */
export interface Surge {
  heap: string;
  bytes: number;
  typical_bytes: number;
  allocations: number;
  typical_allocations: number;
  zone: string | null;
  zone_bytes: number;
  track: string;
  time_ns: number;
}

/** What a zone, a timer or a call path allocated. Only a trace with allocations has these. */
export interface Allocated {
  incl_bytes?: number;
  incl_allocations?: number;
  excl_bytes?: number;
  excl_allocations?: number;
  heaps?: {
    heap: string;
    heap_incl_bytes: number;
    heap_incl_allocations: number;
    heap_excl_bytes: number;
  }[];
}

export interface Spike {
  frame: number;
  start_ns: number;
  wall_time: string | null;
  duration_ns: number;
  open: boolean;
  typical_ns: number;
  late_ns: number;
  lost_ns: number;
  unexplained_ns: number;
  cluster: number | null;
  padding: string[] | null;
  padding_change_ns: number | null;
  causes: Cause[];
  unusual: Oddity[];
  allocated?: Surge[];
}

export interface ComparedNode {
  path: string[];
  excess_ns: number;
  incl_ns: number;
  excl_ns: number;
  count: number;
  typical_incl_ns: number;
  typical_excl_ns: number;
  typical_count: number;
  file: string | null;
  line: number | null;
}

export interface Spikes {
  series: Series;
  frames: number;
  lost_ns: number;
  merely_over_budget: number;
  clusters: Cluster[];
  spikes: Spike[];
  nodes: ComparedNode[];
  warnings: string[];
}

export interface Site {
  name: string;
  kind: "zone" | "frame" | "profiler" | "switch";
}

export interface PackedRow {
  track_number: number;
  lane: number;
  depth: number;
  count: number;
  spans: string;
}

export interface Gap {
  from_ns: number;
  to_ns: number;
  track_number: number | null;
  reason: string;
}

/** Of the `sheet` query. */
export interface Timeline {
  from_ns: number;
  to_ns: number;
  cell_ns: number;
  depths: number;
  sites: Site[];
  rows: PackedRow[];
  gaps: Gap[];
}

export interface Point {
  start_ns: number;
  end_ns: number;
  min: number | null;
  max: number | null;
  last: number | null;
  count: number;
}

export interface Counter {
  name: string;
  before: number | null;
  points: Point[];
}

export interface Message {
  time_ns: number;
  track_number: number;
  kind: string;
  text: string;
  count: number;
}

export interface Marks {
  counters: Counter[];
  messages: Message[];
}

export interface Step {
  time_ns: number;
  track_number: number;
  lane: number;
  depth: number | null;
}

export interface Flow {
  name: string;
  id: string;
  latency_ns: number | null;
  steps: Step[];
}

export interface Zone extends Allocated {
  name: string;
  path: string[];
  start_ns: number;
  incl_ns: number;
  excl_ns: number;
  unfinished: boolean;
  file: string | null;
  line: number | null;
  metadata: { key: string; value: Value }[];
  flows: Flow[];
  allocated_more?: boolean;
}

export interface Instance {
  name: string;
  start_ns: number;
  incl_ns: number;
  track_number: number;
}

export interface Found {
  zones: number;
  instances: Instance[];
}

/** What `api/events` says of the trace. */
export interface Progress {
  version: number;
  name: string;
  duration_ns: number;
  live: boolean;
  ended: string | null;
  tunable: boolean;
}
