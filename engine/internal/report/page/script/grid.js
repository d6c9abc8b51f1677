// The pass/fail grid of a matrix: a labelled table while that can be read, and beyond it a map of dots.

const tableCells = 3000;
const tableColumns = 32;
const tableRows = 150;
const longestLabel = 32;

function grid(allAxes, list) {
  const axes = allAxes.filter((axis) => varies(axis, list));
  return axes.length > 0 && [gridOf(axes, list), gridLegend(list)];
}

function gridOf(axes, list) {
  if (list.length > tableCells) return dotMap(axes, list);
  const across = columnAxes(axes, list);
  const down = axes.filter((axis) => !across.includes(axis));
  const rows = along(down, list);
  if (across.length > 0 && rows.length <= tableRows) return oneTabStop(gridTable(across, down, rows, along(across, list)));
  return axes.length === 1 && list.length <= 500 ? oneTabStop(strip(axes[0], rows)) : dotMap(axes, list);
}

function gridLegend(list) {
  const entry = (classes, mark, text) => el("span", {}, el("span", { class: `swatch ${classes}`, "aria-hidden": "true" }, mark), text);
  return el("div", { class: "legend" },
    tally(list).map(([status]) => entry(status, statuses[status].mark, statuses[status].word)),
    list.some((c) => c.emulated) && entry("skip emulated", "", "emulated"));
}

// columnAxes takes the last axes that fit across the page. Of several axes, one is left for the rows.
function columnAxes(axes, list) {
  let across = [];
  for (const axis of [...axes].reverse()) {
    const wider = [axis, ...across];
    const fits = groupBy(list, keyOn(wider)).size <= tableColumns;
    if (fits && (wider.length < axes.length || axes.length === 1)) across = wider;
  }
  return across;
}

const caseName = (c) => `${c.status}: ${c.title}${c.emulated ? " (emulated)" : ""}`;

function cellButton(c, label = "") {
  return el("button", {
    class: `cell ${c.status} ${c.emulated ? "emulated" : ""}`, title: caseName(c), "aria-label": caseName(c), tabindex: -1, click: () => openCase(c),
  }, statuses[c.status].mark + label);
}

function strip(axis, groups) {
  return el("div", { class: "strip" }, el("span", { class: "axis" }, axis.name),
    groups.flat().map((c) => cellButton(c, ` ${labelOn(axis, c)}`)));
}

// oneTabStop lets Tab reach one cell of a box, and the arrow keys the others.
function oneTabStop(box) {
  let current = box.querySelector(".cell.fail, .cell.xpass") ?? box.querySelector(".cell");
  current.tabIndex = 0;
  return fill(box, {
    focusin: ({ target }) => {
      if (!target.matches(".cell")) return;
      current.tabIndex = -1;
      (current = target).tabIndex = 0;
    },
    keydown: (event) => {
      const cells = [...box.querySelectorAll(".cell")];
      const row = cells.filter((cell) => cell.closest("tr") === current.closest("tr"));
      const column = cells.filter((cell) => cell.parentNode.cellIndex === current.parentNode.cellIndex);
      const beside = (line, by) => line[line.indexOf(current) + by] ?? current;
      const next = {
        ArrowLeft: beside(row, -1), ArrowRight: beside(row, 1), ArrowUp: beside(column, -1), ArrowDown: beside(column, 1), Home: row[0], End: row.at(-1),
      }[event.key];
      if (!next || event.altKey || event.metaKey) return;
      event.preventDefault();
      // The labels stay in view, so a cell must not come to rest under them.
      const corner = box.querySelector("thead th");
      if (corner) box.style.scrollPadding = `${box.querySelector("thead").offsetHeight}px 0 0 ${corner.offsetWidth}px`;
      next.focus({ preventScroll: true });
      next.scrollIntoView({ block: "nearest", inline: "nearest" });
    },
  }, []);
}

