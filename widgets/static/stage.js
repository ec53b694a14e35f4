// The frame around a view: its canvas, theme, gestures, tooltip, legend and zoom and save buttons.

import { button, clamp, element, keepKeys } from "./dom.js";
import { legendElements, saveFigure } from "./legend.js";
import { CanvasPainter } from "./painter.js";

const HELP =
  "Drag or arrow keys: pan. Click, then scroll, or + and -: zoom. 0: fit. " +
  "Shift-drag: select a box. Escape: clear.";
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SETTLE_MS = 140;

/**
 * `view` answers: resize(), draw(painter, theme) -> whether it is complete, figure(), pan(dx, dy),
 * zoom(factor, point), fit(), settle(), hover(point) -> lines of text, click(point, adding),
 * box(from, to), clear(), and, if it has things to drag, grab(point) -> {move, drop} or null.
 */
export class Stage {
  constructor(state, view, name, controls) {
    Object.assign(this, { state, view, name, width: 0, height: 0, frames: 0, ready: false });
    this.canvas = element("canvas", { tabindex: 0, role: "application" });
    this.tooltip = element("div", { class: "bilink-tooltip", hidden: "" });
    this.title = element("strong");
    this.badge = element("span", { class: "bilink-badge", hidden: "" }, "Simulated data");
    this.status = element("span", { class: "bilink-faint", role: "status" });
    this.legend = element("div", { class: "bilink-legend" });
    this.tools = element(
      "div",
      { class: "bilink-tools" },
      button("+", "Zoom in", () => this.zoom(1.6)),
      button("−", "Zoom out", () => this.zoom(1 / 1.6)),
      button("Fit", `Fit to the window. ${HELP}`, () => this.fit()),
      button("PNG", "Save as PNG", () => this.save("png")),
      button("SVG", "Save as SVG", () => this.save("svg")),
    );
    this.area = element("div", { class: "bilink-area" }, this.canvas, this.tooltip);
    this.root = element(
      "div",
      { class: `bilink-view bilink-${name}` },
      element("div", { class: "bilink-heading" }, this.title, this.badge, this.status, this.tools),
      element("div", { class: "bilink-controls" }, ...controls),
      this.area,
      this.legend,
      state.pictureCover(),
    );
    keepKeys(this.root);
    this.listen();
    this.follow();
  }

  /** Keep up with the model, the size of the page and its theme. */
  follow() {
    const update = () => {
      this.title.textContent = this.state.get("title");
      this.area.style.height = `${this.state.get("height")}px`;
    };
    this.state.watch(["title", "height"], update);
    update();
    const resized = new ResizeObserver(() => this.resize());
    resized.observe(this.area);
    const restyled = new MutationObserver(() => this.redraw());
    restyled.observe(document.body, { attributeFilter: ["data-jp-theme-name", "class"] });
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => this.redraw();
    this.state.endings.push(() => {
      resized.disconnect();
      restyled.disconnect();
      scheme.onchange = null;
      this.ready = false;
    });
  }

  /** Start drawing a new scene. */
  open(simulated) {
    this.badge.hidden = !simulated;
    this.tooltip.hidden = true;
    this.simulated = simulated;
    this.ready = true;
    this.resize();
  }

  resize() {
    // A view that is out of sight has no size, and keeps its last one.
    const width = this.area.clientWidth || this.width;
    const height = this.area.clientHeight || this.height;
    if (!this.ready || !width) return;
    if (width !== this.width || height !== this.height) {
      Object.assign(this, { width, height });
      this.painter = new CanvasPainter(width, height, devicePixelRatio, this.canvas);
    }
    this.view.resize();
    this.redraw();
  }

  describe(status, entries) {
    this.status.textContent = status;
    this.canvas.setAttribute("aria-label", `${this.name}: ${status}. ${HELP}`);
    const key = JSON.stringify(entries);
    this.entries = entries;
    // Rebuilding an unchanged legend would take the keyboard's focus off its buttons.
    if (key !== this.legendKey) this.legend.replaceChildren(...legendElements(entries));
    this.legendKey = key;
  }

