/** What a tab shows, and how the URL's hash spells it. */
import type { Interval } from "../interval.ts";

/** The zones to take as frames. Without a track, the one that has the most. */
export interface SeriesChoice {
  readonly name: string;
  readonly track: number | null;
}

/** A series of the memory charts. Its `text` is in the language of `--filter`. */
export interface Filter {
  readonly name: string;
  readonly text: string;
  /** An index into the palette. */
  readonly colour: number;
}

export const CHART_STYLES = ["Lines", "Stacked", "Percent"] as const;

export interface Chart {
  readonly title: string;
  readonly style: (typeof CHART_STYLES)[number];
  readonly folded: boolean;
  /** The names of the series that are switched off. */
  readonly hidden: readonly string[];
}

/** The memory page's part. An empty text stands for the default. */
interface MemoryView {
  /** The filter that the whole page is kept to. */
  only: string;
  /** Paths of zones stand in for call stacks. */
  zones: boolean;
  /** Null while they are generated, by what `generator` says. */
  filters: readonly Filter[] | null;
  generator: string;
  /** Null for the one that the page starts with. */
  charts: readonly Chart[] | null;
  table: string;
  measure: string;
  /** What tells sites apart. */
  grouping: string;
  /** The function whose callers and callees are shown. */
  subject: string | null;
  /** The path that the flame graph is zoomed to. */
  zoom: readonly string[];
}

/** Tracks are given by their `track_number`. */
export interface View extends MemoryView {
  /** Empty for the one that suits the trace. */
  page: string;
  /** Null for the marked series with the most frames. */
  series: SeriesChoice | null;
  /** What the timeline shows. Null for the selected frame or, while following, the trace's end. */
  interval: Interval | null;
  /** The frames that the strip shows. Null for all or, while following, the latest. */
  strip: Interval | null;
  frame: number | null;
  range: Interval | null;
  /** The selected tracks. None means all. */
  tracks: readonly number[];
  timer: string | null;
  search: string;
  /** The open panel. Empty for the spikes or, if there are no frames, the timers. */
  panel: string;
  /** Keys of the groups and tracks that are folded. */
  folded: readonly string[];
  pinned: readonly string[];
  /** Keys of groups and tracks, in the order that they were given. */
  order: readonly string[];
  paused: boolean;
}

/** A value's words in the hash: none for the default. Words that make no sense give the default. */
interface Spelling<T> {
  write(value: T): string[];
  read(words: string[]): T;
}

const isIndex = (word: string | undefined) => /^\d{1,15}$/.test(word ?? "");

const text: Spelling<string> = {
  write: (value) => (value ? [value] : []),
  read: ([word]) => word ?? "",
};
const name: Spelling<string | null> = {
  write: (value) => (value === null ? [] : [value]),
  read: ([word]) => word ?? null,
};
const index: Spelling<number | null> = {
  write: (value) => (value === null ? [] : [String(value)]),
  read: ([word]) => (isIndex(word) ? Number(word) : null),
};
const texts: Spelling<readonly string[]> = { write: (value) => [...value], read: (words) => words };
const indices: Spelling<readonly number[]> = {
  write: (value) => value.map(String),
  read: (words) => words.filter(isIndex).map(Number),
};
const flag: Spelling<boolean> = {
  write: (value) => (value ? ["1"] : []),
  read: ([word]) => word === "1",
};
const interval: Spelling<Interval | null> = {
  write: (value) => (value ? [value.from, value.to].map((end) => String(Math.round(end))) : []),
  read: (words) => {
    const [from = 0, to = 0] = words.map(Number);
    return words.every(isIndex) && from < to ? { from, to } : null;
  },
};
const series: Spelling<SeriesChoice | null> = {
  write: (value) => (value ? [value.name, ...index.write(value.track)] : []),
  read: ([first, ...rest]) =>
    first === undefined ? null : { name: first, track: index.read(rest) },
};

/** Each item is the number of its words, and then those. A 0 stands for an empty list. */
function listOf<T>(item: Spelling<T>): Spelling<readonly T[] | null> {
  const counted = (words: string[]) => [String(words.length), ...words];
  return {
    write: (list) =>
      list?.length === 0 ? ["0"] : (list ?? []).flatMap((each) => counted(item.write(each))),
    read: (words) => {
      const left = [...words];
      const list: T[] = [];
      for (let count; (count = index.read(left.splice(0, 1)));)
        list.push(item.read(left.splice(0, count)));
      return isIndex(words[0]) ? list : null;
    },
  };
}

const filter: Spelling<Filter> = {
  write: ({ name, text, colour }) => [name, text, String(colour)],
  read: ([name = "", text = "", ...rest]) => ({ name, text, colour: index.read(rest) ?? 0 }),
};
const chart: Spelling<Chart> = {
  write: ({ title, style, folded, hidden }) => [title, style, folded ? "1" : "0", ...hidden],
  read: ([title = "", style, folded, ...hidden]) => ({
    title,
    style: CHART_STYLES.find((known) => known === style) ?? "Stacked",
    folded: folded === "1",
    hidden,
  }),
};

const SPELLINGS: { [Key in keyof View]: Spelling<View[Key]> } = {
  page: text,
  series,
  frame: index,
  interval,
  strip: interval,
  range: interval,
  tracks: indices,
  timer: name,
  search: text,
  panel: text,
  folded: texts,
  pinned: texts,
  order: texts,
  paused: flag,
  only: text,
  zones: flag,
  filters: listOf(filter),
  generator: text,
  charts: listOf(chart),
  table: text,
  measure: text,
  grouping: text,
  subject: name,
  zoom: texts,
};
const KEYS = Object.keys(SPELLINGS) as (keyof View)[];

function wordsOf<Key extends keyof View>(view: View, key: Key): string[] {
  return SPELLINGS[key].write(view[key]);
}

function decoded(word: string): string {
  try {
    return decodeURIComponent(word);
  } catch {
    return word;
  }
}

/** Without the `#`. */
export function toHash(view: View): string {
  return KEYS.flatMap((key) => {
    const words = wordsOf(view, key);
    return words.length > 0 ? `${key}=${words.map(encodeURIComponent).join(",")}` : [];
  }).join("&");
}

export function fromHash(hash: string): View {
  const parts = hash.replace(/^#/, "").split("&");
  const entries = KEYS.map((key) => {
    const part = parts.find((p) => p.startsWith(`${key}=`))?.slice(key.length + 1);
    return [key, SPELLINGS[key].read(part?.split(",").map(decoded) ?? [])];
  });
  return Object.fromEntries(entries) as View;
}
