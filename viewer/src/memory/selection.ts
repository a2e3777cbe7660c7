/** What the page's figures are about, and the questions that its parts ask of that. */
import { useMemo } from "preact/hooks";
import type { Options } from "../api/client.ts";
import { type Answer, useQuery } from "../api/resource.ts";
import { REFRESH_MS } from "../panels/parts.tsx";
import { useScope } from "../panels/scope.tsx";
import type { Filter } from "../state/hash.ts";
import { useView } from "../state/view.ts";
import { named } from "./filter_list.ts";
import type { Generated } from "./types.ts";

/** More series than this cannot be told apart by their colours. */
const MOST_GENERATED = 8;

/** By their names on the command line. */
export const MEASURES = {
  peak: "Live at the peak",
  live: "Live at the end",
  change: "Change",
  allocated: "Allocated",
  churn: "Short-lived",
  count: "Blocks",
} as const;

export type Measure = keyof typeof MEASURES;

/** By default the peak, as a tidy program has freed everything by its end. */
export function asMeasure(word: string): Measure {
  return Object.hasOwn(MEASURES, word) ? (word as Measure) : "peak";
}

export function useMeasure(): Measure {
  return asMeasure(useView("measure"));
}

/** A change may be negative, which no tree can show. */
export function useTreeMeasure(): Measure {
  const measure = useMeasure();
  return measure === "change" ? "live" : measure;
}

/**
 * The answer for the selected range, tracks and allocations. A filter that the server refuses is a
 * slip of the user's, and so is kept out of the browser's console.
 */
export function useMemory<T>(query: string, options: Options | null, refreshMs = REFRESH_MS) {
  const selection = {
    ...useScope(),
    filter: useView("only") || null,
    zones: useView("zones"),
    soft: true,
  };
  return useQuery<T>(query, options && { ...selection, ...options }, refreshMs);
}

/** The user's filters or, until there are such, those of the sites that hold the most. */
export function useFilters(): Answer<readonly Filter[]> {
  const own = useView("filters");
  const by = useView("generator") || null;
  // The series stay the same as the range changes.
  const options = { by, measure: "peak", top: MOST_GENERATED, from: null, to: null };
  const answer = useMemory<Generated>("memory-filters", own ? null : options, 2 * REFRESH_MS);
  const generated = useMemo(() => answer.data && named(answer.data.filters), [answer.data]);
  return { ...answer, data: own ?? generated };
}
