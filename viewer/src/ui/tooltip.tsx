/** Facts about what is under the pointer, beside it and inside the window. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Position } from "../canvas/gestures.ts";
import { clamp } from "../interval.ts";

const OFFSET = 14;
const EDGE = 6;

/** `at` is measured from the corner of the parent element. */
export function Tooltip({ at, children }: { at: Position; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const tip = ref.current;
    const origin = tip?.parentElement?.getBoundingClientRect();
    if (!tip || !origin) return;
    const place = (pointer: number, size: number, room: number) => {
      const fits = pointer + OFFSET + size + EDGE <= room;
      return clamp(fits ? pointer + OFFSET : pointer - OFFSET - size, EDGE, room);
    };
    tip.style.left = `${place(origin.left + at.x, tip.offsetWidth, innerWidth)}px`;
    tip.style.top = `${place(origin.top + at.y, tip.offsetHeight, innerHeight)}px`;
  });
  return (
    <div ref={ref} class="hover-card" role="tooltip">
      {children}
    </div>
  );
}

export function Heading({ colour, children }: { colour?: string; children: ComponentChildren }) {
  return (
    <div class="hover-card-heading">
      {colour && <span class="swatch" style={{ background: colour }} />}
      <span>{children}</span>
    </div>
  );
}

/** A label and its value. One with no value is left out. */
export type Fact = readonly [string, string | false | null | undefined];

export function Facts({ facts }: { facts: readonly Fact[] }) {
  const known = facts.filter(([, value]) => value);
  if (known.length === 0) return null;
  return <dl>{known.map(([label, value]) => [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>;
}
