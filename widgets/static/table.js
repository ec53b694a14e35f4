import { State, button, element } from "./dom.js";

function render({ model, el }) {
  const state = new State(model);
  const [head, body] = [element("tr"), element("tbody")];
  const caption = element("span", { role: "status" });
  const turn = (pages) => () => model.send({ turn: pages });
  const back = button("\u2039", "Previous page", turn(-1));
  const on = button("\u203a", "Next page", turn(1));
  const table = element("table", {}, element("thead", {}, head), body);
  el.classList.add("bilink-table");
  el.dataset.lmSuppressShortcuts = true; // or JupyterLab takes the Enter key
  el.append(element("div", {}, table), element("footer", {}, caption, back, on));

  function update() {
    const page = state.get("page");
    const cell = (tag, place, content) =>
      element(tag, { class: page.numeric[place] ? "bilink-number" : "" }, content);
    const focusable = () => [...table.querySelectorAll("button, [tabindex]")];
    const focused = focusable().indexOf(document.activeElement);
    head.replaceChildren(
      ...page.columns.map((name, place) => {
        const sort = () => model.send({ sort: name });
        const heading = cell("th", place, button(name, `Sort by ${name}`, sort));
        if (name === page.sort) heading.ariaSort = page.ascending ? "ascending" : "descending";
        return heading;
      }),
    );
    body.replaceChildren(
      ...page.rows.map(([id, ...texts]) => {
        const click = () => model.send({ pick: id, revision: page.revision });
        const keydown = (event) => {
          if (event.key !== "Enter" && event.key !== " ") return;
          event.preventDefault();
          click();
        };
        const cells = texts.map((text, place) =>
          Object.assign(cell("td", place, text), { title: text.length > 20 ? text : "" }),
        );
        const current = id === page.marked;
        return element("tr", { tabindex: 0, "aria-current": current, click, keydown }, ...cells);
      }),
    );
    focusable()[focused]?.focus({ preventScroll: true });
    caption.textContent = page.caption;
    [back.disabled, on.disabled] = [page.first, page.last];
  }
  state.watch(["page"], update);
  update();
  return () => state.close();
}

export default { render };
