/** Wheel, drag and touchpad on a horizontal axis, as in Perfetto. */

export interface Position {
  readonly x: number;
  readonly y: number;
}

export interface Gestures {
  /** By a share of the width. */
  pan(share: number): void;
  /** Out by a factor, about a share of the width. */
  zoom(factor: number, anchor: number): void;
  /** Without it, the plain wheel zooms. With it, the browser scrolls. */
  scroll?(pixels: number): void;
  drag(start: Position, now: Position): void;
  /** Ends a drag, which counts only if it was `completed`. */
  drop(completed: boolean): void;
  click(at: Position): void;
  doubleClick(at: Position): void;
  hover(at: Position | null): void;
}

/** A press that moves less than this is a click. */
const SLOP = 4;
const LINE_PIXELS = 16;
const ZOOM_RATE = 0.05;

function onWheel(event: WheelEvent, element: HTMLElement, gestures: Gestures): void {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  if (Math.abs(dx) > Math.abs(dy)) {
    gestures.pan(dx / element.clientWidth);
  } else if (event.shiftKey) {
    gestures.pan(dy / element.clientWidth);
  } else if (event.ctrlKey || event.metaKey || !gestures.scroll) {
    // A pinch comes as many small turns with Ctrl, and a wheel as a few large ones.
    const factor = (1 + Math.abs(dy)) ** (Math.sign(dy) * ZOOM_RATE);
    gestures.zoom(factor, event.offsetX / element.clientWidth);
  } else {
    return;
  }
  event.preventDefault();
}

/** Listens until the signal is aborted. */
export function listenForGestures(element: HTMLElement, gestures: Gestures, signal: AbortSignal) {
  let press: { start: Position; last: Position; pans: boolean; moved: boolean } | null = null;
  const where = (event: MouseEvent) => ({ x: event.offsetX, y: event.offsetY });
  const on = <Type extends keyof HTMLElementEventMap>(
    type: Type,
    listener: (event: HTMLElementEventMap[Type]) => void,
  ) => element.addEventListener(type, listener, { signal, passive: false });

  const release = (completed: boolean) => {
    if (press?.moved && !press.pans) gestures.drop(completed);
    else if (press && !press.moved && completed) gestures.click(press.start);
    press = null;
    element.classList.remove("panning");
  };

  on("wheel", (event) => onWheel(event, element, gestures));
  on("pointerdown", (event) => {
    if (event.button > 1) return;
    const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
    press = { start: where(event), last: where(event), pans, moved: false };
    element.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    const now = where(event);
    if (!press) return gestures.hover(now);
    press.moved ||= Math.hypot(now.x - press.start.x, now.y - press.start.y) >= SLOP;
    if (!press.moved) return;
    gestures.hover(null);
    if (press.pans) {
      element.classList.add("panning");
      gestures.pan((press.last.x - now.x) / element.clientWidth);
      gestures.scroll?.(press.last.y - now.y);
    } else {
      gestures.drag(press.start, now);
    }
    press.last = now;
  });
  on("pointerup", () => release(true));
  on("pointercancel", () => release(false));
  on("pointerleave", () => gestures.hover(null));
  on("dblclick", (event) => gestures.doubleClick(where(event)));
}
