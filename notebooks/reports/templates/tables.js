// Sorting, searching, paging and downloading for every table of the class "data".

const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const counted = (n) => n.toLocaleString("en-US");
const MORE_ROWS = 100;

// These write numbers as Python does for the rows that show without a script.
function number(value) {
  if (typeof value !== "number") return String(value);
  const size = Math.abs(value);
  if ((Number.isInteger(value) || size >= 100) && size < 1e12) {
    return value.toLocaleString("en-US", { maximumFractionDigits: 0, roundingMode: "halfEven" });
  }
  const digits = size < 1e-4 || size >= 1e12 ? value.toExponential(2) : value.toPrecision(3);
  return (Number(digits) === value ? digits.replace(/(\.\d*[1-9])0+(?=e|$)|\.0+(?=e|$)/, "$1") : digits).replace("e+", "e");
}

function share(value) {
  const part = 100 * value;
  if (part > 0 && part < 0.1) return "under 0.1%";
  if (part > 99.9 && part < 100) return "over 99.9%";
  const digits = (part > 0 && part < 1) || (part > 99 && part < 100) ? 1 : 0;
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${part.toLocaleString("en-US", { ...format, roundingMode: "halfEven" })}%`;
}

// Each column as a list: from the data packed beside the table, or else from its cells.
async function readColumns(table, kinds) {
  const packed = table.closest("[data-columns]")?.dataset.columns;
  if (!packed) {
    const rows = [...table.tBodies[0].rows];
    return kinds.map((kind, at) =>
      rows.map(({ cells }) => (kind === "text" ? cells[at].textContent.trim().replace(/\s+/g, " ") : JSON.parse(cells[at].dataset.value))),
    );
  }
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const columns = await new Response(stream).json();
  return columns.map(({ labels, values }) => (labels ? values.map((code) => labels[code] ?? null) : values));
}

function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^[-+=@\t\r]/.test(value) && Number.isNaN(Number(value)) ? `'${value}` : value; // not a formula
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function enliven(table, tableNumber) {
  const headings = [...table.tHead.rows[0].cells];
  const names = headings.map((heading) => heading.textContent);
  const kinds = headings.map((heading) => heading.className);
  const columns = await readColumns(table, kinds);
  const rows = [...table.tBodies[0].rows];
  const order = columns[0].map((_, row) => row);
  const firstShown = rows.length;
  let shown = firstShown;
  let haystack;

  const cellText = (row, at) => {
    const value = columns[at][row];
    if (kinds[at] === "text") return value ?? "";
    return value === null ? "n/a" : (kinds[at] === "share" ? share : number)(value);
  };
  const newRow = (row) => {
    const cells = kinds.map((className, at) => element("td", { className }, cellText(row, at)));
    cells.forEach((cell, at) => (cell.dataset.label = names[at]));
    return element("tr", {}, ...cells);
  };

  function matching() {
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    if (!words.length) return order;
    // Formatting every number of a long table would stall the page, so there only text is searched.
    const searched = [...kinds.keys()].filter((at) => kinds[at] === "text" || order.length <= 20_000);
    haystack ??= columns[0].map((_, row) => folded(searched.map((at) => cellText(row, at)).join("\n")));
    return order.filter((row) => words.every((word) => haystack[row].includes(word)));
  }

  function draw() {
    const found = matching();
    table.tBodies[0].replaceChildren(...found.slice(0, shown).map((row) => (rows[row] ??= newRow(row))));
    const of = found.length < order.length ? `${counted(found.length)} found in ${counted(order.length)}` : counted(order.length);
    status.textContent = `${found.length > shown ? `The first ${counted(shown)} of ` : ""}${of} row${order.length > 1 ? "s" : ""}`;
    more.hidden = found.length <= shown;
  }

  function sortBy(at) {
    const descending = headings[at].ariaSort === "ascending";
    for (const heading of headings) heading.ariaSort = null;
    headings[at].ariaSort = descending ? "descending" : "ascending";
    let keys = columns[at];
    if (kinds[at] === "text") {
      const labels = [...new Set(keys)].filter((label) => label !== null).sort(collator.compare);
      const ranks = new Map(labels.map((label, rank) => [label, rank]));
      keys = keys.map((label) => ranks.get(label) ?? null);
    }
    order.sort((a, b) => (keys[a] === null) - (keys[b] === null) || (keys[a] - keys[b]) * (descending ? -1 : 1));
    draw();
  }

  function download() {
    const mark = (value) => (table.closest("[data-simulated]") ? [value] : []);
    const lines = order.map((row) => [...columns.map((column) => column[row]), ...mark(true)]);
    const text = [[...names, ...mark("simulated")], ...lines].map((line) => `${line.map(csvField).join(",")}\n`);
    const href = URL.createObjectURL(new Blob(["\ufeff", text.join("")], { type: "text/csv" }));
    element("a", { href, download: `table-${tableNumber}.csv` }).click();
  }

  const status = element("span", { role: "status" });
  const more = element("button", { onclick: () => ((shown += Math.max(MORE_ROWS, shown)), draw()) }, "Show more");
  const search = element("input", { type: "search", placeholder: "Find rows", ariaLabel: `Find rows in table ${tableNumber}` });
  search.oninput = () => ((shown = firstShown), draw());
  headings.forEach((heading, at) => heading.replaceChildren(element("button", { onclick: () => sortBy(at) }, names[at])));
  table.querySelector(".extent")?.remove();
  table.after(element("div", { className: "table-tools" }, status, more, search, element("button", { onclick: download }, "Download CSV")));
  draw();
}

await Promise.all([...document.querySelectorAll("table.data")].map((table, at) => enliven(table, at + 1)));
