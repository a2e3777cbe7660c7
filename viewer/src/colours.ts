/** Colours of names and of clusters. Neither is ever the only way to tell two things apart. */

/**
 * Fills for zones, the same in both themes. They run from blue to yellow and vary in lightness,
 * which all common kinds of colour blindness keep.
 */
const FILLS = [
  "#7fb0e0",
  "#eeb06a",
  "#6fc2b0",
  "#d9a0c6",
  "#a9a4e0",
  "#a5d8f0",
  "#e8937a",
  "#e2d37a",
  "#b4cf86",
  "#f3c9b4",
  "#69b4cc",
  "#cbb48c",
  "#cdc4f0",
  "#a6dfc6",
  "#f0bcd0",
  "#8fbf9a",
  "#f2dfa6",
  "#c4a0dc",
  "#e0c070",
  "#b8c8dc",
  "#84d4dc",
  "#e09aa4",
  "#d4e4a4",
] as const;

/** Text that is readable on every `nameColour`. */
export const INK = "#12161c";

/** Okabe and Ito's palette, for the clusters that lost the most time. */
const CLUSTERS = ["#d55e00", "#1a85c8", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"] as const;
const OTHER_CLUSTERS = "#8f6fc4";

export function hashOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return hash >>> 8;
}

/** Depends on the name alone, so it is the same in every panel and trace. */
export function nameColour(name: string): string {
  return FILLS[hashOf(name) % FILLS.length] ?? FILLS[0];
}

/** By the index into `clusters`. */
export function clusterColour(cluster: number): string {
  return CLUSTERS[cluster] ?? OTHER_CLUSTERS;
}
