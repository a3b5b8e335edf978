// The tint, the marks and the outline, drawn from run lengths straight at the screen's resolution.
// So the outline is as thin and as exact at any zoom, and zooming asks nothing of the server.

import { clamp } from "./dom.js";
import { spansBetween, xor } from "./runs.js";

export class Veil {
  #image = null;
  #colors;

  constructor(canvas) {
    this.context = canvas.getContext("2d");
    const packed = (name, opacity) => {
      const hex = getComputedStyle(canvas).getPropertyValue(name).match(/\w\w/g);
      return new Uint32Array(Uint8Array.of(...hex.map((part) => parseInt(part, 16)), opacity).buffer)[0];
    };
    this.#colors = {
      tint: packed("--tint", 160),
      outline: packed("--outline", 255),
      foreground: packed("--add", 150),
      background: packed("--remove", 150),
    };
  }

  draw(work, view) {
    const { x, y, scale, width, height, left, right, top, bottom, across } = view;
    if (this.#image?.width !== width || this.#image?.height !== height) this.#image = new ImageData(width, height);
    const pixels = new Uint32Array(this.#image.data.buffer).fill(0);
    const colors = this.#colors;
    const paint = (line, from, to, color) =>
      pixels.fill(color, line * width + Math.max(from, left), line * width + clamp(to, left, right));
    const paintSpans = (line, spans, color) => {
      for (let i = 0; i < spans.length; i += 2) paint(line, spans[i], spans[i + 1], color);
    };

    const first = clamp(Math.floor((left - x) / scale) - 1, 0, work.width);
    const last = clamp(Math.ceil((right - x) / scale) + 1, 0, work.width);
    const spansOf = (plane, line) => {
      const start = work.width * clamp(Math.floor((line + 0.5 - y) / scale), 0, work.height - 1);
      return spansBetween(work.planes[plane], start + first, start + last).map((at) => across(first + at));
    };
    const lines = [];
    for (let line = top; line < bottom; line++) {
      const spans = (lines[line] = spansOf("mask", line));
      paint(line, left, right, colors.tint);
      paintSpans(line, spans, 0);
      for (const side of ["foreground", "background"]) paintSpans(line, spansOf(side, line), colors[side]);
    }

    // The outline runs through the ends of each line's spans, and wherever two lines differ.
    const reach = Math.max(Math.round(0.7 * view.density), 1);
    const seen = (spans) => spans.map((at) => clamp(at, left, right));
    for (let line = top; line < bottom; line++) {
      for (const at of lines[line]) paint(line, at - reach, at + reach, colors.outline);
      if (line === top) continue;
      const differing = xor(seen(lines[line - 1]), seen(lines[line]));
      for (let near = Math.max(line - reach, top); near < Math.min(line + reach, bottom); near++) {
        paintSpans(near, differing, colors.outline);
      }
    }
    this.context.putImageData(this.#image, 0, 0);
  }
}
