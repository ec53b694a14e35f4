// NetworkView: ties the model's traits and the reader's gestures to the drawing.

import { State, button, clamp, counted, element, formatCount } from "./dom.js";
import {
  LinkLayer,
  bundle,
  paintBundles,
  paintLabels,
  paintNodes,
  signBundles,
} from "./network-draw.js";
import { Graph } from "./network-graph.js";
import { edgeLines, legendEntries, nodeLines, significanceSlider } from "./network-text.js";
import { watchScene } from "./payload.js";
import { Stage } from "./stage.js";

const MOST_LIVE_LINKS = 1500; // drawn anew on every frame, around a hovered or dragged node
const MOST_AUTOMATIC_LABELS = 60;

class NetworkView {
  constructor(state) {
    Object.assign(this, { state, camera: { zoom: 1, x: 0, y: 0 }, matches: [], hovered: {} });
    [this.links, this.focusLinks] = [new LinkLayer(), new LinkLayer()];
    this.controls = {
      search: element("input", {
        type: "search",
        placeholder: "Search",
        "aria-label": "Search nodes",
        title: "Enter selects the matches; Shift+Enter adds them",
        input: () => this.graph && this.refocus(),
        keydown: (event) => event.key === "Enter" && this.acceptSearch(event),
      }),
      color: state.menu("color", "Colour"),
      size: state.menu("size", "Size"),
      positive: state.checkbox("show_positive", "Positive"),
      negative: state.checkbox("show_negative", "Negative"),
      unlinked: state.checkbox("show_unlinked", "Unlinked"),
      labels: state.checkbox("show_labels", "Labels"),
      slider: significanceSlider(state),
    };
    this.stage = new Stage(state, this, "network", Object.values(this.controls));
    this.widen = button("Add neighbours", "Add the neighbours to the selection", () =>
      this.pickNeighbours(),
    );
    const relayout = button("Lay out", "Lay out again", () => state.ask("relayout"));
    relayout.hidden = this.widen.hidden = true;
    state.ask("ping").then(() => (relayout.hidden = false)); // only a kernel can lay out
    this.stage.tools.prepend(this.widen, relayout);
    const on = (names, react) => state.watch(names, () => this.graph?.home && react());
    on(["show_unlinked", "show_labels"], () => this.resize());
    on(["color", "size"], () => this.restyle());
    on(["_highlight"], () => this.restyle(!state.get("show_unlinked"))); // it can add nodes
    on(["show_positive", "show_negative", "max_log10_p"], () => this.refilter());
    on(["_picked"], () => this.refocus());
    on(["_moved"], () => this.followDrags());
    watchScene(state, (scene) => this.open(scene));
  }

  open(scene) {
    const before = this.graph?.scene.xy ?? [];
    if (before.length !== scene.xy.length || before.some((value, at) => value !== scene.xy[at])) {
      Object.assign(this.camera, { zoom: 1, x: 0, y: 0 });
    }
    this.graph = new Graph(scene, this.camera);
    this.hovered = {};
    const { color, size, positive, negative, unlinked, slider } = this.controls;
    const columns = [["", "none"], ...scene.columns.map(({ name }) => [name, name])];
    color.offer(columns);
    size.offer(columns);
    slider.offer(scene);
    positive.hidden = negative.hidden = !scene.sign.includes(-1) && this.state.get("show_positive");
    unlinked.hidden = !this.graph.degree.includes(0);
    this.stage.open(scene.simulated);
  }

  /** A trait that refers to nodes by position, unless it is about another scene. */
  current(name) {
    const value = this.state.get(name);
    return value.revision === this.graph.scene.revision ? value : {};
  }

  send(name, value) {
    this.state.set(name, { revision: this.graph.scene.revision, ...value });
  }

  resize() {
    this.restyle(true);
  }

  restyle(reframe = false) {
    const { graph, state, stage } = this;
    this.groups = this.current("_highlight").groups ?? [];
    graph.style(state.get("color"), state.get("size"), this.groups, state.get("show_unlinked"));
    if (reframe) {
      this.applyDrags();
      graph.frame(stage.width, stage.height, state.get("show_labels"));
    }
    graph.project();
    if (reframe) this.refilter();
    else this.refocus();
  }

  refilter() {
    this.graph.filter(
      ...["show_positive", "show_negative", "max_log10_p"].map((name) => this.state.get(name)),
    );
    this.links.restart(this.graph, signBundles(this.graph, this.graph.edges));
    this.hovered = {};
    this.refocus();
  }

