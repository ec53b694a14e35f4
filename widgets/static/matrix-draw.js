// Paints a matrix's scene, from _matrix_scene.py, at any zoom.

import { clamp, shorten } from "./dom.js";
import { textWidth } from "./painter.js";

/** The agents or the events: their order, and which of them are in sight. */
export class Axis {
  constructor(orderings, orders, frame, longest) {
    Object.assign(this, { frame, longest });
    this.labels = orderings[0].texts;
    this.count = this.labels.length;
    this.orderings = orderings.map((ordering, index) => ({
      ...ordering,
      order: orders.subarray(index * this.count, (index + 1) * this.count),
    }));
    this.first = 0; // the place at the panel's edge, in cells
  }

  sort(name) {
    // A new order can arrive before the scene that has it is unpacked.
    this.ordering = this.orderings.find((ordering) => ordering.name === name) ?? this.orderings[0];
  }

  /** The size of a cell when all are in sight. */
  get fitted() {
    return this.length / Math.max(this.count, 1);
  }

  /** Make cells `size` long, or fill the panel, keeping the cell at `pivot` where it is. */
  scale(size, pivot = 0) {
    const cell = Math.max(size, this.fitted);
    const shift = pivot * (cell / (this.cell ?? cell) - 1);
    this.cell = cell;
    this.pan(-shift);
  }

  pan(pixels) {
    this.first = clamp(
      this.first - pixels / this.cell,
      0,
      Math.max(this.count - this.length / this.cell, 0),
    );
  }

  pixel(place) {
    return (place - this.first) * this.cell;
  }

  place(pixel) {
    return clamp(
      Math.floor(this.first + clamp(pixel, 0, this.length) / this.cell),
      0,
      this.count - 1,
    );
  }

  /** For each of `count` pixels, its first place and the place after its last. */
  spans(count) {
    const at = (pixel) =>
      Math.min(Math.floor(this.first + (pixel * this.length) / count / this.cell), this.count);
    return Array.from({ length: count }, (_, pixel) => {
      const [from, to] = [at(pixel), at(pixel + 1)];
      return to - from > 1 ? [from, to] : [at(pixel + 0.5), at(pixel + 0.5) + 1];
    });
  }

  /** Every label if there is room; else the names of groups, or a sample of the labels. */
  ticks(upright) {
    const { order, texts, groups, dated } = this.ordering;
    const { line, gap } = this.frame;
    let ticks = [];
    if (this.cell < line && groups.length) {
      const inSight = (place) => clamp(this.pixel(place), 0, this.length);
      const spans = groups.map(([start, stop, name]) => [inSight(start), inSight(stop), name]);
      ticks = spans
        .filter(([from, to]) => from < to)
        .map(([from, to, name]) => [(from + to) / 2, name]);
    } else {
      const step = this.cell < line ? Math.ceil((upright ? 100 : 2 * line) / this.cell) : 1;
      for (let place = step >> 1; place < this.count; place += step) {
        const pixel = this.pixel(place + 0.5);
        if (pixel >= 0 && pixel <= this.length)
          ticks.push([pixel, (step > 1 && dated ? texts : this.labels)[order[place]]]);
      }
    }
    let reached = -gap;
    ticks = ticks.map(([pixel, text]) => [pixel, shorten(text, this.longest)]);
    return ticks.filter(([pixel, text]) => {
      const half = (upright ? textWidth(text, 11) + 6 : line - 0.1) / 2;
      const fits = reached <= pixel - half && pixel + half <= this.length + gap;
      if (fits) reached = pixel + half;
      return fits;
    });
  }
}

/** Place the panels, stacked if the matrix is wide and else side by side, and size the axes. */
export function arrangePanels(count, rows, columns, width, height) {
  const { title: TITLE, gap: GAP, cell: LARGEST_CELL, line: LINE, rowLabel } = rows.frame;
  rows.longest = Math.min(rowLabel, Math.floor(width / 20)); // a phone needs its room for cells
  const widest = (texts, most) => {
    const longest = [...texts].sort((a, b) => b.length - a.length).slice(0, 40);
    return Math.max(0, ...longest.map((text) => textWidth(shorten(text, most), 11)));
  };
  const [down, across] = columns.count > 2 * rows.count ? [count, 1] : [1, count];
  const names = [...rows.labels, ...rows.ordering.groups.map(([, , name]) => name)];
  const left = Math.round(18 + widest(names, rows.longest));
  const length = (room, axis) => Math.floor(clamp(room, 1, LARGEST_CELL * Math.max(axis.count, 1)));
  columns.length = length((width - left) / across - GAP, columns);
  const label = widest(columns.labels, columns.longest);
  const turned = columns.fitted >= LINE && columns.fitted < label + 8;
  rows.length = length((height - 10 - (turned ? label : LINE)) / down - TITLE, rows);
  return Array.from({ length: count }, (_, index) => ({
    x: left + (index % across) * (columns.length + GAP),
    y: TITLE + Math.floor(index / across) * (rows.length + TITLE),
    leftmost: index % across === 0,
    lowest: index >= count - across,
    turned,
  }));
}

