/** An answer that is kept up to date, as its question changes and as the trace grows. */
import { useLayoutEffect, useState } from "preact/hooks";
import { live, shown } from "../state/live";
import { Store, useStore } from "../state/store";
import { fetchJson, type Options, queryUrl } from "./client";

export interface Answer<T> {
  /** While `loading`, still that of the question before. */
  data: T | null;
  error: string | null;
  /** The question has no answer yet. Refreshing an answer does not count. */
  loading: boolean;
}

/** A slow query rests this many times as long as it ran, to leave the processors to the program. */
const REST = 4;

export class Resource<T> extends Store<Answer<T>> {
  private url: string | null = null;
  private request: AbortController | null = null;
  private timer: number | undefined;
  private version: number | null = null;
  private restedAt = 0;
  private readonly unwatch = shown.watch(() => this.refresh());

  /** While the trace grows, the question is asked again at most every `refreshMs`. */
  constructor(private readonly refreshMs = 1000) {
    super({ data: null, error: null, loading: false });
  }

  get question(): string | null {
    return this.url;
  }

  /** Abandons the question before, which cancels it in the server. Null asks nothing. */
  ask(url: string | null): void {
    if (url === this.url) return;
    this.abandon();
    this.url = url;
    this.version = null;
    this.set(url ? { error: null, loading: true } : { data: null, error: null, loading: false });
    this.refresh();
  }

  close(): void {
    this.abandon();
    this.unwatch();
  }

  private abandon(): void {
    this.request?.abort();
    this.request = null;
    clearTimeout(this.timer);
  }

  private refresh(): void {
    const { ready, version } = shown.now;
    if (!this.url || !ready || this.request || this.version === version) return;
    clearTimeout(this.timer);
    const rest = this.version !== null && live.now.live ? this.restedAt - performance.now() : 0;
    if (rest > 0) this.timer = window.setTimeout(() => this.refresh(), rest);
    else void this.load(this.url);
  }

  private async load(url: string): Promise<void> {
    const request = (this.request = new AbortController());
    const began = performance.now();
    this.version = shown.now.version;
    const answer = await fetchJson<T>(url, request.signal).then(
      (data) => ({ data, error: null }),
      (error: Error) => ({ data: null, error: error.message }),
    );
    if (request.signal.aborted) return;
    this.request = null;
    this.restedAt = began + Math.max(this.refreshMs, (performance.now() - began) * (1 + REST));
    // A refresh that fails, as when the server has gone, leaves what is on the screen.
    if (answer.data || this.now.loading || !this.now.data) this.set({ ...answer, loading: false });
    this.refresh();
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
