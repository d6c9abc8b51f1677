// The pass/fail grid of a matrix: a labelled table while that can be read, and beyond it a map of dots.

const tableCells = 3000;
const tableColumns = 32;
const tableRows = 150;

function grid(allAxes, cases, open) {
  const axes = allAxes.filter((axis) => spread(axis, cases) > 1);
  if (axes.length === 0) return null;
  if (cases.length > tableCells) return dotMap(axes, cases, open);
  const across = columnAxes(axes, cases);
  const down = axes.filter((axis) => !across.includes(axis));
  const rows = along(down, cases);
  if (across.length > 0 && rows.length <= tableRows) return gridTable(across, down, rows, along(across, cases), open);
  return axes.length === 1 && cases.length <= 500 ? strip(axes[0], rows, open) : dotMap(axes, cases, open);
}

// columnAxes takes the last axes that fit across the page. Of several axes, one is left for the rows.
function columnAxes(axes, cases) {
  let across = [];
  for (const axis of [...axes].reverse()) {
    const wider = [axis, ...across];
    const fits = groupBy(cases, keyOn(wider)).length <= tableColumns;
    if (fits && (wider.length < axes.length || axes.length === 1)) across = wider;
  }
  return across;
}

function cellButton(c, open, label = "") {
  const name = `${c.status}: ${c.title}${c.emulated ? " (emulated)" : ""}`;
  return el("button", { class: `cell ${c.status}`, title: name, "aria-label": name, click: () => open(c) }, statuses[c.status].mark + label);
}

function strip(axis, groups, open) {
  return el("div", { class: "strip" }, el("span", { class: "axis" }, axis.name),
    groups.flat().map((c) => cellButton(c, open, ` ${valueOn(axis, c)}`)));
}

// spans counts, for each group that starts a run of equal values on these axes, how long the run is.
function spans(axes, groups) {
  return new Map(groupBy(groups, (group) => keyOn(axes)(group[0])).map((run) => [run[0], run.length]));
}

function gridTable(across, down, rows, columns, open) {
  const head = across.map((axis, depth) => {
    const runs = [...spans(across.slice(0, depth + 1), columns)];
    const cramped = columns.length > 10 && runs.some(([group, n]) => valueOn(axis, group[0]).length > 4 * n);
    return el("tr", {},
      el("th", { class: "axis across", colspan: Math.max(down.length, 1) }, axis.name),
      runs.map(([group, n]) => el("th", { scope: "col", colspan: n, class: `${cramped ? "upright" : ""} ${n > 1 ? "wide" : ""}` },
        el("span", {}, valueOn(axis, group[0])))));
  });
  const rowSpans = down.map((_, depth) => spans(down.slice(0, depth + 1), rows));
  const columnKey = keyOn(across);
  const body = rows.map((row) => {
    const cells = new Map(groupBy(row, columnKey).map((cell) => [columnKey(cell[0]), cell]));
    const labels = down.map((axis, depth) => rowSpans[depth].has(row) &&
      el("th", { scope: "row", rowspan: rowSpans[depth].get(row) }, valueOn(axis, row[0])));
    return el("tr", {}, down.length > 0 ? labels : el("th"),
      columns.map((column) => el("td", {}, (cells.get(columnKey(column[0])) ?? []).map((c) => cellButton(c, open)))));
  });
  const names = down.length > 0 && el("tr", {}, down.map((axis) => el("th", { class: "axis" }, axis.name)));
  return el("div", { class: "scroll" }, el("table", { class: "grid" }, el("thead", {}, head, names), el("tbody", {}, body)));
}

// dotMap shows every case in the run's order. A row holds whole turns of the last axes, so that patterns line up.
function dotMap(axes, cases, open) {
  const width = 960;
  const size = Math.max(2, Math.min(12, Math.floor(Math.sqrt((width * 480) / cases.length))));
  const room = Math.floor(width / size);
  let turn = 1;
  for (const axis of [...axes].reverse()) {
    if (turn * spread(axis, cases) > room) break;
    turn *= spread(axis, cases);
  }
  const columns = Math.min(turn * Math.floor(room / turn), cases.length);
  const hint = `${whole(cases.length)} cases by ${axes.map((axis) => axis.name).join(" × ")}, row by row. ` +
    "Point at one, or filter them for a labelled grid.";
  const caption = note(hint);
  const pointedAt = (event) => {
    const scale = canvas.width / canvas.clientWidth / size;
    return cases[Math.floor(event.offsetY * scale) * columns + Math.min(Math.floor(event.offsetX * scale), columns - 1)];
  };
  const canvas = el("canvas", {
    width: columns * size, height: Math.ceil(cases.length / columns) * size, role: "img", "aria-label": hint,
    mousemove: (event) => (caption.textContent = pointedAt(event)?.title ?? hint),
    mouseleave: () => (caption.textContent = hint),
    click: (event) => pointedAt(event) && open(pointedAt(event)),
  });
  const pen = canvas.getContext("2d");
  for (const status of Object.keys(statuses).reverse()) {
    // A lone failure among tiny dots must still catch the eye.
    const dot = size > 3 ? size - 1 : ["fail", "xpass", "flaky"].includes(status) ? 4 : size;
    pen.fillStyle = getComputedStyle(document.documentElement).getPropertyValue(`--dot-${status}`);
    cases.forEach((c, i) => c.status === status && pen.fillRect((i % columns) * size, Math.floor(i / columns) * size, dot, dot));
  }
  return el("div", {}, canvas, caption);
}
