/** Named filters: their names, their colours, and their text. */
import { hashOf } from "../colours.ts";
import type { Filter } from "../state/hash.ts";
import type { Place } from "./types.ts";

/** The two series that are no filters. No filter may have their names. */
export const REST = "The rest";
export const EVERYTHING = "Everything";

/** From the palettes of Okabe and Ito and of Tol, which colour blindness keeps apart. */
export const COLOURS = [
  { name: "Blue", value: "#1f7fc4" },
  { name: "Orange", value: "#e69f00" },
  { name: "Green", value: "#009e73" },
  { name: "Pink", value: "#d98cb8" },
  { name: "Sky", value: "#6cc3f0" },
  { name: "Red", value: "#d55e00" },
  { name: "Yellow", value: "#ddcc55" },
  { name: "Violet", value: "#7a62d0" },
  { name: "Mint", value: "#88d5b8" },
  { name: "Wine", value: "#b03f72" },
] as const;

export function colourOf({ colour }: Filter): string {
  return (COLOURS[colour] ?? COLOURS[0]).value;
}

export function isTaken(name: string, others: readonly Filter[]): boolean {
  return name === REST || name === EVERYTHING || others.some((other) => other.name === name);
}

/** A filter that has a name of its own among `others`, and a colour too while there are any left. */
export function newFilter(wanted: string, text: string, others: readonly Filter[]): Filter {
  let name = wanted;
  for (let number = 2; isTaken(name, others); number++) name = `${wanted} ${number}`;
  const choices = COLOURS.map((_, step) => (hashOf(wanted) + step) % COLOURS.length);
  const colour = choices.find((choice) => others.every((other) => other.colour !== choice));
  return { name, text, colour: colour ?? choices[0] ?? 0 };
}

/** Colours go by the order of the names, so they stay as the ranking changes. */
export function named(generated: readonly { name: string; filter: string }[]): Filter[] {
  const made: Filter[] = [];
  const byName = [...generated.entries()].sort(([, a], [, b]) => (a.name < b.name ? -1 : 1));
  for (const [rank, { name, filter }] of byName)
    made[rank] = newFilter(name, filter, Object.values(made));
  return made;
}

export function moved<T>(list: readonly T[], from: number, to: number): T[] {
  const inside = to >= 0 && to < list.length;
  return inside ? list.toSpliced(from, 1).toSpliced(to, 0, list[from] as T) : [...list];
}

export function quoted(name: string): string {
  return `"${name.replaceAll(/["\\]/g, "\\$&")}"`;
}

export function both(filter: string, clause: string): string {
  return filter.trim() ? `${filter.trim()} and ${clause}` : clause;
}

/** Takes what is allocated at a place. */
export function siteClause({ function: name, file, line }: Place): string {
  if (name === null) return `site = ${quoted(file)}`;
  return `site = ${quoted(name)}@${quoted(file)}${line === null ? "" : `:${line}`}`;
}