function gridTable(across, down, rows, columns) {
  // A row's labels share one cell, which can then stick to the left edge.
  const widths = down.map((axis) => Math.min(longestLabel, Math.max(axis.name.length, ...rows.map(([c]) => labelOn(axis, c).length))));
  const labels = (texts, repeated = () => false) => el("div", { class: "labels" },
    texts.map((text, i) => el("span", { class: repeated(i) && "repeated", title: text, style: { width: `${widths[i]}ch` } }, text)));
  const head = across.map((axis, depth) => {
    const runs = groupsOf(columns, ([c]) => keyOn(across.slice(0, depth + 1))(c)).map((same) => [labelOn(axis, same[0][0]), same.length]);
    const cramped = columns.length > 10 && runs.some(([label, n]) => label.length > 6 * n);
    return el("tr", {}, el("th", { class: "axis across" }, axis.name), runs.map(([label, n]) =>
      el("th", { scope: "col", colspan: n, title: label, class: `${cramped ? "upright" : ""} ${n > 1 ? "wide" : ""}` }, el("span", {}, label))));
  });
  const columnKey = keyOn(across);
  const body = rows.map((row, r) => {
    const cells = groupBy(row, columnKey);
    const repeated = (depth) => r > 0 && down.slice(0, depth + 1).every((axis) => indexOn(axis, row[0]) === indexOn(axis, rows[r - 1][0]));
    return el("tr", {}, el("th", { scope: "row" }, labels(down.map((axis) => labelOn(axis, row[0])), repeated)),
      columns.map(([first]) => el("td", {}, cells.get(columnKey(first))?.map((c) => cellButton(c)))));
  });
  const names = down.length > 0 && el("tr", {}, el("th", { class: "axis" }, labels(down.map((axis) => axis.name))), el("td", { colspan: columns.length }));
  const labelWidth = Math.max(widths.reduce((sum, width) => sum + width + 1, 0), ...across.map((axis) => axis.name.length + 3));
  return el("div", { class: "matrix", style: { "--labels": `${labelWidth}ch` } },
    el("table", { class: "grid", role: "grid" }, el("thead", {}, head, names), el("tbody", {}, body)));
}

// dotMap shows every case in the run's order. A row holds whole turns of the last axes, so that patterns line up.
function dotMap(axes, list) {
  const width = 960;
  const size = Math.max(2, Math.min(12, Math.floor(Math.sqrt((width * 480) / list.length))));
  const room = Math.floor(width / size);
  let turn = 1;
  for (const axis of [...axes].reverse()) {
    if (turn * spread(axis, list) > room) break;
    turn *= spread(axis, list);
  }
  const columns = Math.min(turn * Math.floor(room / turn), list.length);
  const rows = Math.ceil(list.length / columns);
  const hint = `${whole(list.length)} cases by ${axes.map((axis) => axis.name).join(" × ")}, row by row. ` +
    "Point at one, or filter them for a labelled grid.";
  const caption = el("p", { class: "muted", "aria-live": "polite" }, hint);
  const cursor = el("span", { class: "cursor" });
  let current = 0;
  function point(i) {
    current = list[i] ? i : current;
    caption.textContent = caseName(list[current]);
    fill(cursor, { style: { left: `${((current % columns) + 0.5) / columns * 100}%`, top: `${(Math.floor(current / columns) + 0.5) / rows * 100}%` } }, []);
  }
  function under(event) {
    const scale = canvas.width / canvas.clientWidth / size;
    return Math.floor(event.offsetY * scale) * columns + Math.min(Math.floor(event.offsetX * scale), columns - 1);
  }
  const canvas = el("canvas", {
    width: columns * size, height: rows * size, role: "img", "aria-label": hint, tabindex: 0,
    mousemove: (event) => point(under(event)),
    mouseleave: () => (caption.textContent = hint),
    click: (event) => list[under(event)] && openCase(list[under(event)]),
    focus: () => point(current),
    keydown: (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Enter: 0 }[event.key];
      if (by === undefined) return;
      event.preventDefault();
      if (by === 0) openCase(list[current]);
      else point(current + by);
    },
  });
  const pen = canvas.getContext("2d");
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--dot-${name}`);
  const paint = (wanted, dot, inset = 0) =>
    list.forEach((c, i) => wanted(c) && pen.fillRect((i % columns) * size + inset, Math.floor(i / columns) * size, dot, dot));
  for (const status of Object.keys(statuses).reverse()) {
    pen.fillStyle = colour(status);
    // A lone failure among tiny dots must still catch the eye.
    paint((c) => c.status === status, size > 3 ? size - 1 : ["fail", "xpass", "flaky"].includes(status) ? 4 : size);
  }
  pen.fillStyle = colour("flaky");
  paint((c) => c.emulated, size >> 1, (size - 1) >> 1);
  return [el("div", { class: "dots" }, canvas, cursor), caption];
}
