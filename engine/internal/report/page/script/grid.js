// The pass/fail grid of a matrix. It is a labelled table while that can be read, and beyond that size a map of dots.

const mostTableCells = 3000;
const mostTableColumns = 32;
const mostTableRows = 150;
const mostStripCells = 500;
const longestLabel = 32;

// grid gives null if the cases differ on no axis.
function grid(allAxes, list) {
  const axes = allAxes.filter((axis) => varies(axis, list));
  if (axes.length === 0) return null;
  return [gridThatFits(axes, list), gridLegend(list)];
}

function gridThatFits(axes, list) {
  if (list.length > mostTableCells) return dotMap(axes, list);
  const across = columnAxes(axes, list);
  const down = axes.filter((axis) => !across.includes(axis));
  const rows = groupAlong(down, list);
  if (across.length > 0 && rows.length <= mostTableRows) {
    return oneTabStop(gridTable(across, down, rows, groupAlong(across, list)));
  }
  if (axes.length === 1 && list.length <= mostStripCells) return oneTabStop(strip(axes[0], rows.flat()));
  return dotMap(axes, list);
}

function gridLegend(list) {
  function entry(classes, mark, text) {
    return el("span", {}, el("span", { class: `swatch ${classes}`, "aria-hidden": "true" }, mark), text);
  }
  const ofStatuses = tally(list).map(([status]) => entry(status, statuses[status].mark, statuses[status].word));
  const ofEmulation = list.some((c) => c.emulated) && entry("skip emulated", "", "emulated");
  return el("div", { class: "legend" }, ofStatuses, ofEmulation);
}

// columnAxes takes the last axes that fit across the page. Of several axes, at least one is left for the rows.
function columnAxes(axes, list) {
  let across = [];
  for (const axis of [...axes].reverse()) {
    const wider = [axis, ...across];
    const fits = groupBy(list, keyOn(wider)).size <= mostTableColumns;
    const leavesRows = wider.length < axes.length || axes.length === 1;
    if (fits && leavesRows) across = wider;
  }
  return across;
}

const caseName = (c) => `${statuses[c.status].word}: ${c.title}${emulatedSuffix(c)}`;

function cellButton(c, label = "") {
  const attributes = {
    class: `cell ${c.status} ${c.emulated ? "emulated" : ""}`,
    title: caseName(c),
    "aria-label": caseName(c),
    tabindex: -1,
    click: () => openCase(c),
  };
  return el("button", attributes, statuses[c.status].mark + label);
}

// strip shows a single long axis as a row of cells that wraps.
function strip(axis, list) {
  const cells = list.map((c) => cellButton(c, ` ${labelOn(axis, c)}`));
  return el("div", { class: "strip" }, el("span", { class: "axis" }, axis.name), cells);
}

// gridTable has the axes `across` in its head, and the axes `down` at its left. rows and columns are groups of cases.
function gridTable(across, down, rows, columns) {
  function widthOf(axis) {
    const labelLengths = rows.map(([c]) => labelOn(axis, c).length);
    return Math.min(longestLabel, Math.max(axis.name.length, ...labelLengths));
  }
  const widths = down.map(widthOf);

  // The head has a row for each axis across, and then a row with the names of the axes down.
  const head = across.map((_, depth) => columnHeadings(across, depth, columns));
  if (down.length > 0) {
    const names = down.map((axis) => axis.name);
    const corner = el("th", { class: "axis" }, rowLabels(names, widths));
    head.push(el("tr", {}, corner, el("td", { colspan: columns.length })));
  }

  const columnKey = keyOn(across);
  const body = rows.map((row, i) => {
    const texts = down.map((axis) => labelOn(axis, row[0]));
    const repeatedCount = i > 0 ? countEqualLeadingAxes(down, row[0], rows[i - 1][0]) : 0;
    const casesByColumn = groupBy(row, columnKey);
    const cells = columns.map(([first]) => {
      const list = casesByColumn.get(columnKey(first)) ?? [];
      const buttons = list.map((c) => cellButton(c));
      return el("td", {}, buttons);
    });
    return el("tr", {}, el("th", { scope: "row" }, rowLabels(texts, widths, repeatedCount)), cells);
  });

  // The style sheet needs the width of the first column, to keep a wide heading in view beside it.
  const labelsWidth = widths.reduce((sum, width) => sum + width + 1, 0);
  const firstColumnWidth = Math.max(labelsWidth, ...across.map((axis) => axis.name.length + 3));
  const table = el("table", { class: "grid", role: "grid" }, el("thead", {}, head), el("tbody", {}, body));
  return el("div", { class: "matrix", style: { "--labels": `${firstColumnWidth}ch` } }, table);
}