  /** Work out what stands out: search matches, or else the selection and the highlights. */
  refocus(smoothly = false) {
    const { graph, groups } = this;
    const { nodes = [], edge = null } = this.current("_picked");
    const query = this.controls.search.value.trim();
    this.matches = graph.search(query);
    this.edge = edge;
    this.ringed = new Set(
      query ? this.matches : [...nodes, ...(edge === null ? [] : graph.ends(edge))],
    );
    const onlyEdge = edge !== null && this.ringed.size <= 2;
    this.focusEdges = query || onlyEdge ? [] : graph.touching(this.ringed);
    this.lit = null;
    if (query || (this.ringed.size && !onlyEdge) || groups.some((group) => group.nodes)) {
      const neighbours = this.focusEdges.flatMap((focused) => graph.ends(focused));
      this.lit = new Set([
        ...this.ringed,
        ...neighbours,
        ...groups.flatMap((group) => group.nodes ?? group.pairs),
      ]);
    }
    const { fades } = graph.scene;
    this.fade = this.lit || groups.length ? fades.focus : onlyEdge ? fades.link : 1;
    const sparse = graph.edges.length <= fades.mostSparse;
    if (groups.length && sparse && !query && !this.ringed.size) this.fade = fades.sparse;
    const leaves = (focused) => graph.ends(focused).some((node) => !this.ringed.has(node));
    this.widen.hidden = !this.focusEdges.some(leaves);
    this.focusLinks.restart(graph, this.focusBundles(), smoothly);

    const status = [counted(graph.count, "node"), counted(graph.edges.length, "link")];
    if (query) status.push(`${formatCount(this.matches.length)} found`);
    else if (onlyEdge) status.push(edgeLines(graph, edge).slice(0, 2).join(": "));
    else if (nodes.length)
      status.push(
        nodes.length > 1
          ? `${counted(nodes.length, "node")} selected`
          : `selected: ${graph.scene.labels[nodes[0]]}`,
      );
    const choose = (...choice) => this.pickCategory(...choice);
    this.stage.describe(status.join(" · "), legendEntries(graph, this.state, groups, choose));
    this.stage.redraw();
  }

  focusBundles() {
    const { graph, groups, focusEdges } = this;
    const highlighted = groups
      .filter(({ pairs }) => pairs)
      .map((group) => bundle(graph, group));
    return [...signBundles(graph, focusEdges), ...highlighted];
  }

  draw(painter, theme) {
    const { graph, hovered, stage } = this;
    const deadline = performance.now() + (stage.frames ? 10 : 100);
    const done =
      stage.moving || [this.focusLinks, this.links].every((layer) => layer.advance(deadline));
    const fade = hovered.lit ? graph.scene.fades.focus : 1;
    const opacity = graph.ceiling * Math.min(fade, this.fade);
    this.links.show(painter, graph.transform, opacity);
    if (theme.dark) this.links.show(painter, graph.transform, opacity / 2); // faint lines sink into black
    if (!this.held) this.focusLinks.show(painter, graph.transform, fade);
    const live = this.held ?? hovered.edges ?? [];
    paintBundles(painter, graph, signBundles(graph, live.slice(0, MOST_LIVE_LINKS)));
    this.paintForeground(painter, theme, hovered);
    return done;
  }

  figure(painter, theme) {
    const { graph } = this;
    paintBundles(painter, graph, signBundles(graph, graph.edges));
    painter.rectangle(0, 0, graph.width, graph.height, theme.paper, 1 - graph.ceiling * this.fade);
    paintBundles(painter, graph, this.focusBundles());
    this.paintForeground(painter, theme, {});
  }

  paintForeground(painter, theme, hovered) {
    const { graph } = this;
    const ringed = new Set([...this.ringed, ...(hovered.nodes ?? [])]);
    const lit = hovered.lit ?? this.lit;
    const inSight = graph.inSight();
    const plain = inSight.filter((node) => !ringed.has(node));
    paintNodes(painter, theme, graph, plain, lit);
    // These pass over other nodes, so as not to seem to end at them.
    for (const edge of [hovered.edge ?? null, this.edge]) {
      if (edge === null) continue;
      const { pen, ...link } = signBundles(graph, [edge]).find((signed) => signed.pairs.length);
      const pens = [
        { color: theme.paper, width: 5, dash: [] },
        { ...pen, width: 2.5, opacity: 1 },
      ];
      paintBundles(
        painter,
        graph,
        pens.map((style) => ({ ...link, pen: style })),
      );
    }
    const chosen = inSight.filter((node) => ringed.has(node));
    paintNodes(painter, theme, graph, chosen, null, true);

    const few = this.camera.zoom > 1 && inSight.length <= MOST_AUTOMATIC_LABELS;
    const labelled = few || this.state.get("show_labels");
    const clear = (node) => graph.scene.labelScales[node] <= graph.transform.scale;
    const told = (node) =>
      (ringed.has(node) && ringed.size <= 20) ||
      (labelled && clear(node) && (ringed.has(node) || (lit?.has(node) ?? true)));
    paintLabels(painter, theme, graph, inSight.filter(told));
  }

  pan(dx, dy) {
    this.camera.x += dx;
    this.camera.y += dy;
    this.graph.project();
  }

  zoom(factor, point) {
    const { camera, stage } = this;
    const zoom = clamp(camera.zoom * factor, 0.3, 200);
    const growth = zoom / camera.zoom - 1;
    camera.zoom = zoom;
    this.pan(
      growth * (camera.x + stage.width / 2 - point.x),
      growth * (camera.y + stage.height / 2 - point.y),
    );
  }

