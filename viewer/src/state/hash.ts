/** What a tab shows, and how the URL's hash spells it. */
import type { Interval } from "../interval.ts";

/** The zones to take as frames. Without a track, the one that has the most. */
export interface SeriesChoice {
  readonly name: string;
  readonly track: number | null;
}

/** Tracks are given by their `track_number`. */
export interface View {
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

const SPELLINGS: { [Key in keyof View]: Spelling<View[Key]> } = {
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