  redraw() {
    this.root.setAttribute("aria-busy", "true");
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.ready && this.painter) this.paint();
    });
  }

  paint() {
    const style = getComputedStyle(this.root);
    const faint = getComputedStyle(this.status).color;
    const theme = { ink: style.color, faint, paper: style.backgroundColor };
    theme.dark = Number(theme.paper.match(/[\d.]+/)[0]) < 100;
    const { painter, band } = this;
    painter.context.clearRect(0, 0, this.width, this.height);
    const complete = this.view.draw(painter, theme);
    if (band) {
      const [from, to] = band;
      painter.rectangle(from.x, from.y, to.x - from.x, to.y - from.y, theme.ink, 0.14);
    }
    if (!complete) return this.redraw();
    this.root.dataset.painted = ++this.frames;
    this.root.setAttribute("aria-busy", String(Boolean(this.moving)));
  }

  save(format) {
    const { name, width, height, simulated, entries } = this;
    const paint = (painter, theme) => this.view.figure(painter, theme);
    const title = this.state.get("title");
    saveFigure(format, { name, width, height, title, simulated, entries, paint });
  }

  /** Views draw roughly while the camera moves, and properly once it rests. */
  moved(delay = SETTLE_MS) {
    this.tooltip.hidden = true;
    clearTimeout(this.moving);
    this.moving = setTimeout(() => {
      this.moving = null;
      this.view.settle();
      this.redraw();
    }, delay);
    this.redraw();
  }

  pan(dx, dy) {
    this.view.pan(dx, dy);
    this.moved();
  }

  zoom(factor, point = { x: this.width / 2, y: this.height / 2 }) {
    this.view.zoom(factor, point);
    this.moved();
  }

  /** Follow two fingers, each from one point to the next. */
  pinch(...stages) {
    const [from, to] = stages.map(([a, b]) => ({
      x: (a.x + b.x) / 2,
      y: (a.y + b.y) / 2,
      span: Math.hypot(a.x - b.x, a.y - b.y) || 1,
    }));
    this.view.pan(to.x - from.x, to.y - from.y);
    this.zoom(to.span / from.span, to);
  }

  fit() {
    this.view.fit();
    this.moved(0);
  }

  hover(point) {
    const lines = this.view.hover(point);
    const { tooltip } = this;
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const left = point.x + 14 + width > this.width ? point.x - 14 - width : point.x + 14;
    const top = clamp(point.y + 14, 0, this.height - height);
    tooltip.style.transform = `translate(${Math.max(left, 0)}px, ${top}px)`;
  }

  listen() {
    const { canvas, view } = this;
    const on = (type, handle) => {
      const listener = (event) => {
        const reach = event.pointerType === "touch" ? 12 : 3; // how near is near enough
        if (this.ready) handle(event, { x: event.offsetX, y: event.offsetY, reach });
      };
      canvas.addEventListener(type, listener, { passive: false });
    };
    let press = null;
    const fingers = new Map();
    // Lab takes a shift-click to mean a range of cells.
    on("mousedown", (event) => {
      event.preventDefault();
      event.stopPropagation();
    });
    on("pointerdown", (event, point) => {
      if (event.button) return;
      canvas.focus({ preventScroll: true, focusVisible: false });
      canvas.setPointerCapture(event.pointerId);
      if (event.pointerType === "touch") fingers.set(event.pointerId, point);
      press?.held?.drop();
      press = fingers.size > 1 ? null : { from: point, last: point, boxing: event.shiftKey };
    });
    on("pointermove", (event, point) => {
      if (fingers.has(event.pointerId)) {
        const before = [...fingers.values()];
        fingers.set(event.pointerId, point);
        if (fingers.size === 2) this.pinch(before, [...fingers.values()]);
        if (!press) return;
      }
      if (!press) return this.hover(point);
      if (!press.dragging) {
        if (Math.hypot(point.x - press.from.x, point.y - press.from.y) <= point.reach) return;
        this.hover(null);
        press.dragging = true;
        press.held = press.boxing ? null : view.grab?.(press.from);
      }
      const step = [point.x - press.last.x, point.y - press.last.y];
      press.last = point;
      if (press.boxing) this.band = [press.from, point];
      else if (press.held) press.held.move(...step);
      else this.pan(...step);
      this.redraw();
    });
    const release = (event, point) => {
      if (this.band) view.box(...this.band);
      else if (press?.held) press.held.drop();
      else if (press && !press.dragging && event.type === "pointerup") {
        view.click(point, event.shiftKey);
        this.hover(point); // a finger cannot hover
      }
      fingers.delete(event.pointerId);
      press = this.band = null;
      this.redraw();
    };
    on("pointerup", release);
    on("pointercancel", release);
    on("pointerleave", (event) => event.pointerType === "touch" || this.hover(null));
    // One finger scrolls the page, as the style sheet allows; two belong to the view.
    on("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault());
    on("wheel", (event, point) => {
      if (!event.ctrlKey && !canvas.matches(":focus")) return; // let the page scroll past
      event.preventDefault();
      this.zoom(
        Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -120, 120) / 300),
        point,
      );
    });
    on("keydown", (event) => {
      const { key } = event;
      if (event.ctrlKey || event.metaKey) return;
      if (key in ARROWS) this.pan(...ARROWS[key].map((step) => 50 * step));
      else if (key === "+" || key === "=") this.zoom(1.6);
      else if (key === "-") this.zoom(1 / 1.6);
      else if (key === "0") this.fit();
      else if (key === "Escape") view.clear();
      else return;
      event.preventDefault();
      event.stopPropagation();
    });
  }
}
