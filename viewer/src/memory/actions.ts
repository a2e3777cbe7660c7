/** What the user can do to the filters and charts. Each is a step that Back undoes. */
import type { Chart, Filter } from "../state/hash.ts";
import { navigate, useView, view } from "../state/view.ts";
import { both, EVERYTHING, quoted } from "./filter_list.ts";

const FIRST_CHART: Chart = {
  title: "Live bytes",
  style: "Stacked",
  folded: false,
  hidden: [EVERYTHING],
};

export function useCharts(): readonly Chart[] {
  return useView("charts") ?? [FIRST_CHART];
}

export function setCharts(charts: readonly Chart[]): void {
  navigate({ charts });
}

export function addChart(charts: readonly Chart[]): void {
  setCharts([...charts, { ...FIRST_CHART, title: `Chart ${charts.length + 1}`, style: "Lines" }]);
}

export function setFilters(filters: readonly Filter[]): void {
  navigate({ filters });
}

/** Null removes the filter. One that is renamed stays switched off where it was. */
export function replaceFilter(filters: readonly Filter[], old: Filter, by: Filter | null): void {
  const renamed = (name: string) => (name === old.name ? (by?.name ?? []) : name);
  navigate({
    filters: filters.flatMap((filter) => (filter.name === old.name ? (by ?? []) : filter)),
    charts: view.now.charts?.map((c) => ({ ...c, hidden: c.hidden.flatMap(renamed) })) ?? null,
  });
}

/** Drops the user's filters. Empty leaves the grouping to the server. */
export function generateFilters(by: string): void {
  navigate({ filters: null, generator: by });
}

/** Keeps the whole page to what a filter takes. */
export function showOnly(only: string): void {
  navigate({ only });
}

export function narrowTo(clause: string): void {
  showOnly(both(view.now.only, clause));
}

/** What the function allocates is then its callers'. */
export function hideFunction(name: string): void {
  narrowTo(`hide = ${quoted(name)}`);
}

export function openCallers(subject: string): void {
  navigate({ subject, table: "calls" });
}
