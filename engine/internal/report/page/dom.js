// Elements that all parts of the page share. Users' text only ever becomes text nodes and attribute values.

// statuses are in the order in which they need a look.
const statuses = {
  fail: { mark: "✕", word: "failed" },
  xpass: { mark: "!", word: "xpass" },
  unfinished: { mark: "…", word: "unfinished" },
  flaky: { mark: "~", word: "flaky" },
  pass: { mark: "✓", word: "passed" },
  xfail: { mark: "x", word: "xfail" },
  skip: { mark: "–", word: "skipped" },
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = new Intl.NumberFormat("en").format;
const figure = (v) => (Math.abs(v) >= 1000 ? v.toFixed(0) : String(Number(v.toPrecision(4))));
const badge = (status) => el("span", { class: `badge ${status}` }, status);
const emulatedTag = (text = "emulated") => el("span", { class: "tag" }, text);
const note = (text) => el("p", { class: "muted" }, text);

// paged draws the first items, and more on demand.
function paged(items, first, draw) {
  const box = el("div");
  let shown = 0;
  const more = el("button", { class: "more", click: () => show(Math.max(first, 100)) });
  function show(n) {
    box.append(...items.slice(shown, shown + n).map(draw), more);
    shown += n;
    more.textContent = `Show more (${whole(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  }
  show(first);
  return box;
}

// fold draws its content when it is first opened.
function fold(summary, open, draw, toggled = () => {}) {
  let drawn = false;
  const reveal = () => {
    if (!drawn) box.append(el("div", { class: "folded" }, draw()));
    drawn = true;
  };
  const box = el("details", { open: open && "", toggle: () => box.open && reveal() },
    el("summary", { click: () => toggled(!box.open) }, summary));
  if (open) reveal();
  return box;
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const k = key(item);
    if (groups.has(k)) groups.get(k).push(item);
    else groups.set(k, [item]);
  }
  return [...groups.values()];
}

// Axes. A case's `at` counts from 1 in an axis's values, and `ranks` puts those in the order to show.
const indexOn = (axis, c) => c.at?.[axis.position] ?? 0;
const valueOn = (axis, c) => axis.values[indexOn(axis, c) - 1] ?? "–";
const keyOn = (axes) => (c) => axes.map((axis) => indexOn(axis, c)).join();
const spread = (axis, cases) => new Set(cases.map((c) => indexOn(axis, c))).size;
const cellName = (axes, c) => axes.map((axis) => `${axis.name}=${valueOn(axis, c)}`).join(", ");

function prepareAxis(axis, position) {
  axis.position = position;
  // A trailing zero, as in 1.10, marks a version.
  axis.numeric = axis.values.every((v) => /^-?\d+(\.\d*[1-9]|\.0)?$/.test(v));
  axis.ranks = [-1, ...axis.values.map((v, i) => (axis.numeric ? Number(v) : i))];
}

// along groups the cases that agree on these axes, in the axes' order.
function along(axes, cases) {
  const rank = (axis, group) => axis.ranks[indexOn(axis, group[0])];
  return groupBy(cases, keyOn(axes)).sort((a, b) => axes.reduce((order, axis) => order || rank(axis, a) - rank(axis, b), 0));
}
