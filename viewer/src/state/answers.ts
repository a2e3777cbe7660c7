/** The answers that several parts of the page share. Components read them with `useAnswer`. */
import { type Options, queryUrl, timeOption } from "../api/client.ts";
import { Resource, useAnswer } from "../api/resource.ts";
import type { Bar, Info, Spike, Spikes, Strip } from "../api/types.ts";
import type { Interval } from "../interval.ts";
import { isFollowing, shown } from "./live.ts";
import { watchAll } from "./store.ts";
import { useView, view } from "./view.ts";

/** While following, spikes are sought this far back, or time and memory would grow without end. */
const RECENT = { ns: 60e9, stepNs: 5e9 };

export const info = new Resource<Info>(500);

/** Of the chosen series. Neither loading nor there if the trace has no frames. */
export const spikes = new Resource<Spikes>(1000);

/** The whole series as one bar: how many frames it has, and which is the longest. */
export const overall = new Resource<Strip>(500);

/** The selected frame as one bar. */
export const selected = new Resource<Strip>(1000);

/** Its `suggestions`, if the trace marks no frames. */
export const unmarked = new Resource<Strip>(2000);

/** The options of the series, or null while there is none to ask about. */
export function currentSeries(): Options | null {
  const { series } = view.now;
  const { data } = info.now;
  if (!data || (!series && data.frames === 0)) return null;
  const track = data.tracks.find(({ track_number }) => track_number === series?.track);
  return { frame: series?.name, thread: track?.id, gpu: track?.kind === "gpu" };
}

export function useSeries(): Options | null {
  useView("series");
  useAnswer(info);
  return currentSeries();
}

function frameUrl(series: Options, frame: number): string {
  return queryUrl("strip", { ...series, first: frame, count: 1 });
}

export function extentOf(frame: { start_ns: number; duration_ns: number }): Interval {
  return { from: frame.start_ns, to: frame.start_ns + frame.duration_ns };
}

/** What a resource has, unless that is left from another question. */
export function settled<T>(resource: Resource<T>): T | null {
  return resource.now.loading ? null : resource.now.data;
}

/** Where `spikes` starts, if it leaves out the earlier part of a running program. */
export function spikesFrom(): string | null {
  return spikes.answered.get("from");
}

function recently(): Options {
  const ns = Math.floor((shown.now.duration_ns - RECENT.ns) / RECENT.stepNs) * RECENT.stepNs;
  return isFollowing() && ns > 0 ? { from: timeOption(ns) } : {};
}

export function spikeAt(frame: number): Spike | undefined {
  return settled(spikes)?.spikes.find((spike) => spike.frame === frame);
}

/** The worst spike. The longest frame stands in while the spikes are sought, or if there are none. */
export function worstFrame(): number | null {
  return settled(spikes)?.spikes[0]?.frame ?? settled(overall)?.bars[0]?.frame ?? null;
}

/** The selected frame, once the server has said where it is. */
export function useSelectedFrame(): Bar | null {
  const { data, loading } = useAnswer(selected);
  return (loading ? null : data?.bars[0]) ?? null;
}

export function keepAnswers(): void {
  const ask = () => {
    const series = currentSeries();
    const { frame } = view.now;
    overall.ask(series && queryUrl("strip", { ...series, width: 1 }));
    unmarked.ask(info.now.data?.frames === 0 ? queryUrl("strip", { width: 1 }) : null);
    const all = series && queryUrl("spikes", series);
    spikes.ask(series && queryUrl("spikes", { ...series, ...recently() }), all);
    selected.ask(series && frame !== null ? frameUrl(series, frame) : null);
  };
  info.ask(queryUrl("info"));
  watchAll([info, view, shown], ask);
}
