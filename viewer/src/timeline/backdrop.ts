/**
 * The timeline's grid and the fills of its zones, set pixel by pixel. Each row is made as one line,
 * which is then repeated. To have the canvas fill tens of thousands of narrow rectangles, each in
 * its own colour, would take several frames of the screen.
 */
import type { Pen } from "../canvas/pen.ts";

/** The canvas is given this many at a time, which stay in the processor's cache. */
const SLAB_PIXELS = 100_000;

const OPAQUE = 0xff000000 | 0;

/** `#rrggbb` as a pixel. */
export function packed(colour: string): number {
  const rgb = parseInt(colour.slice(1, 7), 16);
  return OPAQUE | (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16);
}

function mixed(front: number, back: number, alpha: number): number {
  const share = (alpha * 256) | 0;
  const mix = (mask: number) =>
    ((Math.imul(front & mask, share) + Math.imul(back & mask, 256 - share)) >>> 8) & mask;
  return OPAQUE | mix(0xff00ff) | mix(0xff00);
}

export interface GridLine {
  x: number;
  colour: string;
}

/** It is made from the top down, and all its positions are in CSS pixels. */
export class Backdrop {
  private context: CanvasRenderingContext2D | null = null;
  private slab = new ImageData(1, 1);
  private pixels = new Int32Array(1);
  private blank = new Int32Array();
  private line = new Int32Array();
  private density = 1;
  private ground = 0;
  /** The lines of pixels above this are made. */
  private done = 0;

  begin(pen: Pen, grid: readonly GridLine[]): void {
    const { width } = pen.context.canvas;
    if (width !== this.blank.length) {
      this.slab = new ImageData(width, Math.ceil(SLAB_PIXELS / width));
      this.pixels = new Int32Array(this.slab.data.buffer);
      [this.blank, this.line] = [new Int32Array(width), new Int32Array(width)];
    }
    this.context = pen.context;
    this.density = pen.density;
    this.ground = packed(pen.theme.bg);
    this.done = 0;
    this.blank.fill(this.ground);
    for (const { x, colour } of grid)
      if (x >= 0) this.blank.fill(packed(colour), this.pixelAt(x), this.pixelAt(x + 1));
    this.line.set(this.blank);
  }

  /** At least one pixel of the line. */
  fill(left: number, right: number, colour: number, alpha: number): void {
    const { line } = this;
    const from = Math.max(Math.min(this.pixelAt(left), line.length - 1), 0);
    const to = Math.min(Math.max(this.pixelAt(right), from + 1), line.length);
    const pixel = mixed(colour, this.ground, alpha);
    for (let at = from; at < to; at++) line[at] = pixel;
  }

  /** Puts the line between two heights, and starts another. */
  endLine(top: number, bottom: number): void {
    this.repeat(this.blank, this.pixelAt(top));
    this.repeat(this.line, this.pixelAt(bottom));
    this.line.set(this.blank);
  }

  /** Covers the rest of the canvas. */
  finish(): void {
    this.repeat(this.blank, Infinity);
  }

  private pixelAt(position: number): number {
    return Math.floor(position * this.density + 0.5);
  }

  private repeat(line: Int32Array, until: number): void {
    const { context, slab } = this;
    const height = context?.canvas.height ?? 0;
    while (this.done < Math.min(until, height)) {
      const place = this.done++ % slab.height;
      this.pixels.set(line, place * line.length);
      if (place + 1 === slab.height || this.done === height)
        context?.putImageData(slab, 0, this.done - 1 - place);
    }
  }
}
