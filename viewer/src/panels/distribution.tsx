/** Percentiles over a histogram. */
import { showCountOf, showDuration, showLevel } from "../format.ts";
import { Facts } from "./parts.tsx";
import type { Bucket, Summary } from "./types.ts";
import "./charts.css";

const MOST_LABELS = 5;

const PERCENTILES = [
  ["min", "min_ns"],
  ["median", "p50_ns"],
  ["mean", "mean_ns"],
  ["90%", "p90_ns"],
  ["95%", "p95_ns"],
  ["99%", "p99_ns"],
  ["99.9%", "p999_ns"],
  ["max", "max_ns"],
] as const;

interface Props {
  summary: Summary;
  histogram: readonly Bucket[];
  /** What is counted. */
  noun: string;
}

export function Distribution({ summary, histogram, noun }: Props) {
  const most = Math.max(...histogram.map((bucket) => bucket.count));
  const labelEvery = Math.ceil(histogram.length / MOST_LABELS);
  const facts = PERCENTILES.map(([name, key]) => {
    const ns = summary[key];
    return [name, ns === null ? null : showDuration(ns)] as const;
  });
  return (
    <div class="distribution">
      <Facts facts={facts} />
      <ol class="histogram" aria-label="Histogram">
        {histogram.map(({ from_ns, to_ns, count }, index) => (
          <li
            title={`${showCountOf(count, noun)} from ${showDuration(from_ns)} to ${showDuration(to_ns)}`}
          >
            {count > 0 && <div style={{ height: `${(100 * count) / most}%` }} />}
            {index % labelEvery === 0 && <span>{showLevel(from_ns)}</span>}
          </li>
        ))}
      </ol>
    </div>
  );
}
