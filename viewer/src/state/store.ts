/** A value that can be watched, by components and by code that draws. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Watchable {
  watch(watcher: () => void): () => void;
}

export class Store<T extends object> {
  private readonly watchers = new Set<() => void>();
  private current: T;

  constructor(first: T) {
    this.current = first;
  }

  get now(): Readonly<T> {
    return this.current;
  }

  set(change: Partial<T>): void {
    const keys = Object.keys(change) as (keyof T)[];
    if (keys.every((key) => Object.is(change[key], this.current[key]))) return;
    this.current = { ...this.current, ...change };
    for (const watcher of [...this.watchers]) watcher();
  }

  /** Returns the function that stops watching. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }
}

/** Calls `watcher` when any of the stores changes. Returns the function that stops it. */
export function watchAll(stores: readonly Watchable[], watcher: () => void): () => void {
  const stops = stores.map((store) => store.watch(watcher));
  return () => stops.forEach((stop) => stop());
}

/** Tells of a store's changes only when a part of its value is another. */
export function partOf<T extends object>(store: Store<T>, pick: (value: T) => unknown): Watchable {
  return {
    watch(watcher) {
      let last = pick(store.now);
      return store.watch(() => {
        const before = last;
        last = pick(store.now);
        if (!Object.is(before, last)) watcher();
      });
    },
  };
}

/** A part of a store's value. The component renders again only when that part is another. */
export function useStore<T extends object, Part>(store: Store<T>, pick: (value: T) => Part): Part {
  const [, render] = useState({});
  const part = pick(store.now);
  const shown = useRef({ pick, part });
  shown.current = { pick, part };
  useLayoutEffect(() => {
    const check = () => {
      if (!Object.is(shown.current.pick(store.now), shown.current.part)) render({});
    };
    check();
    return store.watch(check);
  }, [store]);
  return part;
}
