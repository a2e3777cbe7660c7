/** The panels' place at the foot of the page, with a handle that changes its height. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { clamp } from "../interval.ts";

const FIRST_SHARE = Math.min(0.36, 420 / innerHeight);
const KEY_STEPS: Record<string, number> = { ArrowUp: 0.04, ArrowDown: -0.04 };

export function Dock({ children }: { children: ComponentChildren }) {
  const [share, setShare] = useState(Number(localStorage.getItem("dock")) || FIRST_SHARE);
  const resize = (to: number) => {
    const kept = clamp(to, 0.05, 0.75);
    localStorage.setItem("dock", String(kept));
    setShare(kept);
  };
  return (
    <section class="dock" aria-label="Panels" style={{ height: `${share * 100}%` }}>
      <div
        class="dock-handle"
        role="separator"
        aria-label="Height of the panels"
        aria-valuenow={Math.round(share * 100)}
        tabIndex={0}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) => {
          if (event.currentTarget.hasPointerCapture(event.pointerId))
            resize(1 - event.clientY / innerHeight);
        }}
        onDblClick={() => resize(FIRST_SHARE)}
        onKeyDown={(event) => resize(share + (KEY_STEPS[event.key] ?? 0))}
      />
      {children}
    </section>
  );
}