function countEqualLeadingAxes(axes, a, b) {
  const firstDifferent = axes.findIndex((axis) => indexOn(axis, a) !== indexOn(axis, b));
  return firstDifferent < 0 ? axes.length : firstDifferent;
}

// A row's labels share one cell, which can then stick to the left edge. Labels that repeat the row above are faint.
function rowLabels(texts, widths, repeatedCount = 0) {
  const labels = texts.map((text, i) =>
    el("span", { class: i < repeatedCount && "repeated", title: text, style: { width: `${widths[i]}ch` } }, text),
  );
  return el("div", { class: "labels" }, labels);
}

// columnHeadings gives the row of one axis. A heading spans the columns that agree on this axis and the axes above it.
function columnHeadings(across, depth, columns) {
  const axis = across[depth];
  const firstCases = columns.map(([c]) => c);
  const groups = groupsOf(firstCases, keyOn(across.slice(0, depth + 1)));
  const headings = groups.map((group) => ({ label: labelOn(axis, group[0]), span: group.length }));
  const cramped = columns.length > 10 && headings.some(({ label, span }) => label.length > 6 * span);
  const cells = headings.map(({ label, span }) => {
    const classes = `${cramped ? "upright" : ""} ${span > 1 ? "wide" : ""}`;
    return el("th", { scope: "col", colspan: span, title: label, class: classes }, el("span", {}, label));
  });
  return el("tr", {}, el("th", { class: "axis across" }, axis.name), cells);
}

// oneTabStop lets Tab reach one cell of a box, and the arrow keys the other cells.
function oneTabStop(box) {
  let current = box.querySelector(".cell.fail, .cell.xpass") ?? box.querySelector(".cell");
  current.tabIndex = 0;
  box.addEventListener("focusin", ({ target }) => {
    if (!target.matches(".cell")) return;
    current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
  });
  box.addEventListener("keydown", (event) => {
    const next = cellAfterKey(box, current, event.key);
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    focusCell(box, next);
  });
  return box;
}

// cellAfterKey gives the cell to which a key moves the focus, or undefined if the key has no meaning here.
// Left and right go on into the next row, and up and down take the nearest cell, since a grid may have holes.
function cellAfterKey(box, current, key) {
  const cells = [...box.querySelectorAll(".cell")];
  const rows = groupsOf(cells, (cell) => cell.closest("tr") ?? cell.offsetTop);
  const rowIndex = rows.findIndex((row) => row.includes(current));
  const distanceTo = (cell) => Math.abs(cell.getBoundingClientRect().x - current.getBoundingClientRect().x);
  const nearestIn = (row = [current]) => row.reduce((a, b) => (distanceTo(b) < distanceTo(a) ? b : a));
  const cellByKey = {
    ArrowLeft: cells[cells.indexOf(current) - 1] ?? current,
    ArrowRight: cells[cells.indexOf(current) + 1] ?? current,
    ArrowUp: nearestIn(rows[rowIndex - 1]),
    ArrowDown: nearestIn(rows[rowIndex + 1]),
    Home: rows[rowIndex][0],
    End: rows[rowIndex].at(-1),
  };
  return cellByKey[key];
}

function focusCell(box, cell) {
  // The labels stay in view, so a cell must not come to rest under them.
  const corner = box.querySelector("thead th");
  if (corner) box.style.scrollPadding = `${box.querySelector("thead").offsetHeight}px 0 0 ${corner.offsetWidth}px`;
  cell.focus({ preventScroll: true });
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
  uncover(cell);
}
