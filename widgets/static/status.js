import { State, button, element } from "./dom.js";

// ipywidgets' sliders and play buttons have no name that a screen reader can speak.
function nameControls(panel) {
  for (const slider of panel.querySelectorAll(".widget-slider")) {
    const name = slider.querySelector(".widget-label").textContent;
    const handles = slider.querySelectorAll('[role="slider"]');
    const ends = handles.length > 1 ? [", from", ", to"] : [""];
    handles.forEach((handle, place) => handle.setAttribute("aria-label", name + ends[place]));
  }
  const names = ["Play or pause", "Back to the start", "Repeat"];
  for (const play of panel.querySelectorAll(".widget-play")) {
    play.querySelectorAll("button").forEach((control, place) => (control.title = names[place]));
  }
}

/** The panel reaches the page after this view is made, and its parts arrive one by one. */
function nameControlsOnArrival(el) {
  const parts = new MutationObserver(() => nameControls(el.closest(".bilink-panel") ?? el));
  const arrival = new ResizeObserver(() => {
    const panel = el.closest(".bilink-panel");
    if (!panel) return;
    arrival.disconnect();
    nameControls(panel);
    parts.observe(panel, { childList: true, subtree: true });
  });
  arrival.observe(el);
  return () => [parts, arrival].forEach((observer) => observer.disconnect());
}

function render({ model, el }) {
  const state = new State(model);
  const action = (text, name) => button(text, text, () => model.send({ action: name }));
  const bar = element("progress");
  const label = element("span");
  const message = element("span", { role: "alert" });
  const work = element("div", { class: "bilink-work" }, label, bar, action("Stop", "stop"));
  const problem = element(
    "div",
    { class: "bilink-problem" },
    message,
    action("Try again", "retry"),
  );
  el.classList.add("bilink-status");
  el.append(work, problem);

  function update() {
    const { label: text = "Working", done, total } = state.get("progress");
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    label.textContent = text;
    bar.setAttribute("aria-label", text);
    message.textContent = state.get("error");
    work.hidden = !state.get("busy");
    problem.hidden = !state.get("error");
    el.toggleAttribute("data-busy", !work.hidden);
    el.toggleAttribute("data-failed", !problem.hidden);
  }
  state.watch(["busy", "progress", "error"], update);
  state.endings.push(nameControlsOnArrival(el));
  update();
  return () => state.close();
}

export default { render };
