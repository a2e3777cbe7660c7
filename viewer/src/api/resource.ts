/** An answer that is kept up to date, as its question changes and as the trace grows. */
import { useLayoutEffect, useState } from "preact/hooks";
import { isFollowing, isGone, shown } from "../state/live.ts";
import { Store, useStore } from "../state/store.ts";
import { fetchText, type Options, queryUrl } from "./client.ts";

export interface Answer<T> {
  /** While `loading`, still that of the question before. */
  data: T | null;
  error: string | null;
  /** The question has no answer yet. Refreshing an answer does not count. */
  loading: boolean;
}

/**
 * How many times as long as it ran a query rests, to leave the processors to the program. One that
 * is refreshed many times a second rests less, or a single hiccup would stall the picture.
 */
function restFactor(refreshMs: number): number {
  return Math.min(refreshMs / 100, 9);
}

/** A question that has not changed for this long is no longer part of a drag. */
const STILL_MS = 50;

/** To parse more characters than this would make a drag stutter. */
const HEAVY = 600_000;

export class Resource<T> extends Store<Answer<T>> {
  private readonly refreshMs: number;
  private url: string | null = null;
  private topic: string | null = null;
  private dataUrl: string | null = null;
  private request: AbortController | null = null;
  private timer: number | undefined;
  /** What the latest request was for. */
  private sent: { url: string; version: number } | null = null;
  private restedAt = 0;
  private movedAt = -Infinity;
  private heavy = false;
  private readonly unwatch = shown.watch(() => this.refresh());

  /** While the trace grows, the question is asked again at most every `refreshMs`. */
  constructor(refreshMs = 1000) {
    super({ data: null, error: null, loading: false });
    this.refreshMs = refreshMs;
  }

  get question(): string | null {
    return this.url;
  }

  /** The options of the question that `data` answers. */
  get answered(): URLSearchParams {
    return new URLSearchParams(this.dataUrl?.split("?")[1]);
  }

  /**
   * Abandons the question before, which cancels it in the server. Null asks nothing. A question on
   * the same `topic` as the one before only refreshes its answer.
   */
  ask(url: string | null, topic = url): void {
    if (url === this.url) return;
    this.url = url;
    if (topic === this.topic) return this.refresh();
    this.topic = topic;
    this.restart();
    this.set(url ? { error: null, loading: true } : { data: null, error: null, loading: false });
  }

  /**
   * For a question that changes many times a second. A request is left to finish while the changes
   * go on, so that answers keep coming, and is abandoned once they stop.
   */
  chase(url: string): void {
    if (url === this.url || isGone()) return;
    this.url = this.topic = url;
    const moving = performance.now() - this.movedAt < STILL_MS;
    this.movedAt = performance.now();
    if (isFollowing()) {
      this.refresh();
    } else if (this.request || (moving && this.heavy)) {
      this.restartWhenStill();
    } else {
      this.restart();
    }
    this.set({ error: null, loading: true });
  }

  close(): void {
    this.ask(null);
    this.unwatch();
  }

  private restart(): void {
    this.request?.abort();
    this.request = null;
    this.sent = null;
    this.restedAt = 0;
    this.refresh();
  }

  private restartWhenStill(): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.restart(), STILL_MS);
  }

  private refresh(): void {
    const { ready, version } = shown.now;
    if (this.request) return;
    clearTimeout(this.timer);
    if (!this.url || !ready || (this.sent?.url === this.url && this.sent.version === version))
      return;
    const rest = isFollowing() ? this.restedAt - performance.now() : 0;
    if (rest > 0) this.timer = window.setTimeout(() => this.refresh(), rest);
    else void this.load(this.url, version);
  }

  private async load(url: string, version: number): Promise<void> {
    const request = (this.request = new AbortController());
    const { topic } = this;
    const began = performance.now();
    this.sent = { url, version };
    const answer = await this.fetch(url, request.signal);
    if (request.signal.aborted) return;
    this.request = null;
    const ran = performance.now() - began;
    this.restedAt = began + Math.max(this.refreshMs, ran * (1 + restFactor(this.refreshMs)));

    // A refresh that fails, as when the server has gone, leaves what is on the screen.
    const keeps = answer.error && this.now.data && (url === this.dataUrl || !this.now.loading);
    if (!keeps) this.dataUrl = url;
    this.set({ ...(keeps ? {} : answer), loading: topic !== this.topic });
    if (this.heavy && topic !== this.topic && !isFollowing()) this.restartWhenStill();
    else this.refresh();
  }

  private async fetch(url: string, signal: AbortSignal): Promise<Omit<Answer<T>, "loading">> {
    try {
      if (isGone()) throw new Error("The server is gone");
      const text = await fetchText(url, signal);
      this.heavy = text.length > HEAVY;
      // A question that is asked with `soft` has its error in place of the answer.
      const body = JSON.parse(text) as T & { error?: string };
      return body.error ? { data: null, error: body.error } : { data: body, error: null };
    } catch (error) {
      return { data: null, error: (error as Error).message };
    }
  }
}

export function useAnswer<T>(resource: Resource<T>): Answer<T> {
  return useStore(resource, (answer) => answer);
}

/** The answer to a query, for as long as the component lives. Null options ask nothing. */
export function useQuery<T>(query: string, options: Options | null, refreshMs?: number): Answer<T> {
  const [resource] = useState(() => new Resource<T>(refreshMs));
  const url = options && queryUrl(query, options);
  useLayoutEffect(() => resource.ask(url), [resource, url]);
  useLayoutEffect(() => () => resource.close(), [resource]);
  const answer = useAnswer(resource);
  if (url === resource.question) return answer;
  return { data: url ? answer.data : null, error: null, loading: url !== null };
}
