// Legends on the page and in saved figures. An entry is {text} with, for its symbol, a `color` and
// either a `dash` or a `shape`; one with `choose` is a button.

import { element, saveFile, shorten } from "./dom.js";
import { CanvasPainter, SvgPainter, textWidth } from "./painter.js";

const PAPER = { ink: "#22262b", faint: "#646b75", paper: "#ffffff" };

const symbolWidth = ({ color, dash, radius = 5 }) => (color ? (dash ? 18 : 2.5 * radius + 1) : 0);

function paintSymbol(painter, x, y, { color, dash, shape = "circle", radius = 5, opacity = 1 }) {
  if (!dash) return painter.mark(x, y, radius, shape, color, opacity);
  painter.pen({ color, dash, width: 2 });
  painter.line(x - 9, y, x + 9, y);
}

export function legendElements(entries) {
  return entries.map((entry) => {
    const text = shorten(entry.text, 90);
    if (!entry.color) return element("span", { class: "bilink-faint" }, text);
    const side = symbolWidth(entry);
    const symbol = new SvgPainter(side, side);
    paintSymbol(symbol, side / 2, side / 2, entry);
    if (!entry.choose) return element("span", {}, symbol.root, text);
    const attributes = { type: "button", title: `Select ${entry.text}`, click: entry.choose };
    return element("button", attributes, symbol.root, text);
  });
}

/** Download what `paint(painter, theme)` draws, on white, under a title and over its legend. */
export async function saveFigure(
  format,
  { name, width, height, title, simulated, entries, paint },
) {
  const top = 28;
  let [x, y] = [12, top + height + 12];
  const places = entries.map((entry) => {
    const text = shorten(entry.text, 90);
    const length = symbolWidth(entry) + textWidth(text) + 16;
    if (x + length > width) [x, y] = [12, y + 20];
    return { entry, text, x: (x += length) - length, y };
  });
  const painter = new (format === "svg" ? SvgPainter : CanvasPainter)(width, y + 16, 3);
  painter.rectangle(0, 0, width, y + 16, PAPER.paper);
  painter.text(12, 16, title, { color: PAPER.ink, size: 14, bold: true });
  if (simulated)
    painter.text(width - 12, 16, "Simulated data", { color: PAPER.faint, anchor: "end" });
  painter.within(0, top, width, height, () => paint(painter, PAPER));
  for (const { entry, text, x, y } of places) {
    const side = symbolWidth(entry);
    if (side) paintSymbol(painter, x + side / 2, y, entry);
    painter.text(x + side + 4, y, text, { color: side ? PAPER.ink : PAPER.faint });
  }
  saveFile(await painter.blob(), `${name}.${format}`);
}
