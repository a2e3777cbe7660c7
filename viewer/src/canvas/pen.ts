/** Drawing in CSS pixels, with every edge on a pixel of the screen. */
import type { Theme } from "../state/theme.ts";

const FONT_SIZE = 11;

/** The widths of characters, as measuring each label would take longer than drawing it. */
const widths = new Map<string, number>();

export class Pen {
  readonly context: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
  /** Pixels of the screen in a CSS pixel. */
  readonly density = devicePixelRatio;
  readonly theme: Theme;

  constructor(context: CanvasRenderingContext2D, width: number, height: number, theme: Theme) {
    this.context = context;
    this.width = width;
    this.height = height;
    this.theme = theme;
    context.setTransform(this.density, 0, 0, this.density, 0, 0);
    context.font = `${FONT_SIZE}px ${theme.font}`;
    context.textBaseline = "middle";
    context.imageSmoothingEnabled = false;
  }

  snap(position: number): number {
    return Math.round(position * this.density) / this.density;
  }

  clear(): void {
    this.box(this.theme.bg, 0, 0, this.width + 1, this.height + 1);
  }

  /** At least one pixel of the screen wide and high. */
  box(colour: string, x: number, y: number, width: number, height: number, alpha = 1): void {
    const least = 1 / this.density;
    const left = this.snap(x);
    const top = this.snap(y);
    this.context.fillStyle = colour;
    if (alpha < 1) this.context.globalAlpha = alpha;
    this.context.fillRect(
      left,
      top,
      Math.max(this.snap(x + width) - left, least),
      Math.max(this.snap(y + height) - top, least),
    );
    if (alpha < 1) this.context.globalAlpha = 1;
  }

  /** Just inside the box. */
  outline(colour: string, x: number, y: number, width: number, height: number, line = 1): void {
    this.box(colour, x, y, width, line);
    this.box(colour, x, y + height - line, width, line);
    this.box(colour, x, y, line, height);
    this.box(colour, x + width - line, y, line, height);
  }

  /** A dashed line from the left edge. */
  dashes(colour: string, y: number, width: number): void {
    const { context } = this;
    context.fillStyle = colour;
    for (let x = 0; x < width; x += 7)
      context.fillRect(this.snap(x), this.snap(y), 4, this.snap(1));
  }

  /** A triangle that points down at `x`, `y`. */
  pointer(colour: string, x: number, y: number, size: number): void {
    const { context } = this;
    context.fillStyle = colour;
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(x - size * 0.65, y - size);
    context.lineTo(x + size * 0.65, y - size);
    context.fill();
  }

  /** From `x`, with its middle at `y`. */
  text(colour: string, text: string, x: number, y: number): void {
    this.context.fillStyle = colour;
    this.context.fillText(text, x, this.snap(y + 0.5));
  }

  /** Text on a rounded plate, centred on `x` as far as the edges allow. */
  tag(plate: string, ink: string, text: string, x: number, y: number): void {
    const width = this.measure(text) + 10;
    const left = Math.max(2, Math.min(x - width / 2, this.width - width - 2));
    this.context.fillStyle = plate;
    this.context.beginPath();
    this.context.roundRect(this.snap(left), this.snap(y - 8), this.snap(width), 16, 4);
    this.context.fill();
    this.text(ink, text, left + 5, y);
  }

  measure(text: string): number {
    let width = 0;
    for (const character of text) width += this.measureOne(character);
    return width;
  }

  /** As much of a text as fits, with an ellipsis if that is not all. */
  shorten(text: string, room: number): string {
    const roomBeforeDots = room - this.measureOne("…");
    let width = 0;
    let kept = 0;
    for (const character of text) {
      width += this.measureOne(character);
      if (width > room) return kept > 1 ? `${text.slice(0, kept)}…` : "";
      if (width <= roomBeforeDots) kept += character.length;
    }
    return text;
  }

  /** Draws only between two heights. */
  within(top: number, bottom: number, draw: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(0, this.snap(top), this.width, this.snap(bottom) - this.snap(top));
    this.context.clip();
    draw();
    this.context.restore();
  }

  private measureOne(character: string): number {
    let width = widths.get(character);
    if (width === undefined)
      widths.set(character, (width = this.context.measureText(character).width));
    return width;
  }
}
