// MatrixView: ties the model's traits and the reader's gestures to the drawing.

import { State, clamp, counted, shorten } from "./dom.js";
import {
  Axis,
  arrangePanels,
  blend,
  gaps,
  paintFrame,
  paintOutlines,
  rasterise,
  stretches,
} from "./matrix-draw.js";
import { watchScene } from "./payload.js";
import { Stage } from "./stage.js";

const MOST_OUTLINES = 500;

class MatrixView {
  constructor(state) {
    Object.assign(this, { state, size: 0 });
    this.menus = [
      state.menu("sort_agents", "Sort agents"),
      state.menu("sort_events", "Sort events"),
    ];
    this.stage = new Stage(state, this, "matrix", this.menus);
    state.watch(["sort_agents", "sort_events"], () => this.stage.resize());
    state.watch(["_picked"], () => this.boxes && this.describe());
    watchScene(state, (scene) => this.open(scene));
  }

  open(scene) {
    this.scene = scene;
    this.rows = new Axis(scene.agents, scene.agentsOrders, scene.frame, scene.frame.rowLabel);
    this.columns = new Axis(scene.events, scene.eventsOrders, scene.frame, scene.frame.columnLabel);
    this.cells = this.rows.count * this.columns.count;
    scene.panels
      .flatMap((panel) => panel.layers)
      .forEach((layer, index) => {
        layer.codes = scene.codes.subarray(index * this.cells, (index + 1) * this.cells);
      });
    for (const panel of scene.panels) panel.colors = blend(panel.layers);
    [scene.agents, scene.events].forEach((orderings, axis) => {
      this.menus[axis].offer(orderings.map(({ name }) => [name, name || "as given"]));
    });
    this.stage.open(scene.simulated);
  }

  resize() {
    const { rows, columns, stage, state } = this;
    rows.sort(state.get("sort_agents"));
    columns.sort(state.get("sort_events"));
    this.boxes = arrangePanels(this.scene.panels.length, rows, columns, stage.width, stage.height);
    this.scale(this.size);
    this.describe();
  }

  describe() {
    const { agents, events } = this.state.get("_picked");
    const shape = (rows, columns) => `${counted(rows, "agent")} × ${counted(columns, "event")}`;
    const status = [shape(this.rows.count, this.columns.count)];
    this.picking = agents.length || events.length;
    if (this.picking) {
      status.push(
        `${shape(agents.length || this.rows.count, events.length || this.columns.count)} selected`,
      );
    }
    const captions = [this.rows, this.columns].map(({ ordering }) => ({ text: ordering.caption }));
    const entries = [...this.scene.panels.flatMap((panel) => panel.key), ...captions];
    this.stage.describe(
      status.join(" · "),
      entries.filter(({ text }) => text),
    );
    this.stage.redraw();
  }

  bitmaps(ratio, roughly) {
    const { rows, columns, scene } = this;
    return this.cells
      ? scene.panels.map(({ colors }) =>
          rasterise(colors, rows, columns, ratio, scene.power, roughly),
        )
      : [];
  }

  draw(painter, theme) {
    const roughly = Boolean(this.stage.moving);
    this.cached ??= this.bitmaps(roughly ? 1 : painter.ratio, roughly);
    this.paint(painter, theme, this.cached, this.hovered);
    return true;
  }

  figure(painter, theme) {
    this.paint(painter, theme, this.bitmaps(painter.ratio, false), null);
  }

