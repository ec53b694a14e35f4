import { button, element, saveFile } from "./dom.js";

function render({ model, el }) {
  const choices = model.get("names").map((name) => new Option(name));
  const select = element("select", { "aria-label": "File to download" }, ...choices);
  const message = element("span", { role: "alert" });
  const view = Math.random(); // every view hears the answer, and only the one that asked saves it
  const ask = () => model.send({ name: select.value, view });
  el.classList.add("bilink-transfer");
  el.append(select, button("Download", "Download", ask), message);

  function save(answer, buffers) {
    if (answer.view !== view) return;
    message.textContent = answer.error ?? "";
    if (!answer.error) saveFile(new Blob(buffers), answer.name);
  }
  model.on("msg:custom", save);
  return () => model.off("msg:custom", save);
}

export default { render };
