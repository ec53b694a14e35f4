import { State, button, element, formatCount } from "./dom.js";

// Jupyter drops its connection to the kernel on a message of 10 MB, so files go in pieces.
const PIECE_BYTES = 2 ** 21;

function render({ model, el }) {
  const input = element("input", { type: "file", change: () => input.files[0] && begin() });
  const message = element("span", { role: "status" });
  el.classList.add("bilink-transfer");
  const [state, chosen] = [new State(model), element("span")];
  const label = model.get("description");
  const remove = button("×", "Remove this file", () => model.send({ remove: true }));
  el.append(element("label", {}, label, input), chosen, remove, message);
  const update = () => (remove.hidden = !(chosen.textContent = state.get("file_name")));
  state.watch(["file_name"], update);
  update();
  let file, upload;

  function begin() {
    [file, upload] = [input.files[0], Math.random()];
    input.value = ""; // or choosing a corrected file of the same name would be no change
    const [size, most] = [Math.ceil(file.size / 1e6), model.get("most_megabytes")];
    if (size <= most) return send({ upload, start: 0 });
    message.textContent =
      `This file has ${formatCount(size)} MB; the limit is ${most} MB. ` +
      "Read it in a cell, and pass the data to the widget.";
  }

  async function send(request) {
    if (request.upload !== upload) return;
    const { start } = request;
    const [name, last] = [file.name, start + PIECE_BYTES >= file.size];
    const piece = await file.slice(start, start + PIECE_BYTES).arrayBuffer();
    message.textContent = last ? "" : `Uploading, ${Math.round((100 * start) / file.size)}%`;
    model.send({ ...request, name, last }, undefined, [piece]);
  }
  model.on("msg:custom", send);
  state.endings.push(() => model.off("msg:custom", send));
  return () => state.close();
}

export default { render };
