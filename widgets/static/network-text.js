// The words of the network view: tooltips, the legend and the significance slider.

import { counted, element, formatCount, shorten } from "./dom.js";

/** A p-value from its logarithm, which stays finite where the value itself underflows. */
function formatP(log10p) {
  if (log10p >= -4) return String(+(10 ** log10p).toPrecision(2));
  const exponent = Math.floor(log10p + 0.0022);
  return `${(10 ** (log10p - exponent)).toFixed(1)}e${exponent}`;
}

export function nodeLines({ scene }, node) {
  const [label, id] = [scene.labels[node], scene.ids[node]];
  const values = scene.columns.map(({ name, texts, codes }) => [name, texts[codes[node]]]);
  const lines = values
    .filter(([, text]) => text !== label || label === id)
    .map((pair) => pair.join(": "));
  return [label === id || label.endsWith(`(${id})`) ? label : `${label} (${id})`, ...lines.slice(0, 12)].map((line) =>
    shorten(line, 120),
  );
}

export function edgeLines(graph, edge) {
  const { labels, sign, log10p, tested, directed, observed, expected, shared } = graph.scene;
  const ends = graph.ends(edge).map((node) => labels[node]);
  const lines = [ends.join(directed ? (tested ? " leads " : " → ") : " — ")];
  const kind = sign[edge] < 0 ? "Negative link" : "Positive link";
  if (tested || sign.includes(-1))
    lines.push(tested ? `${kind}, p = ${formatP(log10p[edge])}` : kind);
  const tenths = (values) => formatCount(values[edge] / 10);
  if (observed && expected)
    lines.push(
      `Observed ${tenths(observed)}, expected ${expected[edge] ? tenths(expected) : "under 0.1"}`,
    );
  if (shared) lines.push(counted(shared[edge] / 10, "shared event"));
  return lines;
}

/** `choose(column name, level, adding)` is called when a category's key is pressed. */
export function legendEntries(graph, state, groups, choose) {
  const { signs, sign, tested } = graph.scene;
  const entries = sign.length ? [] : [{ text: graph.count ? "No links" : "No nodes" }];
  [graph.edges.length - graph.negatives, graph.negatives].forEach((count, place) => {
    const style = signs[1 - place];
    const text = style.text ? `${formatCount(count)} ${style.text}` : counted(count, "link");
    if (count) entries.push({ ...style, text });
  });
  const hidden = sign.length - graph.edges.length;
  if (hidden) entries.push({ text: `${counted(hidden, "link")} hidden` });
  const unlinked = graph.shown.filter((node) => !graph.degree[node]).length;
  if (unlinked && sign.length) entries.push({ text: counted(unlinked, "unlinked node") });
  const [color, size] = [graph.column(state.get("color")), graph.column(state.get("size"))];
  for (const entry of color?.color_key ?? []) {
    const select = (event) => choose(color.name, entry.level, event.shiftKey);
    entries.push({ ...entry, choose: color.categorical && select });
  }
  for (const entry of size?.size_key ?? [])
    entries.push({ ...entry, radius: graph.usualRadius * entry.size });
  for (const { text, color, dash } of groups) if (text) entries.push({ text, color, dash });
  const limit = state.get("max_log10_p");
  if (tested && limit !== null) entries.push({ text: `p ≤ ${formatP(limit)}` });
  return entries;
}

/** Steps are equal shares of the links, since p-values span hundreds of orders of magnitude. */
export function significanceSlider(state) {
  let limits = [null];
  const input = element("input", {
    type: "range",
    min: 0,
    "aria-label": "Significance",
    input: () => state.model.set("max_log10_p", limits[input.value]),
    change: () => state.model.save_changes(), // Python hears of it once, on release
  });
  const output = element("span", { class: "bilink-limit" });
  const label = element(
    "label",
    { title: "Keep only the most significant links" },
    "Significance",
    input,
    output,
  );
  const update = () => {
    const limit = state.get("max_log10_p");
    input.value =
      limit === null ? 0 : limits.findLastIndex((step) => step === null || step >= limit);
    output.textContent = limit === null ? "all links" : `p ≤ ${formatP(limit)}`;
    input.setAttribute("aria-valuetext", output.textContent);
  };
  state.watch(["max_log10_p"], update);
  label.offer = ({ log10p, tested }) => {
    const roundedUp = (value) => (value < -20 ? Math.ceil(value) : Math.ceil(10 * value) / 10);
    const share = (step) =>
      roundedUp(log10p[Math.floor(((log10p.length - 1) * (99 - step)) / 100)]);
    label.hidden = !tested || !log10p.length;
    limits = [
      null,
      ...new Set(Array.from({ length: label.hidden ? 0 : 100 }, (_, step) => share(step))),
    ];
    input.max = limits.length - 1;
    update();
  };
  return label;
}