/** Each cell's colour, times its opacity, as one number. */
export function blend(layers) {
  const total = new Uint32Array(layers[0].codes.length);
  const channels = new Uint8ClampedArray(total.buffer);
  for (const { codes, colors } of layers) {
    const shades = Uint8Array.from(colors.flat());
    for (let at = 0; at < channels.length; at++)
      channels[at] += shades[4 * codes[at >> 2] + (at & 3)];
  }
  return total;
}

/** A bitmap in which each pixel is the mean of the cells it covers, or if `roughly` of a few. */
export function rasterise(colors, rows, columns, ratio, power, roughly) {
  const canvas = document.createElement("canvas");
  const [width, height] = [columns, rows].map((axis) =>
    Math.max(1, Math.round(axis.length * ratio)),
  );
  Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = image.data;
  const across = Int32Array.from(columns.spans(width).flat());
  const [rowOrder, columnOrder] = [rows.ordering.order, columns.ordering.order];
  const [rowStep, columnStep] = [rows, columns].map((axis) =>
    roughly ? Math.ceil(0.25 / axis.cell / ratio) : 1,
  );
  const lifted = Uint8Array.from(
    { length: 4081 },
    (_, level) => 255 * (level / 4080) ** power + 0.5,
  );
  let previous = -1;
  rows.spans(height).forEach(([top, bottom], y) => {
    let at = 4 * width * y;
    if (top === previous) return pixels.copyWithin(at, at - 4 * width, at);
    previous = top;
    for (let x = 0; x < width; x++, at += 4) {
      let red = 0,
        green = 0,
        blue = 0,
        opacity = 0,
        count = 0;
      for (let row = top; row < bottom; row += rowStep) {
        const offset = rowOrder[row] * columns.count;
        for (
          let column = across[2 * x];
          column < across[2 * x + 1];
          column += columnStep, count++
        ) {
          const color = colors[offset + columnOrder[column]];
          red += color & 255;
          green += (color >> 8) & 255;
          blue += (color >> 16) & 255;
          opacity += color >>> 24;
        }
      }
      if (!opacity) continue;
      pixels[at] = (255 * red) / opacity;
      pixels[at + 1] = (255 * green) / opacity;
      pixels[at + 2] = (255 * blue) / opacity;
      pixels[at + 3] = lifted[Math.ceil((16 * opacity) / count)];
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** A panel's title, border, rules between groups, and tick labels. */
export function paintFrame(
  painter,
  theme,
  { x, y, leftmost, lowest, turned },
  title,
  rows,
  columns,
) {
  const [right, bottom] = [x + columns.length, y + rows.length];
  painter.text(x, y - 10, shorten(title, Math.max(8, Math.floor(columns.length / 6))), {
    color: theme.ink,
  });
  const rules = (axis) => {
    const starts = axis.ordering.groups.map(([start]) => Math.round(axis.pixel(start)));
    return [0, axis.length, ...starts.filter((pixel) => pixel > 0 && pixel < axis.length)];
  };
  painter.pen({ color: theme.ink, opacity: 0.6 });
  for (const at of rules(rows)) painter.line(x, y + at - 0.5, right, y + at - 0.5);
  for (const at of rules(columns)) painter.line(x + at - 0.5, y, x + at - 0.5, bottom);
  const style = { color: theme.faint, size: 11, anchor: "end" };
  const named = leftmost ? rows.ticks(false) : [];
  for (const [at] of named) painter.line(x - 3, y + at, x, y + at);
  for (const [at, text] of named) painter.text(x - 6, y + at, text, style);
  const below = turned ? { ...style, turned } : { ...style, anchor: "middle" };
  for (const [at, text] of lowest ? columns.ticks(!turned) : []) {
    painter.text(x + at, bottom + (turned ? 5 : 10), text, below);
  }
}

/** The stretches of an axis, as [pixel, length], that the chosen items fill. */
export function stretches(axis, chosen) {
  const items = new Set(chosen);
  const found = [];
  let start = null;
  for (let place = 0; place <= axis.count; place++) {
    const inside = place < axis.count && (!items.size || items.has(axis.ordering.order[place]));
    if (inside) start ??= place;
    else if (start !== null) {
      found.push([axis.pixel(start), Math.max((place - start) * axis.cell, 2)]);
      start = null;
    }
  }
  return found;
}

/** What lies between stretches of [pixel, length]. */
export function gaps(filled, length) {
  const starts = [0, ...filled.map(([start, size]) => start + size)];
  return starts
    .map((start, index) => [start, (filled[index]?.[0] ?? length) - start])
    .filter(([, size]) => size > 0);
}

export function paintOutlines(painter, theme, down, across) {
  painter.pen({ color: theme.ink, width: 1.5 });
  for (const [y, height] of down) {
    for (const [x, width] of across) {
      for (const side of [y, y + height]) painter.line(x, side, x + width, side);
      for (const side of [x, x + width]) painter.line(side, y, side, y + height);
    }
  }
}
