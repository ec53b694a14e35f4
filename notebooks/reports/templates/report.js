// Every figure starts as a picture, and is replaced by its live form only once that has drawn.

const { figures, sources } = JSON.parse(document.getElementById("figures").textContent);
const modules = new Map();
const SHRINKAGE = 0.1; // how much wider than its room a chart may be drawn

// What a widget's module needs of a Jupyter model, with no kernel behind it.
function standInModel({ state, buffers }) {
  for (const { path, data } of buffers) {
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    const holder = path.slice(0, -1).reduce((part, key) => part[key], state);
    holder[path.at(-1)] = new DataView(bytes.buffer);
  }
  let listeners = [];
  return {
    get: (key) => state[key],
    set(key, value) {
      if (JSON.stringify(state[key]) === JSON.stringify(value)) return;
      state[key] = value;
      for (const [event, call] of listeners) if (event === `change:${key}`) call();
    },
    on(events, call) {
      listeners = [...listeners, ...events.split(" ").map((event) => [event, call])];
    },
    off(events, call) {
      const named = (event) => !events || events.split(" ").includes(event);
      listeners = listeners.filter(([event, other]) => !named(event) || (call && other !== call));
    },
    save_changes() {},
    send() {},
  };
}

async function drawWidget(figure, el) {
  if (!modules.has(figure.esm)) {
    const style = document.head.appendChild(document.createElement("style"));
    style.textContent = sources[figure.css];
    const code = new Blob([sources[figure.esm]], { type: "text/javascript" });
    modules.set(figure.esm, import(URL.createObjectURL(code)));
  }
  const module = await modules.get(figure.esm);
  await module.default.render({ model: standInModel(figure), el });
}

// A chart laid out for less room: panels and legends go below one another, and plots get narrower.
function narrowed(spec, room, plotWidth) {
  const lines = (text, size) => [text].flat().flatMap((line) => wrapped(line, room / (0.56 * size)));
  const fit = ({ hconcat, vconcat = hconcat, ...part }) => {
    if (vconcat) return { ...part, vconcat: vconcat.map(fit) };
    if (part.spec) return { ...part, columns: 1, spec: fit(part.spec) };
    const width = part.width ?? part.layer?.find((layer) => layer.width)?.width;
    const layer = part.layer?.map(({ width: _, ...rest }) => rest);
    return { ...part, ...(layer && { layer }), width: Math.min(plotWidth, Number(width) || plotWidth) };
  };
  const config = structuredClone(spec.config ?? {});
  config.legend = { ...config.legend, orient: "bottom", direction: "vertical", labelLimit: 0.6 * room };
  config.legend.layout = { bottom: { direction: "vertical" } };
  config.axis = { ...config.axis, labelLimit: 0.35 * room };
  const title = spec.title?.text && { ...spec.title, frame: "bounds", text: lines(spec.title.text, 13) };
  if (title?.subtitle) title.subtitle = lines(title.subtitle, 11);
  const stacked = (key, value) => (key === "legend" && value ? { ...value, columns: 1 } : value);
  return JSON.parse(JSON.stringify({ ...fit(spec), ...(title && { title }), config }, stacked));
}

function wrapped(text, length) {
  return text.match(new RegExp(`\\S(.{0,${Math.floor(length)}}(?=\\s|$)|\\S*)`, "g")) ?? [];
}

async function drawChart({ spec }, el) {
  const actions = { export: true, source: false, compiled: false, editor: false };
  const options = { mode: "vega-lite", renderer: "svg", actions, scaleFactor: 3 };
  const room = el.parentNode.clientWidth;
  const excess = () => el.querySelector("svg.marks").viewBox.baseVal.width - room;
  let { view } = await vegaEmbed(el, spec, options);
  let plotWidth = room;
  for (let turn = 0; turn < 3 && excess() > SHRINKAGE * room; turn++) {
    if (turn) plotWidth = Math.max(plotWidth - excess(), 0.3 * room);
    view.finalize();
    ({ view } = await vegaEmbed(el, narrowed(spec, room, plotWidth), options));
  }
  // What still does not fit is scrolled, since shrinking it would make its text too small.
  el.style.setProperty("--least-width", `${(room + excess()) / (1 + SHRINKAGE)}px`);
  // A finger does not hover, so a tap shows the tooltip.
  view.addEventListener("click", (event, item) => view.tooltip()(null, event, item, item?.tooltip));
}

// After a tap, a resting mouse "leaves" the mark, which would hide the tooltip again.
let tapped = null;
for (const type of ["pointerdown", "pointermove"]) {
  addEventListener(type, (event) => (tapped = event.pointerType === "touch" ? event.target : null));
}
addEventListener("mouseout", (event) => event.target === tapped && event.stopPropagation(), true);

for (const holder of document.querySelectorAll("figure[data-figure]")) {
  const figure = figures[holder.dataset.figure];
  const el = holder.appendChild(document.createElement("div"));
  el.className = "live";
  try {
    await (figure.spec ? drawChart : drawWidget)(figure, el);
    holder.dataset.live = "";
  } catch (error) {
    el.remove();
    console.error(error);
  }
}
document.body.dataset.ready = "";
