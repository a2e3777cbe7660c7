/** The server's call trees, which are lists of paths with each parent just before its subtree. */

export interface PathNode {
  readonly path: readonly string[];
}

/** Names may hold any character, so no separator would do. */
export function pathKey(path: readonly string[]): string {
  return JSON.stringify(path);
}

export function nameOf(path: readonly string[]): string {
  return path.at(-1) ?? "";
}

export function parentsAmong<Node extends PathNode>(nodes: readonly Node[]): Set<Node> {
  return new Set(nodes.filter((node, i) => (nodes[i + 1]?.path.length ?? 0) > node.path.length));
}

/** The nodes that lie under no folded one. */
export function unfolded<Node extends PathNode>(
  nodes: readonly Node[],
  isFolded: (node: Node) => boolean,
): Node[] {
  let foldedAt = Infinity;
  return nodes.filter((node) => {
    if (node.path.length > foldedAt) return false;
    foldedAt = isFolded(node) ? node.path.length : Infinity;
    return true;
  });
}

export interface Box<Node> {
  readonly node: Node;
  readonly level: number;
  /** As shares of the whole width. */
  readonly left: number;
  readonly width: number;
}

/**
 * Lays out a flame graph in which the node at `focus`, and so each of its ancestors, fills the
 * width. With an empty focus, `total` does.
 */
export function flameBoxes<Node extends PathNode>(
  nodes: readonly Node[],
  weight: (node: Node) => number,
  total: number,
  focus: readonly string[],
): Box<Node>[] {
  const boxes: Box<Node>[] = [];
  const nextLeft = [0];
  let whole = total;
  for (const node of nodes) {
    const level = node.path.length - 1;
    if (!focus.every((name, i) => i > level || name === node.path[i])) continue;
    if (level < focus.length) whole = weight(node);
    const left = nextLeft[level] ?? 0;
    const width = level < focus.length ? 1 : whole && weight(node) / whole;
    boxes.push({ node, level, left, width });
    nextLeft[level] = left + width;
    nextLeft[level + 1] = left;
  }
  return boxes;
}
