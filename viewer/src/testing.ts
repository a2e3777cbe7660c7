/** What the unit tests share. */

/** Gives the same whole numbers, from 0 up to but not including `below`, for the same seed. */
export function seeded(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * below);
  };
}
