/** A canvas that is as sharp as the screen, and is drawn at most once for each of its frames. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Watchable, watchAll } from "../state/store.ts";
import { theme } from "../state/theme.ts";
import { type Gestures, listenForGestures } from "./gestures.ts";
import { Pen } from "./pen.ts";

export interface Picture {
  /** Names the canvas, to screen readers and as `data-canvas`. */
  name: string;
  /** What it is drawn from. */
  stores: readonly Watchable[];
  gestures: Gestures;
  /** To nothing once it has left the page. */
  resize(width: number, height: number): void;
  /**
   * Covers the canvas, and returns what becomes its data attributes. `drawn` says that no detail is
   * to come.
   */
  draw(pen: Pen): { drawn: boolean } & Record<string, number | boolean | undefined>;
}

function paint(canvas: HTMLCanvasElement, picture: Picture): void {
  const box = canvas.getBoundingClientRect();
  const density = devicePixelRatio;
  const width = Math.round(box.right * density) - Math.round(box.left * density);
  const height = Math.round(box.bottom * density) - Math.round(box.top * density);
  const context = canvas.getContext("2d", { alpha: false });
  if (!context || width === 0 || height === 0) return;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = new Pen(context, box.width, box.height, theme.now);
  Object.assign(canvas.dataset, picture.draw(pen));
}

function keepPainted(canvas: HTMLCanvasElement, picture: Picture): () => void {
  const listening = new AbortController();
  let frame = 0;
  const paintNow = () => {
    cancelAnimationFrame(frame);
    frame = 0;
    paint(canvas, picture);
  };
  const paintSoon = () => {
    canvas.dataset.drawn = "false";
    frame ||= requestAnimationFrame(paintNow);
  };
  const watchDensity = () => {
    paintSoon();
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", watchDensity, { once: true, signal: listening.signal });
  };
  const observer = new ResizeObserver(() => {
    const { width, height } = canvas.getBoundingClientRect();
    picture.resize(width, height);
    paintNow();
  });

  observer.observe(canvas);
  watchDensity();
  listenForGestures(canvas, picture.gestures, listening.signal);
  const unwatch = watchAll([theme, ...picture.stores], paintSoon);
  return () => {
    unwatch();
    listening.abort();
    observer.disconnect();
    picture.resize(0, 0);
    cancelAnimationFrame(frame);
  };
}

export function Surface({ picture, cursor }: { picture: Picture; cursor?: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => keepPainted(canvas.current as HTMLCanvasElement, picture), [picture]);
  const { name } = picture;
  return <canvas ref={canvas} role="img" aria-label={name} data-canvas={name} style={{ cursor }} />;
}
