// Elements that all parts of the page share. Users' text only ever becomes text nodes and attribute values.

// statuses are in the order in which they need a look.
const statuses = {
  fail: { mark: "✕", word: "failed" },
  xpass: { mark: "!", word: "passed unexpectedly" },
  unfinished: { mark: "…", word: "unfinished" },
  flaky: { mark: "~", word: "flaky" },
  pass: { mark: "✓", word: "passed" },
  xfail: { mark: "○", word: "failed as expected" },
  skip: { mark: "–", word: "skipped" },
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    // The security policy refuses the style attribute, but not its properties.
    else if (name === "style") for (const property in value) node.style.setProperty(property, value[property]);
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = new Intl.NumberFormat("en").format;
const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const badge = (status) => el("span", { class: `badge ${status}`, title: statuses[status].word }, status);
const tag = (text, tint = "emulation") => el("span", { class: `tag ${tint}` }, text);
// A long id breaks after a comma.
const mono = (text) => el("span", { class: "name" }, text.split(/(?<=,)/).map((part, i) => [i > 0 && el("wbr"), part]));
const aside = (...text) => el("span", { class: "time" }, text);
const note = (...text) => el("p", { class: "muted" }, text);
const section = (id, title, ...content) => el("section", { id }, el("h2", {}, title), content);

function figure(v) {
  if (Math.abs(v) >= 1e12) return v.toExponential(3).replace(/\.?0*e/, "e");
  return Math.abs(v) >= 1000 ? whole(Math.round(v)) : String(Number(v.toPrecision(4)));
}

// emulatedTag marks cases that were emulated, all or some.
function emulatedTag(cases) {
  const n = cases.filter((c) => c.emulated).length;
  return n > 0 && tag(n < cases.length ? `${whole(n)} emulated` : "emulated");
}

// paged draws the first items into box, and more on demand.
function paged(items, first, draw, box = el("div")) {
  let shown = 0;
  const more = el("button", { class: "more", click: () => show(Math.max(first, 100)) });
  function show(wanted) {
    // A button is not worth it for a few.
    const n = items.length - shown <= wanted * 1.25 ? items.length - shown : wanted;
    fill(box, {}, [items.slice(shown, shown + n).map(draw), more]);
    shown += n;
    more.textContent = `Show more (${whole(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  }
  show(first);
  return box;
}

const pagedList = (items, first, draw) => paged(items, first, draw, el("div", { class: "list" }));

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

// A drag that starts inside the dialog and ends outside is a click on its backdrop too.
let pressedBackdrop = false;
const dialog = el("dialog", {
  mousedown: (event) => (pressedBackdrop = event.target === dialog),
  mouseup: (event) => pressedBackdrop && event.target === dialog && dialog.close(),
});

function openDialog(...content) {
  dialog.replaceChildren(el("div", {}, el("button", { class: "close", click: () => dialog.close() }, "Close"), content));
  if (!dialog.open) dialog.showModal();
}

// copyable shows a command or a path with a button that copies it.
function copyable(text) {
  const code = el("code", {}, text);
  const button = el("button", {
    class: "copy",
    click: () => {
      getSelection().selectAllChildren(code);
      // navigator.clipboard is missing where a CI server has plain HTTP.
      button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
    },
    blur: () => (button.textContent = "Copy"),
  }, "Copy");
  return el("div", { class: "copyable" }, code, button);
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const k = key(item);
    if (groups.has(k)) groups.get(k).push(item);
    else groups.set(k, [item]);
  }
  return groups;
}

const groupsOf = (items, key) => [...groupBy(items, key).values()];