  paint(painter, theme, bitmaps, hovered) {
    const { rows, columns } = this;
    const { agents, events } = this.state.get("_picked");
    const [down, across] = this.picking
      ? [stretches(rows, agents), stretches(columns, events)]
      : [];
    this.boxes.forEach((box, index) => {
      painter.within(box.x, box.y, columns.length, rows.length, () => {
        if (!this.cells) return;
        painter.image(bitmaps[index], 0, 0, columns.length, rows.length);
        const shadeRows =
          (color, opacity) =>
          ([y, height]) =>
            painter.rectangle(0, y, columns.length, height, color, opacity);
        const shadeColumns =
          (color, opacity) =>
          ([x, width]) =>
            painter.rectangle(x, 0, width, rows.length, color, opacity);
        if (this.picking) {
          gaps(down, rows.length).forEach(shadeRows(theme.paper, 0.55));
          gaps(across, columns.length).forEach(shadeColumns(theme.paper, 0.55));
          if (down.length * across.length <= MOST_OUTLINES)
            paintOutlines(painter, theme, down, across);
        }
        if (hovered) {
          shadeRows(theme.ink, 0.25)([rows.pixel(hovered.row), Math.max(rows.cell, 1)]);
          shadeColumns(theme.ink, 0.25)([columns.pixel(hovered.column), Math.max(columns.cell, 1)]);
        }
      });
      paintFrame(painter, theme, box, this.scene.panels[index].title, rows, columns);
    });
  }

  /** Only the axis with the smaller cells grows, until the cells are square. */
  scale(size, pivot = { x: 0, y: 0 }) {
    this.size = size;
    this.rows.scale(size, pivot.y);
    this.columns.scale(size, pivot.x);
    this.settle();
  }

  /** A point measured from the corner of the panel that holds it, or else of the nearest. */
  local(point, anchor = point) {
    const outside = (value, start, length) => Math.abs(value - clamp(value, start, start + length));
    const away = ({ x, y }) =>
      outside(anchor.x, x, this.columns.length) + outside(anchor.y, y, this.rows.length);
    const box = this.boxes.reduce((best, other) => (away(other) < away(best) ? other : best));
    const [x, y] = [point.x - box.x, point.y - box.y];
    return {
      x,
      y,
      row: this.rows.place(y),
      column: this.columns.place(x),
      inside: this.cells && !away(box),
    };
  }

  zoom(factor, point) {
    const smallest = Math.min(this.rows.fitted, this.columns.fitted);
    this.scale(
      clamp(Math.max(this.size, smallest) * factor, smallest, this.scene.frame.cell),
      this.local(point),
    );
  }

  pan(dx, dy) {
    this.columns.pan(dx);
    this.rows.pan(dy);
    this.settle();
  }

  fit() {
    this.scale(0);
  }

  settle() {
    this.cached = null;
  }

  hover(point) {
    const spot = point && this.local(point);
    this.hovered = spot?.inside ? spot : null;
    this.stage.redraw();
    if (!this.hovered) return null;
    const [agent, event] = [
      this.rows.ordering.order[spot.row],
      this.columns.ordering.order[spot.column],
    ];
    const name = ({ labels, ordering }, item) =>
      shorten(labels[item], 80) +
      (ordering.name && ` (${ordering.name}: ${shorten(ordering.texts[item], 80)})`);
    const cell = agent * this.columns.count + event;
    const values = this.scene.panels.flatMap(({ title, layers }) => {
      const likeliest = [...layers].sort((a, b) => b.codes[cell] - a.codes[cell]).slice(0, 4);
      const lines = likeliest.map(({ codes, texts }) => texts[codes[cell]]);
      if (!title) return lines;
      return lines.length > 1
        ? [`${title}:`, ...lines.map((line) => `\u2003${line}`)]
        : `${title}: ${lines[0]}`;
    });
    return [name(this.rows, agent), `Event ${name(this.columns, event)}`, ...values];
  }

  click(point) {
    if (this.local(point).inside) this.box(point, point);
    else this.clear();
  }

  box(from, to) {
    const [start, end] = [this.local(from), this.local(to, from)];
    const between = ({ ordering }, a, b) => [
      ...ordering.order.slice(Math.min(a, b), Math.max(a, b) + 1),
    ];
    const [agents, events] = [
      between(this.rows, start.row, end.row),
      between(this.columns, start.column, end.column),
    ];
    this.state.set("_picked", { agents, events });
  }

  clear() {
    this.state.set("_picked", { agents: [], events: [] });
  }
}

export default {
  render({ model, el }) {
    const state = new State(model);
    el.append(new MatrixView(state).stage.root);
    return () => state.close();
  },
};
