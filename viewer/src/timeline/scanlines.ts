/**
 * Rows of zones as lines one pixel high, which are then stretched. To fill tens of thousands of
 * narrow rectangles, each in its own colour, would take several frames of the screen.
 */
import type { Pen } from "../canvas/pen.ts";

/** `#rrggbb` as a pixel without its alpha. */
export function packed(colour: string): number {
  const rgb = parseInt(colour.slice(1, 7), 16);
  return (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16);
}

export class Scanlines {
  private readonly context = new OffscreenCanvas(1, 1).getContext("2d");
  private image = new ImageData(1, 1);
  private pixels = new Uint32Array(1);

  /** Makes room for this many clear lines. */
  clear(width: number, lines: number): void {
    if (width !== this.image.width || lines > this.image.height) {
      this.image = new ImageData(width, lines + 16);
      this.pixels = new Uint32Array(this.image.data.buffer);
      Object.assign(this.context?.canvas ?? {}, { width, height: this.image.height });
    }
    this.pixels.fill(0);
  }

  /** At least one pixel. A wide box leaves its last one clear, to part it from the next. */
  fill(line: number, left: number, right: number, colour: number, alpha: number): void {
    const { width } = this.image;
    const from = Math.max(Math.min(Math.round(left), width - 1), 0);
    const to = Math.min(Math.max(Math.round(right) - (right - left > 4 ? 1 : 0), from + 1), width);
    const pixel = colour | ((alpha * 255) << 24);
    for (let at = line * width + from; at < line * width + to; at++) this.pixels[at] = pixel;
  }

  /** Comes between the last `fill` and the first `stretch`. */
  finish(): void {
    this.context?.putImageData(this.image, 0, 0);
  }

  stretch(pen: Pen, line: number, y: number, height: number): void {
    if (!this.context) return;
    const { width } = this.image;
    const [top, bottom] = [pen.snap(y), pen.snap(y + height)];
    pen.context.drawImage(
      this.context.canvas,
      0,
      line,
      width,
      1,
      0,
      top,
      width / pen.density,
      bottom - top,
    );
  }
}
