/**
 * A row's spans, from the text that the `sheet` query packs them into. They stay in one array of
 * numbers, as a sheet has tens of thousands and is replaced many times a second.
 */
import type { PackedRow, Site } from "../api/types.ts";
import { firstIndex, type Interval } from "../interval.ts";

/** One span, with the keys that the `timeline` query gives it. */
export interface Span extends Site {
  start_ns: number;
  end_ns: number;
  count: number;
  busy_ns: number;
  longest_start_ns: number;
  longest_ns: number;
  unfinished: boolean;
  clipped: boolean;
  match: "yes" | "maybe" | null;
}

/** The low bits of a span's head, above which is the index of its site. */
const SEVERAL = 1;
const UNFINISHED = 2;
const CLIPPED = 4;
const MATCHES = 8;
const MAY_MATCH = 16;
const FLAG_BITS = 5;

/** The places of a span's numbers. */
const HEAD = 0;
const START = 1;
const END = 2;
const COUNT = 3;
const BUSY = 4;
const LONGEST_START = 5;
const LONGEST = 6;
const STRIDE = 7;

/** Reads signed varints. They may be wider than the 32 bits that shifts work on. */
class Numbers {
  private readonly bytes: string;
  private at = 0;

  constructor(base64: string) {
    this.bytes = atob(base64);
  }

  next(): number {
    let byte = this.bytes.charCodeAt(this.at++);
    const negative = byte & 1;
    let size = (byte & 0x7f) >> 1;
    for (let weight = 64; byte >= 0x80; weight *= 128) {
      byte = this.bytes.charCodeAt(this.at++);
      size += (byte & 0x7f) * weight;
    }
    return negative ? -size - 1 : size;
  }
}

function unpack({ count, spans }: PackedRow): Float64Array {
  const numbers = new Numbers(spans);
  const all = new Float64Array(count * STRIDE);
  for (let at = 0, end = 0; at < all.length; at += STRIDE) {
    const head = (all[at + HEAD] = numbers.next());
    const start = (all[at + START] = end + numbers.next());
    end = all[at + END] = start + numbers.next();
    const several = head & SEVERAL;
    all[at + COUNT] = several ? numbers.next() : 1;
    all[at + BUSY] = several ? numbers.next() : end - start;
    all[at + LONGEST_START] = several ? start + numbers.next() : start;
    all[at + LONGEST] = several ? numbers.next() : end - start;
  }
  return all;
}

export class Row {
  readonly track_number: number;
  readonly lane: number;
  readonly depth: number;
  /** Shared by the rows of a sheet. */
  readonly sites: readonly Site[];
  private readonly packed: PackedRow;
  private numbers: Float64Array = new Float64Array();

  constructor(packed: PackedRow, sites: readonly Site[]) {
    ({ track_number: this.track_number, lane: this.lane, depth: this.depth } = packed);
    this.packed = packed;
    this.sites = sites;
  }

  /** The indices of the spans that touch an interval, for the methods below. */
  indicesIn({ from, to }: Interval): Interval {
    // Not before, as many rows are never scrolled into sight.
    if (this.numbers.length === 0) this.numbers = unpack(this.packed);
    return {
      from: firstIndex(this.packed.count, (index) => this.end(index) >= from),
      to: firstIndex(this.packed.count, (index) => this.start(index) > to),
    };
  }

  spansIn(interval: Interval): Span[] {
    const { from, to } = this.indicesIn(interval);
    return Array.from({ length: to - from }, (_, offset) => this.span(from + offset));
  }

  start(index: number): number {
    return this.number(index, START);
  }

  end(index: number): number {
    return this.number(index, END);
  }

  count(index: number): number {
    return this.number(index, COUNT);
  }

  busy(index: number): number {
    return this.number(index, BUSY);
  }

  siteIndex(index: number): number {
    return this.number(index, HEAD) >> FLAG_BITS;
  }

  site(index: number): Site {
    return this.sites[this.siteIndex(index)] as Site;
  }

  match(index: number): Span["match"] {
    const head = this.number(index, HEAD);
    return head & MATCHES ? "yes" : head & MAY_MATCH ? "maybe" : null;
  }

  span(index: number): Span {
    const head = this.number(index, HEAD);
    return {
      ...this.site(index),
      start_ns: this.start(index),
      end_ns: this.end(index),
      count: this.count(index),
      busy_ns: this.busy(index),
      longest_start_ns: this.number(index, LONGEST_START),
      longest_ns: this.number(index, LONGEST),
      unfinished: (head & UNFINISHED) !== 0,
      clipped: (head & CLIPPED) !== 0,
      match: this.match(index),
    };
  }

  private number(index: number, place: number): number {
    return this.numbers[index * STRIDE + place] as number;
  }
}
