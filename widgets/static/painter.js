// Two painters with the same methods, so that one drawing routine serves the screen, PNG and SVG.

const FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const NOT_XML = /[\x00-\x1f\ufffe\uffff]|\p{Surrogate}/gu;
let ruler;

export function textWidth(text, size = 12) {
  ruler ??= document.createElement("canvas").getContext("2d");
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function corners(x, y, radius, shape) {
  return [0, 1, 2, 3].map((corner) => {
    const angle = ((corner + (shape === "square" ? 0.5 : 0)) * Math.PI) / 2;
    return [x + 1.25 * radius * Math.cos(angle), y + 1.25 * radius * Math.sin(angle)];
  });
}

export class CanvasPainter {
  constructor(width, height, ratio, canvas = document.createElement("canvas"), options = {}) {
    canvas.width = Math.max(1, Math.round(width * ratio));
    canvas.height = Math.max(1, Math.round(height * ratio));
    Object.assign(this, { canvas, ratio, context: canvas.getContext("2d", options) });
    this.context.scale(ratio, ratio);
  }

  /** Set the style of the lines that follow. */
  pen({ color, width = 1, opacity = 1, dash = [] }) {
    // Lines of at most one device pixel take a far quicker path; opacity makes up the ink.
    const drawn = width < 1 ? Math.min(width, 0.99 / this.ratio) : width;
    const globalAlpha = Math.min(1, (opacity * width) / drawn);
    Object.assign(this.context, { strokeStyle: color, lineWidth: drawn, globalAlpha });
    this.context.setLineDash(dash);
  }

  line(x1, y1, x2, y2) {
    const { context } = this;
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
    context.stroke();
  }

  curve(x1, y1, pullX, pullY, x2, y2) {
    const { context } = this;
    context.beginPath();
    context.moveTo(x1, y1);
    context.quadraticCurveTo(pullX, pullY, x2, y2);
    context.stroke();
  }

  rectangle(x, y, width, height, color, opacity = 1) {
    Object.assign(this.context, { fillStyle: color, globalAlpha: opacity });
    this.context.fillRect(x, y, width, height);
  }

  mark(x, y, radius, shape, color, opacity = 1, outline = null, outlineWidth = 0.8) {
    const { context } = this;
    if (radius * this.ratio < 1.3 && !outline) {
      return this.rectangle(
        x - 0.9 * radius,
        y - 0.9 * radius,
        1.8 * radius,
        1.8 * radius,
        color,
        opacity,
      );
    }
    context.beginPath();
    if (shape === "circle") context.arc(x, y, radius, 0, 2 * Math.PI);
    else for (const corner of corners(x, y, radius, shape)) context.lineTo(...corner);
    context.closePath();
    context.fillStyle = color;
    context.globalAlpha = opacity;
    context.fill();
    if (!outline) return;
    this.pen({ color: outline, width: outlineWidth });
    context.stroke();
  }

  text(
    x,
    y,
    text,
    { color, size = 12, anchor = "start", halo = null, bold = false, turned = false },
  ) {
    const { context } = this;
    if (turned) {
      context.save();
      context.transform(0, -1, 1, 0, x, y);
      this.text(0, 0, text, { color, size, anchor });
      return context.restore();
    }
    context.font = `${bold ? "bold " : ""}${size}px ${FONT}`;
    context.textAlign = anchor === "middle" ? "center" : anchor;
    if (halo) {
      this.pen({ color: halo, width: 2.5 });
      context.lineJoin = "round";
      context.strokeText(text, x, y + 4);
    }
    Object.assign(context, { fillStyle: color, globalAlpha: 1 });
    context.fillText(text, x, y + 4);
  }

  image(canvas, x, y, width, height, opacity = 1) {
    this.context.globalAlpha = opacity;
    this.context.drawImage(canvas, x, y, width, height);
  }

  /** Run `draw` with the origin moved to a box that nothing may leave. */
  within(x, y, width, height, draw) {
    this.context.save();
    this.context.translate(x, y);
    this.context.beginPath();
    this.context.rect(0, 0, width, height);
    this.context.clip();
    draw();
    this.context.restore();
  }

  blob() {
    return new Promise((resolve) => this.canvas.toBlob(resolve));
  }
}

function svgElement(parent, tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) node.setAttribute(name, value.toFixed ? +value.toFixed(2) : value);
  }
  parent?.append(node);
  return node;
}

export class SvgPainter {
  constructor(width, height) {
    const viewBox = `0 0 ${width} ${height}`;
    this.ratio = 3;
    this.root = this.parent = svgElement(null, "svg", {
      width,
      height,
      viewBox,
      "font-family": FONT,
    });
  }

  pen({ color, width = 1, opacity = 1, dash = [] }) {
    this.lines = svgElement(this.parent, "g", {
      stroke: color,
      "stroke-width": width,
      "stroke-opacity": opacity,
      "stroke-dasharray": dash.join(" ") || null,
    });
  }

  line(x1, y1, x2, y2) {
    svgElement(this.lines, "line", { x1, y1, x2, y2 });
  }

  curve(...points) {
    const [x, y, ...rest] = points.map((value) => value.toFixed(2));
    svgElement(this.lines, "path", { d: `M${x} ${y}Q${rest.join(" ")}`, fill: "none" });
  }

  rectangle(x, y, width, height, fill, opacity = 1) {
    svgElement(this.parent, "rect", { x, y, width, height, fill, opacity });
  }

  mark(cx, cy, r, shape, fill, opacity = 1, stroke = null, outlineWidth = 0.8) {
    const style = { fill, "fill-opacity": opacity, stroke, "stroke-width": outlineWidth };
    if (shape === "circle") return svgElement(this.parent, "circle", { cx, cy, r, ...style });
    const points = corners(cx, cy, r, shape)
      .flat()
      .map((value) => value.toFixed(2))
      .join(" ");
    svgElement(this.parent, "polygon", { points, ...style });
  }

  text(
    x,
    y,
    text,
    { color, size = 12, anchor = "start", halo = null, bold = false, turned = false },
  ) {
    svgElement(this.parent, "text", {
      x,
      y: y + 4,
      fill: color,
      "font-size": size,
      "font-weight": bold ? "bold" : null,
      "text-anchor": anchor,
      transform: turned ? `rotate(-90 ${x} ${y})` : null,
      ...(halo && {
        stroke: halo,
        "stroke-width": 2.5,
        "stroke-linejoin": "round",
        "paint-order": "stroke",
      }),
    }).textContent = text.replace(NOT_XML, " ");
  }

  image(canvas, x, y, width, height) {
    const href = canvas.toDataURL();
    svgElement(this.parent, "image", { x, y, width, height, href, preserveAspectRatio: "none" });
  }

  within(x, y, width, height, draw) {
    const outer = this.parent;
    this.parent = svgElement(outer, "svg", { x, y, width, height });
    draw();
    this.parent = outer;
  }

  blob() {
    return new Blob([new XMLSerializer().serializeToString(this.root)], { type: "image/svg+xml" });
  }
}