  fit() {
    Object.assign(this.camera, { zoom: 1, x: 0, y: 0 });
    this.graph.frame(this.stage.width, this.stage.height, this.state.get("show_labels"));
    this.graph.project();
  }

  settle() {
    this.links.restart(this.graph, signBundles(this.graph, this.graph.edges), true);
    this.refocus(true);
  }

  /** The node under a point, or else the link; only a selection's own links can be hit. */
  under(point) {
    const node = point && this.graph.nodeAt(point);
    const candidates = this.focusEdges.length ? this.focusEdges : this.graph.edges;
    return { node, edge: point && node === null ? this.graph.edgeAt(point, candidates) : null };
  }

  hover(point) {
    const { graph } = this;
    const { node, edge } = this.under(point);
    if (node !== (this.hovered.node ?? null) || edge !== (this.hovered.edge ?? null)) {
      this.hovered = { node, edge, nodes: edge === null ? [] : graph.ends(edge) };
      if (node !== null) {
        const edges = graph.touching(new Set([node]));
        const lit = edges.length
          ? new Set(edges.flatMap((touching) => graph.ends(touching)))
          : null;
        Object.assign(this.hovered, { nodes: [node], edges, lit });
      }
      this.stage.canvas.style.cursor = this.hovered.nodes.length ? "pointer" : "";
      this.stage.redraw();
    }
    if (node !== null) return nodeLines(graph, node);
    return edge === null ? null : edgeLines(graph, edge);
  }

  /** Selecting just two linked nodes selects their link too, which a keyboard can also do. */
  pick(chosen, adding = false, edge = null) {
    const { graph } = this;
    const nodes = new Set([...((adding && this.current("_picked").nodes) || []), ...chosen]);
    const joins = (edge) => new Set(graph.ends(edge).filter((node) => nodes.has(node))).size === 2;
    edge ??= nodes.size === 2 ? graph.touching(nodes).find(joins) : null;
    this.controls.search.value = "";
    this.send("_picked", { nodes: [...nodes], edge: edge ?? null });
    this.refocus();
  }

  pickNeighbours() {
    this.pick([...this.ringed, ...this.focusEdges.flatMap((edge) => this.graph.ends(edge))]);
  }

  pickCategory(name, level, adding) {
    const { codes, color_key: key } = this.graph.column(name);
    const listed = new Set(key.map((entry) => entry.level));
    const last = level === key.at(-1).level; // the last key also stands for the levels with none
    this.pick(
      this.graph.shown.filter(
        (node) => codes[node] === level || (last && !listed.has(codes[node])),
      ),
      adding,
    );
  }

  click(point, adding) {
    const { node, edge } = this.under(point);
    const { nodes = [] } = this.current("_picked");
    if (adding && nodes.includes(node)) this.pick(nodes.filter((other) => other !== node));
    else if (node !== null) this.pick([node], adding);
    else this.pick(edge === null ? [] : this.graph.ends(edge), adding, adding ? null : edge);
  }

  box(from, to) {
    this.pick(this.graph.within(from, to));
  }

  clear() {
    this.pick([]);
  }

  acceptSearch(event) {
    event.stopPropagation();
    const { matches } = this;
    if (!matches.length) return;
    this.pick(matches, event.shiftKey);
    const inSight = new Set(this.graph.inSight());
    if (!matches.every((node) => inSight.has(node))) this.stage.fit();
  }

  grab(point) {
    const { graph } = this;
    const node = graph.nodeAt(point);
    if (node === null) return null;
    const nodes = this.ringed.has(node) && this.edge === null ? this.ringed : new Set([node]);
    this.held = graph.touching(nodes);
    const held = new Set(this.held);
    this.links.restart(
      graph,
      signBundles(
        graph,
        graph.edges.filter((edge) => !held.has(edge)),
      ),
      true,
    );
    const move = (dx, dy) => {
      for (const moving of nodes) {
        graph.xy[2 * moving] += dx / graph.transform.scale;
        graph.xy[2 * moving + 1] -= dy / graph.transform.scale;
      }
      graph.project();
    };
    const drop = () => {
      this.held = null;
      if (graph !== this.graph) return;
      // All drags so far, since a busy kernel only gets the last of several messages.
      const places = { ...this.current("_moved").nodes };
      for (const moved of nodes) places[moved] = [graph.xy[2 * moved], graph.xy[2 * moved + 1]];
      this.send("_moved", { nodes: places });
      this.settle();
    };
    return { move, drop };
  }

  applyDrags() {
    for (const [node, place] of Object.entries(this.current("_moved").nodes ?? {})) {
      this.graph.xy.set(place, 2 * node);
    }
  }

  followDrags() {
    if (this.held) return;
    this.applyDrags();
    this.graph.project();
    this.settle();
  }
}

export default {
  render({ model, el }) {
    const state = new State(model);
    el.append(new NetworkView(state).stage.root);
    return () => state.close();
  },
};
