// Elements, numbers and colours that every page uses. Text only ever enters the page as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const SVG_NAMESPACE = document.getElementById("logo").namespaceURI;

const BOUND_COLOURS = {
  dram: "#e8590c",
  noc: "#0c8599",
  unpack: "#ae3ec9",
  math: "#3b5bdb",
  sfpu: "#2f9e44",
  pack: "#d6336c",
  riscv: "#b08900",
  latency: "#868e96",
};
const BUSY_COLOUR = "#3b5bdb";
const STALL_COLOURS = {
  cb_room: "#d0bfff",
  cb_pages: "#ffd8a8",
  noc_issue: "#66d9e8",
  noc_read: "#ff8787",
  noc_write: "#38d9a9",
  semaphore: "#faa2c1",
  poll: "#c0eb75",
  dst: "#ffe066",
  src: "#b2f2bb",
  unit: "#a5d8ff",
  mailbox: "#ced4da",
};

function fillIn(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) => fillIn(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fillIn(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
const tip = (text) => svg("title", {}, text);
const figure = (width, height, label, ...children) =>
  svg("svg", { class: "figure", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const most = (values) => values.reduce((best, value) => Math.max(best, value), -Infinity);
const least = (values) => -most(values.map((value) => -value));
const unique = (values) => [...new Set(values)];
const whole = (number) => Math.round(number).toLocaleString("en-US");
const percent = (share) => `${Math.round(100 * share)}%`;
const brief = (number) => Number(number.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 9 });
const pair = (text) => text.split("x").map(Number);

function scaled(number, base, units) {
  let unit = 0;
  for (; number >= base && unit + 1 < units.length; ++unit) number /= base;
  return `${brief(number)} ${units[unit]}`;
}
const time = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const bytes = (count) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

function heading(title, subtitle, figures) {
  document.title = `${title} · tilesim`;
  document.querySelector("h1").textContent = title;
  document.getElementById("subtitle").textContent = subtitle;
  const items = figures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));
  document.getElementById("figures").replaceChildren(...items);
}

const cardHead = (title, controls) => html("div", { class: "head" }, html("h2", {}, title), controls);
const card = (id, title, controls, ...body) => html("section", { class: "card", id }, cardHead(title, controls), body);
const swatch = (colour) => html("span", { class: "swatch", style: `background:${colour}` });
const legend = (entries) =>
  html(
    "div",
    { class: "legend" },
    entries.map(([name, colour]) => html("span", {}, swatch(colour), name)),
  );
const boundLabel = (bound) => html("span", { class: "label" }, swatch(BOUND_COLOURS[bound]), bound);
const boundLegend = (bounds) => legend(unique(bounds).map((bound) => [`${bound}-bound`, BOUND_COLOURS[bound]]));
const statusLabel = (status) => html("span", { class: status }, status.replace("_", " "));
const stallLegend = (causes) =>
  legend([["busy", BUSY_COLOUR], ...unique(causes).map((cause) => [cause, STALL_COLOURS[cause]])]);

// `onChoice` is given the index.
function chooser(label, names, onChoice, chosen = 0) {
  const options = names.map((name, index) => html("option", { selected: index === chosen }, name));
  return html("select", { "aria-label": label, onchange: (event) => onChoice(event.target.selectedIndex) }, options);
}

// Each part is [share, colour, tooltip].
const bar = (parts) =>
  html(
    "div",
    { class: "bar" },
    parts.map(([share, colour, title]) => html("span", { style: `width:${100 * share}%;background:${colour}`, title })),
  );

// Busy cycles and each kind of wait, as shares of `total`.
const cycleBar = (busy, stalled, total) =>
  bar(
    [["busy", busy], ...Object.entries(stalled)].map(([name, cycles]) => [
      cycles / total,
      STALL_COLOURS[name] ?? BUSY_COLOUR,
      `${name}: ${whole(cycles)} cycles`,
    ]),
  );

// A column is {name, value(row), show?(value, row), number?}. Rows without a value sort last, and columns without
// any are left out. Only the first rows in the chosen order are drawn, so that a long table stays quick.
function sortableTable(allColumns, rows, { onPick, isPicked } = {}) {
  const MOST_ROWS = 2000;
  const isBlank = (value) => value === undefined || value === null || value === "";
  const columns = allColumns.filter((column) => rows.some((row) => !isBlank(column.value(row))));
  const body = html("tbody");
  let order = rows;

  const cell = (column, row) => {
    const value = column.value(row);
    const shown = isBlank(value) ? "" : (column.show ?? String)(value, row);
    return html("td", { class: column.number && "number" }, shown);
  };
  const draw = () =>
    body.replaceChildren(
      ...order.slice(0, MOST_ROWS).map((row) =>
        html(
          "tr",
          onPick ? { class: isPicked(row) ? "pick picked" : "pick", onclick: () => onPick(row) } : {},
          columns.map((column) => cell(column, row)),
        ),
      ),
    );

  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  const sortBy = (column, header) => {
    const before = header.getAttribute("aria-sort");
    const rising = before ? before === "descending" : !column.number;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", rising ? "ascending" : "descending");
    order = [...rows].sort((first, second) => {
      const a = column.value(first),
        b = column.value(second);
      return isBlank(a) || isBlank(b) ? isBlank(a) - isBlank(b) : compare(a, b) * (rising ? 1 : -1);
    });
    draw();
  };
  const headers = columns.map((column, index) =>
    html(
      "th",
      { class: column.number && "number", onclick: () => sortBy(column, headers[index]) },
      html("button", {}, column.name),
    ),
  );

  draw();
  const node = html(
    "div",
    { class: "scroll" },
    html("table", {}, html("thead", {}, html("tr", {}, headers)), body),
    rows.length > MOST_ROWS &&
      html("p", { class: "faint" }, `The first ${MOST_ROWS} of ${rows.length}; sort for others.`),
  );
  return { node, draw };
}
