// Elements and labelled controls. Users' text only ever enters the page as text nodes.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function button(text, label, click) {
  return element("button", { type: "button", title: label, "aria-label": label, click }, text);
}

/** Or a key typed in a menu would run JupyterLab's shortcut, and cut or retype the cell. Its
 * shortcuts match whatever has the focus, so marking an ancestor would not do. */
export function keepKeys(root) {
  root.addEventListener("focusin", ({ target }) => (target.dataset.lmSuppressShortcuts = "true"));
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const formatCount = (number) => number.toLocaleString("en-US");
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** The widget's model, with listeners that end when the view is removed. */
export class State {
  constructor(model) {
    this.model = model;
    this.endings = [];
  }

  get(name) {
    return this.model.get(name);
  }

  set(name, value) {
    this.model.set(name, value);
    this.model.save_changes();
  }

  watch(names, listener) {
    for (const name of names) {
      this.model.on(`change:${name}`, listener);
      this.endings.push(() => this.model.off(`change:${name}`, listener));
    }
  }

  /** Send the kernel an action; the promise is kept when it has been carried out. */
  ask(action) {
    const id = Math.random();
    return new Promise((resolve) => {
      const hear = (answer) => {
        if (answer.id !== id) return;
        this.model.off("msg:custom", hear);
        resolve();
      };
      this.model.on("msg:custom", hear);
      this.model.send({ action, id });
    });
  }

  /** JupyterLab tells its widgets of a restart, but not that their kernel was shut down. */
  kernelHasGone() {
    const kernel = this.model.widget_manager?.kernel;
    if (kernel) this.kernelId ??= kernel.id;
    return Boolean(this.kernelId) && (kernel?.id !== this.kernelId || kernel.status === "dead");
  }

  /** While this is on the page, it hides the picture that _kept.py leaves in the notebook. */
  pictureCover() {
    const picture = `.bilink-kept-${this.get("_token")}`;
    return element("style", {}, `${picture}, .jp-OutputArea-child:has(${picture}) {display: none}`);
  }

  close() {
    for (const end of this.endings) end();
  }

  checkbox(name, text) {
    const input = element("input", {
      type: "checkbox",
      change: () => this.set(name, input.checked),
    });
    const update = () => (input.checked = this.get(name));
    this.watch([name], update);
    update();
    return element("label", {}, input, text);
  }

  /** A menu, whose `offer` takes its choices as [value, text] pairs. */
  menu(name, text) {
    const change = () => this.set(name, select.value);
    const select = element("select", { "aria-label": text, change });
    const update = () => (select.value = this.get(name));
    this.watch([name], update);
    const label = element("label", {}, text, select);
    label.offer = (choices) => {
      select.replaceChildren(...choices.map(([value, words]) => new Option(words, value)));
      update();
    };
    return label;
  }
}
