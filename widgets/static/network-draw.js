// Paints a network's scene. Its colours, sizes, curves and places of labels come from _scene.py.

import { clamp } from "./dom.js";
import { byAmount } from "./network-graph.js";
import { CanvasPainter, textWidth } from "./painter.js";

/** Links of one style, with the pen that suits the ink they take. */
export function bundle(graph, { pairs, bends, color, dash }, arrows = false) {
  const { x, y, camera, scene } = graph;
  let ink = 0;
  for (let end = 0; end < pairs.length; end += 2) {
    const [a, b] = [pairs[end], pairs[end + 1]];
    ink += Math.sqrt((x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2);
  }
  // Zooming in spreads the same lines over more room.
  const [opacity, width] = byAmount(scene.pens, ink / camera.zoom ** 2);
  // In a thicket no single dash shows, and long ones are quicker to draw.
  if (opacity < 0.15) dash = dash.map((length) => 3 * length);
  return { pairs, bends, arrows, pen: { color, dash, opacity, width } };
}

/** The negative and the positive bundle of some edges. */
export function signBundles(graph, edges) {
  const { pairs, bends, sign, signs, directed } = graph.scene;
  const [negative, positive] = signs.map((style) => ({ ...style, pairs: [], bends: [] }));
  for (const edge of edges) {
    const links = sign[edge] < 0 ? negative : positive;
    links.pairs.push(pairs[2 * edge], pairs[2 * edge + 1]);
    links.bends.push(bends[edge]);
  }
  return [negative, positive].map((links) => bundle(graph, links, directed));
}

/** Paint one slice of every bundle, or with no slice given, all. */
export function paintBundles(painter, frame, bundles, slice = 0, slices = 1) {
  const { x, y, radius, width, height } = frame;
  for (const { pairs, bends, arrows, pen } of bundles) {
    const [first, last] = [slice, slice + 1].map((at) => Math.floor(bends.length * (at / slices)));
    const period = pen.dash.reduce((sum, length) => sum + length, 0);
    painter.pen(pen);
    for (let link = first; link < last; link++) {
      const [a, b] = [pairs[2 * link], pairs[2 * link + 1]];
      if ((x[a] < 0 && x[b] < 0) || (x[a] > width && x[b] > width)) continue;
      if ((y[a] < 0 && y[b] < 0) || (y[a] > height && y[b] > height)) continue;
      if (bends[link]) painter.curve(x[a], y[a], ...pull(frame, a, b, bends[link]), x[b], y[b]);
      else if (period) paintDashed(painter, x[a], y[a], x[b], y[b], width, height, link % period);
      else painter.line(x[a], y[a], x[b], y[b]);
    }
    if (!arrows) continue;
    painter.pen({ ...pen, dash: [] });
    for (let link = first; link < last; link++) {
      const [a, b] = [pairs[2 * link], pairs[2 * link + 1]];
      const [fromX, fromY] = pull(frame, a, b, bends[link]);
      const angle = Math.atan2(y[b] - fromY, x[b] - fromX);
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      const [tip, ...barbs] = frame.arrow.map(([back, aside]) => [
        x[b] - cos * (radius[b] + back) + sin * aside,
        y[b] - sin * (radius[b] + back) - cos * aside,
      ]);
      for (const barb of barbs) painter.line(...barb, ...tip);
    }
  }
}

/** The control point of a link's curve. */
function pull({ x, y }, a, b, bend) {
  const [dx, dy] = [x[b] - x[a], y[b] - y[a]];
  return [x[a] + dx / 2 + 2 * bend * dy, y[a] + dy / 2 - 2 * bend * dx];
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
    const { width, height, arrow } = graph;
    const [x, y, radius] = [graph.x, graph.y, graph.radius].map((values) => values.slice());
    const slices = Math.ceil(bundles.reduce((sum, { pairs }) => sum + pairs.length, 0) / 1000);
    if (!smoothly || !slices) this.finished = null;
    this.started = slices && {
      painter: new CanvasPainter(width, height, devicePixelRatio, undefined, {
        willReadFrequently: true,
      }),
      frame: { width, height, arrow, x, y, radius, ...graph.transform },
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

/** `lit` is the set of nodes that do not fade, or null for all. */
export function paintNodes(painter, theme, graph, nodes, lit, ring = false) {
  const { x, y, radius, fill, shape } = graph;
  const faded = graph.scene.fades.node;
  for (const node of lit ? nodes : []) {
    if (!lit.has(node)) painter.mark(x[node], y[node], radius[node], shape[node], fill[node], faded);
  }
  for (const node of nodes) {
    if (lit && !lit.has(node)) continue;
    const outline = ring ? theme.ink : radius[node] >= 2.5 ? theme.paper : null;
    const size = ring ? Math.max(radius[node], 2) : radius[node];
    const thickness = ring ? clamp(size / 3, 0.8, 1.8) : 0.8;
    painter.mark(x[node], y[node], size, shape[node], fill[node], 1, outline, thickness);
  }
}

export function paintLabels(painter, theme, graph, nodes) {
  const { labels, sides, labelSides, labelSize: size } = graph.scene;
  for (const node of nodes) {
    const [across, up] = sides[labelSides[node]];
    const half = textWidth(labels[node], size) / 2 + 1;
    const gap = graph.radius[node] + 1;
    const x = clamp(graph.x[node] + across * (gap + half), half, graph.width - half);
    const style = { color: theme.ink, halo: theme.paper, size, anchor: "middle" };
    painter.text(x, graph.y[node] - up * (gap + size / 2), labels[node], style);
  }
}
