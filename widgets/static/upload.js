import { element, formatCount } from "./dom.js";

// Jupyter drops its connection to the kernel on a message of 10 MB, so files go in pieces.
const PIECE_BYTES = 2 ** 21;

function render({ model, el }) {
  const input = element("input", { type: "file", change: () => input.files[0] && begin() });
  const message = element("span", { role: "status" });
  el.classList.add("bilink-transfer");
  el.append(element("label", {}, "Data file", input), message);
  let file, upload;

  function begin() {
    [file, upload] = [input.files[0], Math.random()];
    const [size, most] = [Math.ceil(file.size / 1e6), model.get("most_megabytes")];
    if (size <= most) return send({ upload, start: 0 });
    message.textContent =
      `This file has ${formatCount(size)} MB; the limit is ${most} MB. ` +
      "Read it with bilink.read and pass the result to the widget.";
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
  return () => model.off("msg:custom", send);
}

export default { render };
