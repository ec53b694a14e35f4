// Every figure starts as a picture, and is replaced by its live form only once that has drawn.

const { figures, sources } = JSON.parse(document.getElementById("figures").textContent);
const modules = new Map();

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

function drawChart({ spec }, el) {
  const actions = { export: true, source: false, compiled: false, editor: false };
  return vegaEmbed(el, spec, { mode: "vega-lite", renderer: "svg", actions, scaleFactor: 3 });
}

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
