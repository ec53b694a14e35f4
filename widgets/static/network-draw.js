// How a network looks. _network_picture.py keeps to the same proportions.

import { clamp, shorten } from "./dom.js";
import { CanvasPainter, textWidth } from "./painter.js";

/** The more ink a bundle of links takes, the thinner and fainter each of its lines. */
export function bundle(graph, pairs, { color, dash = [] }) {
  const { x, y, camera } = graph;
  let ink = 1;
  for (let end = 0; end < pairs.length; end += 2) {
    const [a, b] = [pairs[end], pairs[end + 1]];
    ink += Math.sqrt((x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2);
  }
  // Zooming in spreads the same lines over more room.
  const weight = ((20000 * camera.zoom ** 2) / ink) ** 0.6;
  const opacity = clamp(weight, 0.08, 0.85);
  // In a thicket no single dash shows, and long ones are quicker to draw.
  if (weight < 0.15) dash = dash.map((length) => 3 * length);
  return { pairs, pen: { color, dash, opacity, width: clamp(1.4 * weight, 0.7, 1.4) } };
}

/** The negative and the positive bundle of some edges. */
export function signBundles(graph, edges) {
  const { pairs, sign, palette } = graph.scene;
  const [negative, positive] = [[], []];
  for (const edge of edges) {
    (sign[edge] < 0 ? negative : positive).push(pairs[2 * edge], pairs[2 * edge + 1]);
  }
  return [
    bundle(graph, negative, { color: palette.negative, dash: palette.dash }),
    bundle(graph, positive, { color: palette.positive }),
  ];
}

/** Paint one slice of every bundle, or with no slice given, all. */
export function paintBundles(painter, { x, y, width, height }, bundles, slice = 0, slices = 1) {
  for (const { pairs, pen } of bundles) {
    const bound = (index) => 2 * Math.floor((pairs.length / 2) * (index / slices));
    const last = bound(slice + 1);
    const period = pen.dash.reduce((sum, length) => sum + length, 0);
    painter.pen(pen);
    for (let end = bound(slice); end < last; end += 2) {
      const [a, b] = [pairs[end], pairs[end + 1]];
      if ((x[a] < 0 && x[b] < 0) || (x[a] > width && x[b] > width)) continue;
      if ((y[a] < 0 && y[b] < 0) || (y[a] > height && y[b] > height)) continue;
      if (period) paintDashed(painter, x[a], y[a], x[b], y[b], width, height, (end / 2) % period);
      else painter.line(x[a], y[a], x[b], y[b]);
    }
  }
}

/**
 * Clipped, as browsers work out every dash even far outside the canvas, and begun `phase` pixels
 * late, or the dashes of a bundle would line up in stripes.
 */
function paintDashed(painter, x1, y1, x2, y2, width, height, phase) {
  const [dx, dy] = [x2 - x1 || 1e-9, y2 - y1 || 1e-9];
  const [left, right, top, bottom] = [-x1 / dx, (width - x1) / dx, -y1 / dy, (height - y1) / dy];
  const late = Math.min(phase / Math.hypot(dx, dy), 0.2);
  const from = late + Math.max(0, Math.min(left, right), Math.min(top, bottom));
  const to = Math.min(1, Math.max(left, right), Math.max(top, bottom));
  if (from < to) painter.line(x1 + from * dx, y1 + from * dy, x1 + to * dx, y1 + to * dy);
}

/** Links on a bitmap that is painted a few milliseconds a frame, and reused while panning. */
export class LinkLayer {
  /** With `smoothly`, the old bitmap stays in view until the new one is complete. */
  restart(graph, bundles, smoothly = false) {
    const { width, height, x, y } = graph;
    const slices = Math.ceil(bundles.reduce((sum, { pairs }) => sum + pairs.length, 0) / 1000);
    if (!smoothly || !slices) this.finished = null;
    this.started = slices && {
      painter: new CanvasPainter(width, height, devicePixelRatio, undefined, {
        willReadFrequently: true,
      }),
      frame: { width, height, x: x.slice(), y: y.slice(), ...graph.transform },
      bundles,
      slices,
      slice: 0,
    };
  }

  /** Paint until the deadline; returns whether all is done. */
  advance(deadline) {
    const job = this.started;
    if (!job) return true;
    do {
      paintBundles(job.painter, job.frame, job.bundles, job.slice++, job.slices);
      job.painter.context.getImageData(0, 0, 1, 1); // canvases put off work until they are read
    } while (job.slice < job.slices && performance.now() < deadline);
    if (job.slice < job.slices) return false;
    [this.finished, this.started] = [job, null];
    return true;
  }

  show(painter, { scale, left, top }, opacity) {
    const job = this.finished || this.started;
    if (!job) return;
    const { frame } = job;
    const zoom = scale / frame.scale;
    const corner = [left - zoom * frame.left, top - zoom * frame.top];
    painter.image(job.painter.canvas, ...corner, zoom * frame.width, zoom * frame.height, opacity);
  }
}

/** `lit` is the set of nodes that do not fade, or null for all; `ringed` get an outline. */
export function paintNodes(painter, theme, graph, lit, ringed) {
  const { x, y, radius, fill, shape } = graph;
  const nodes = graph.inSight();
  for (const node of lit ? nodes : []) {
    if (!lit.has(node)) painter.mark(x[node], y[node], radius[node], shape[node], fill[node], 0.22);
  }
  for (const node of nodes) {
    if (lit && !lit.has(node)) continue;
    const ring = ringed.has(node);
    const outline = ring ? theme.ink : radius[node] >= 2.5 ? theme.paper : null;
    const size = ring ? Math.max(radius[node], 2) : radius[node];
    const thickness = ring ? clamp(size / 3, 0.8, 1.8) : 0.8;
    painter.mark(x[node], y[node], size, shape[node], fill[node], 1, outline, thickness);
  }
}

/** Labels above their nodes, in the order given, leaving out any that would collide. */
export function paintLabels(painter, theme, graph, needed, optional) {
  const style = { color: theme.ink, halo: theme.paper, size: 11, anchor: "middle" };
  const taken = [];
  for (const node of [...needed, ...optional.slice(0, 300)]) {
    const text = shorten(graph.scene.labels[node], 32);
    const half = textWidth(text, style.size) / 2 + 1;
    const x = clamp(graph.x[node], half, graph.width - half);
    const y = graph.y[node] - graph.radius[node] - 7;
    if (taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 11))
      continue;
    const covers = (other) =>
      Math.abs(graph.y[other] - y) < graph.radius[other] + 3 &&
      Math.abs(graph.x[other] - x) < graph.radius[other] + half - 2;
    if (!needed.includes(node) && optional.some(covers)) continue;
    taken.push({ x, y, half });
    painter.text(x, y, text, style);
  }
}
