/** What stands in for content that is loading, empty or failed. */
import type { ComponentChildren } from "preact";

export function Loading({ children = "Loading…" }: { children?: ComponentChildren }) {
  return (
    <div class="notice" role="status" aria-busy="true">
      {children}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return (
    <div class="notice" role="status">
      {children}
    </div>
  );
}

export function Failure({ error }: { error: string }) {
  return (
    <div class="notice" role="alert">
      {error.charAt(0).toUpperCase() + error.slice(1)}
    </div>
  );
}
