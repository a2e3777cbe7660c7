/** Requests to the server. A query takes the options of the command of the same name. */
import { type Interval, whole } from "../interval.ts";

type Argument = string | number | boolean | null | undefined;

/** An array repeats an option. Null, undefined and false leave it out. */
export type Options = Record<string, Argument | readonly Argument[]>;

export function queryUrl(query: string, options: Options = {}): string {
  const pairs = Object.entries(options).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => value != null && value !== false)
      .map((value) => `${name}=${encodeURIComponent(value === true ? 1 : String(value))}`),
  );
  return `api/${query}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`;
}

export function timeOption(ns: number): string {
  return `${Math.max(0, Math.round(ns))}ns`;
}

/** `from` and `to`, or neither for the whole trace. */
export function intervalOptions(interval: Interval | null): Options {
  if (!interval) return {};
  const { from, to } = whole(interval);
  return { from: timeOption(from), to: timeOption(Math.max(to, from + 1, 1)) };
}

/** The body of the answer. Fails with the server's own words. */
async function request(url: string, init: RequestInit): Promise<string> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("The server does not answer");
  });
  if (response.ok) return response.text();
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(body.error ?? `The server answered with status ${response.status}`);
}

export function fetchText(url: string, signal?: AbortSignal): Promise<string> {
  return request(url, { signal });
}

export async function post<T>(route: string, options: Options): Promise<T> {
  return JSON.parse(await request(queryUrl(route, options), { method: "POST" })) as T;
}

export async function fetchJson<T>(url: string, signal?: AbortSignal): Promise<T> {
  return JSON.parse(await fetchText(url, signal)) as T;
}
