import { State, button, element, keepKeys } from "./dom.js";

const PATIENCE_MS = 2000;
const DISCONNECTED = ".jupyter-widgets-disconnected";
const GONE = "The kernel has stopped, so this is the last result. Run the cell to go on.";
const SILENT = "The kernel is busy or has stopped, so the result may not match the controls.";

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
function onArrival(el, state, arrive) {
  const parts = new MutationObserver(() => nameControls(el.closest(".bilink-panel") ?? el));
  const arrival = new ResizeObserver(() => {
    const panel = el.closest(".bilink-panel");
    if (!panel) return;
    arrival.disconnect();
    keepKeys(panel);
    nameControls(panel);
    parts.observe(panel, { childList: true, subtree: true });
    if (!panel.parentElement.closest(".bilink-panel")) arrive(panel);
  });
  arrival.observe(el);
  state.endings.push(() => [parts, arrival].forEach((observer) => observer.disconnect()));
}

/** Controls would move over an old result, so say when no kernel is there to follow them. */
function watchKernel(panel, el, state) {
  const notice = element("div", { class: "bilink-silence", role: "alert", hidden: "" });
  el.append(notice);
  let silent = false;
  const update = () => {
    const gone = Boolean(panel.querySelector(DISCONNECTED)) || state.kernelHasGone();
    const text = gone ? GONE : silent ? SILENT : "";
    if (notice.textContent !== text) notice.textContent = text;
    notice.hidden = !gone && !silent;
    el.toggleAttribute("data-silent", silent);
    for (const toolbar of panel.querySelectorAll(".bilink-toolbar")) toolbar.inert = gone;
    return !gone;
  };
  const check = () => {
    if (!update()) return;
    const timer = setTimeout(() => ((silent = true), update()), PATIENCE_MS);
    state.ask("ping").then(() => (clearTimeout(timer), (silent = false), update()));
  };
  // After the control's own message, so that the answer means that the kernel has had that too.
  for (const type of ["change", "click", "keyup"])
    panel.addEventListener(type, () => setTimeout(check), true);
  const watching = setInterval(update, 1000);
  state.endings.push(() => clearInterval(watching));
  update();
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
  el.append(work, problem, state.pictureCover());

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
  onArrival(el, state, (panel) => watchKernel(panel, el, state));
  update();
  return () => state.close();
}

export default { render };
