// One scene as it lies on the screen: camera, node styles, filters, and what is under the pointer.

import { clamp } from "./dom.js";

/** An amount's place in the scene's tables of pens and ceilings. */
export const byAmount = (table, amount) =>
  table[Math.min(Math.round(4 * Math.log2(amount + 1)), table.length - 1)];
const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();

export class Graph {
  constructor(scene, camera) {
    const count = scene.labels.length;
    Object.assign(this, { scene, camera, count, arrow: scene.arrow, width: 0, height: 0 });
    this.xy = Float64Array.from(scene.xy);
    [this.x, this.y, this.radius] = [0, 0, 0].map(() => new Float64Array(count));
    this.degree = new Uint32Array(count);
    for (const node of scene.pairs) this.degree[node]++;
    this.nodes = [...scene.labels.keys()];
    scene.columns.forEach((column, index) => {
      column.codes = scene.codes.subarray(index * count, (index + 1) * count);
    });
  }

  column(name) {
    return this.scene.columns.find((column) => column.name === name);
  }

  ends(edge) {
    return [this.scene.pairs[2 * edge], this.scene.pairs[2 * edge + 1]];
  }

  style(colorName, sizeName, groups, showUnlinked) {
    const [color, size] = [this.column(colorName), this.column(sizeName)];
    const each = (column, key, usual) =>
      this.nodes.map((node) => column?.[key][column.codes[node]] ?? usual);
    this.fill = each(color, "colors", this.scene.plain);
    this.shape = each(color, "shapes", "circle");
    this.size = each(size, "sizes", 1);
    for (const { text, color, nodes = [] } of groups) {
      if (text) for (const node of nodes) this.fill[node] = color;
    }
    const highlighted = new Set(groups.flatMap((group) => group.nodes ?? group.pairs));
    this.shown = this.nodes.filter(
      (node) => showUnlinked || this.degree[node] || highlighted.has(node),
    );
    this.shown.sort((a, b) => this.size[b] - this.size[a]);
  }

  filter(showPositive, showNegative, maxLog10p) {
    const { sign, log10p, tested } = this.scene;
    const limit = tested ? Math.fround(maxLog10p ?? Infinity) : Infinity;
    this.edges = [];
    this.negatives = 0;
    for (let edge = 0; edge < sign.length && log10p[edge] <= limit; edge++) {
      if (!(sign[edge] > 0 ? showPositive : showNegative)) continue;
      this.edges.push(edge);
      if (sign[edge] < 0) this.negatives++;
    }
    this.ceiling = byAmount(this.scene.ceilings, this.edges.length);
  }

  /** Find the scale and centre at which every shown node is in sight. */
  frame(width, height, labelled) {
    const [[left, right], [low, high]] = [0, 1].map((axis) => {
      const values = Float64Array.from(this.shown, (node) => this.xy[2 * node + axis]).sort();
      return [values[0] ?? 0, values.at(-1) ?? 0];
    });
    const { margin, labelRoom, mostScale } = this.scene;
    const side = margin + (labelled ? Math.min(labelRoom, width / 8) : 0);
    const room = [Math.max(width - 2 * side, 20), height - 2 * margin];
    const scale = Math.min(room[0] / (right - left), room[1] / (high - low), mostScale);
    Object.assign(this, {
      width,
      height,
      home: { scale, x: (left + right) / 2, y: (low + high) / 2 },
    });
  }

  project() {
    const { camera, home, xy } = this;
    const scale = home.scale * camera.zoom;
    const left = this.width / 2 + camera.x - scale * home.x;
    const top = this.height / 2 + camera.y + scale * home.y;
    this.transform = { scale, left, top };
    const [lone, usual] = this.scene.radii.map(([reach, ...ends]) => clamp(scale * reach, ...ends));
    this.usualRadius = this.scene.pairs.length ? usual : lone;
    for (const node of this.nodes) {
      this.x[node] = left + scale * xy[2 * node];
      this.y[node] = top - scale * xy[2 * node + 1];
      this.radius[node] = this.size[node] * (this.degree[node] ? usual : lone);
    }
  }

  within(from, to) {
    const between = (value, a, b) => (value - a) * (value - b) <= 0;
    return this.shown.filter(
      (node) => between(this.x[node], from.x, to.x) && between(this.y[node], from.y, to.y),
    );
  }

  inSight() {
    return this.within({ x: -10, y: -10 }, { x: this.width + 10, y: this.height + 10 });
  }

  nodeAt({ x, y, reach }) {
    let [nearest, least] = [null, reach];
    for (const node of this.shown) {
      const gap = Math.hypot(this.x[node] - x, this.y[node] - y) - this.radius[node];
      if (gap < least) [nearest, least] = [node, gap];
    }
    return nearest;
  }

  edgeAt(point, edges) {
    const { x, y, scene } = this;
    let [nearest, least] = [null, (point.reach + 1) ** 2];
    for (const edge of edges) {
      const [a, b] = [scene.pairs[2 * edge], scene.pairs[2 * edge + 1]];
      const [dx, dy, px, py] = [x[b] - x[a], y[b] - y[a], point.x - x[a], point.y - y[a]];
      const along = clamp((px * dx + py * dy) / (dx * dx + dy * dy), 0, 1);
      const aside = 4 * scene.bends[edge] * along * (1 - along);
      const squared = (px - along * dx - aside * dy) ** 2 + (py - along * dy + aside * dx) ** 2;
      if (squared < least) [nearest, least] = [edge, squared];
    }
    return nearest;
  }

  /** The visible edges that have an end in a set of nodes. */
  touching(nodes) {
    const { pairs } = this.scene;
    if (!nodes.size) return [];
    return this.edges.filter(
      (edge) => nodes.has(pairs[2 * edge]) || nodes.has(pairs[2 * edge + 1]),
    );
  }

  /** Nodes whose label or id is the query, or else has all its words, in any case or order. */
  search(query) {
    const wanted = folded(query.trim());
    if (!wanted) return [];
    this.names ??= this.nodes.map((node) =>
      [this.scene.labels[node], this.scene.ids[node]].map(folded),
    );
    const exact = this.shown.filter((node) => this.names[node].includes(wanted));
    if (exact.length) return exact;
    const words = wanted.match(/[\p{Letter}\p{Number}]+/gu) ?? [wanted];
    const holds = (node, word) => this.names[node].some((name) => name.includes(word));
    return this.shown.filter((node) => words.every((word) => holds(node, word)));
  }
}
