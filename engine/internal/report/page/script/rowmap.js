// The rows of a cache that differs from its model: their counts, and a map of layers against tokens.
// Go's ops.RowCounts and rowMapData describe the data. A line of a map has the cells of one range of layers.

const rowMeanings = {
  right: "are as expected",
  unwritten: "still hold what the cache was filled with",
  misplaced: "hold another row of this model",
  foreign: "hold a row of another model",
  corrupt: "hold anything else",
  stray: "hold no token, and were written; they have no cell in the map",
};

// cellKinds has the classes and the words for each letter of a map.
const cellKinds = {
  ".": { paint: "right", words: "all rows are right" },
  " ": { paint: "empty", words: "no sequence holds these tokens" },
};
for (const kind of ["unwritten", "misplaced", "foreign", "corrupt"]) {
  cellKinds[kind[0].toUpperCase()] = { paint: kind, words: `all rows are wrong, mainly ${kind}` };
  cellKinds[kind[0]] = { paint: `${kind} partly`, words: `some rows are wrong, mainly ${kind}` };
}

function rowFigure(failure) {
  const counts = shared(failure.rows);
  if (!counts) return null;
  const map = shared(failure.rowMap);
  const regions = map ? regionsOf(map) : [];
  const regionRow = (region) => el("div", { role: "listitem" }, spellRegion(map, region));
  const regionList = () => paged(regions, 20, regionRow, el("div", { role: "list" }));
  return el(
    "figure",
    { class: "rows" },
    el("figcaption", {}, el("h4", {}, "Rows of the cache")),
    map ? rowMap(map, regions) : shared(failure.noRowMap) && note(shared(failure.noRowMap)),
    rowLegend(counts, regions),
    regions.length > 0 && fold("The map as a list", false, regionList),
  );
}

// regionsOf covers the cells that are not right with rectangles of one letter: {letter, line, lines, column, columns}.
function regionsOf(map) {
  const regions = [];
  let line = 0;
  let above = new Map();
  for (const { lines, cells } of map.bands) {
    const here = new Map();
    for (const { 0: letters, index: column } of cells.matchAll(/([^.])\1*/g)) {
      // The same letters in the same columns extend the region above them.
      const key = `${column}:${letters}`;
      const region = above.get(key) ?? { letter: letters[0], line, lines: 0, column, columns: letters.length };
      if (!above.has(key)) regions.push(region);
      region.lines += lines;
      here.set(key, region);
    }
    above = here;
    line += lines;
  }
  return regions;
}

const cellCount = (axis) => Math.ceil(axis.count / axis.per_cell);
const startOfCell = (axis, cell) => axis.first + cell * axis.per_cell;

// spellCells gives "token 7" or "tokens 0–15" for n cells of an axis.
function spellCells(noun, axis, firstCell, n) {
  const first = startOfCell(axis, firstCell);
  const last = Math.min(startOfCell(axis, firstCell + n), axis.first + axis.count) - 1;
  return first === last ? `${noun} ${first}` : `${noun}s ${first}–${last}`;
}

function spellAxis(noun, axis) {
  const whole = spellCells(noun, axis, 0, cellCount(axis));
  return axis.per_cell > 1 ? `${whole}, ${axis.per_cell} in a cell` : whole;
}

function spellRegion(map, { letter, line, lines, column, columns }) {
  const layers = spellCells("layer", map.layers, line, lines);
  const tokens = spellCells("token", map.tokens, column, columns);
  return `${layers}, ${tokens}: ${cellKinds[letter].words}`;
}

const gridArea = ({ line, lines, column, columns }) => `${line + 1} / ${column + 1} / span ${lines} / span ${columns}`;

// rowMap gives the drawing, and the line under it that describes the cell at the pointer.
function rowMap(map, regions) {
  const lines = cellCount(map.layers);
  const columns = cellCount(map.tokens);
  // These sizes are in pixels. A narrow window narrows the cells further.
  const lineHeight = Math.min(Math.floor(320 / lines), 28);
  const width = Math.min(columns * 56, 896);

  const readout = el("p", { class: "readout" });
  const cells = el(
    "div",
    { class: columns <= 32 && lines <= 32 ? "row-cells ruled" : "row-cells" },
    regions.map((region) => {
      return el("div", { class: `paint ${cellKinds[region.letter].paint}`, style: { "grid-area": gridArea(region) } });
    }),
  );
  describePointedCell(map, cells, readout);

  const layers = spellAxis("layer", map.layers);
  const tokens = spellAxis("token", map.tokens);
  const hasShortLabels = map.tokens.first + map.tokens.count <= 1000;
  const drawing = el(
    "div",
    {
      class: "row-map",
      role: "img",
      "aria-label": `A map of ${layers} against ${tokens}. ${summaryOfRegions(map, regions)}`,
      style: { "--lines": lines, "--columns": columns, "--line-height": `${lineHeight}px`, "--width": `${width}px` },
    },
    el("span", { class: "axis-name" }, `↓ ${layers}`),
    ticks("layer-ticks", "grid-row", map.layers, Math.floor((lines * lineHeight) / 20)),
    cells,
    ticks("token-ticks", "grid-column", map.tokens, hasShortLabels ? 8 : 5),
    el("span", { class: "axis-name" }, `→ ${tokens}`),
  );
  return [drawing, readout];
}

// summaryOfRegions is what a screen reader says in the place of the cells.
function summaryOfRegions(map, regions) {
  const mostNamed = 3;
  if (regions.length === 0) return "All cells are right.";
  const named = regions.slice(0, mostNamed).map((region) => spellRegion(map, region));
  const rest = regions.length > mostNamed ? "The list below has the rest." : "Any other cell is right.";
  return `In ${named.join(". In ")}. ${rest}`;
}

// ticks labels at most so many cells of an axis with their first layer or token. property places a label in the grid.
function ticks(className, property, axis, most) {
  const cells = cellCount(axis);
  let step = 1;
  while (cells / step > most) step *= 2;
  const labels = [];
  // A label near the end would reach past the map.
  for (let cell = 0; cells - cell >= step * 0.75; cell += step) {
    const place = `${cell + 1} / span ${Math.min(step, cells - cell)}`;
    labels.push(el("span", { style: { [property]: place } }, String(startOfCell(axis, cell))));
  }
  const labelsEach = step === 1 && axis.per_cell === 1;
  return el("div", { class: labelsEach ? `${className} each` : className }, labels);
}

// describePointedCell marks the cell under a mouse or a finger, and describes it in readout.
function describePointedCell(map, cells, readout) {
  const letters = map.bands.flatMap((band) => Array(band.lines).fill(band.cells));
  const mark = el("div", { class: "pointed" });
  const hint = muted("Point at a cell for its layers and tokens.");
  const indexAt = (fraction, n) => Math.min(Math.max(Math.floor(fraction * n), 0), n - 1);
  function point(event) {
    const box = cells.getBoundingClientRect();
    const line = indexAt((event.clientY - box.top) / box.height, letters.length);
    const column = indexAt((event.clientX - box.left) / box.width, letters[0].length);
    const cell = { letter: letters[line][column], line, lines: 1, column, columns: 1 };
    mark.style.gridArea = gridArea(cell);
    if (!mark.isConnected) cells.append(mark);
    readout.textContent = spellRegion(map, cell);
  }
  function leave() {
    mark.remove();
    readout.replaceChildren(hint);
  }
  // A tap gives a mousemove too, and no mouseleave until the next tap.
  fill(cells, { mousemove: point, mouseleave: leave }, []);
  leave();
}

// spellRowCounts gives "3 misplaced" for each kind of row that a cache has.
function spellRowCounts(counts) {
  const present = Object.keys(rowMeanings).filter((kind) => counts[kind] > 0);
  return present.map((kind) => `${counts[kind]} ${kind} ${rowMeanings[kind]}`);
}

// rowLegend has the six counts, and a key to the other paints that the map uses.
function rowLegend(counts, regions) {
  const swatch = (paint) => el("span", { class: paint && `paint ${paint}` });
  const entries = Object.entries(rowMeanings).map(([kind, meaning]) =>
    el(
      "li",
      { class: counts[kind] === 0 && "none" },
      swatch(kind !== "stray" && kind),
      el("span", { class: "value" }, String(counts[kind])),
      el("span", {}, kind),
      muted(meaning),
    ),
  );
  const used = new Set(regions.map((region) => region.letter));
  const keys = [..."umfc "].filter((letter) => used.has(letter)).map((letter) => cellKinds[letter]);
  const keyEntry = ({ paint, words }) => el("li", {}, swatch(paint), el("span", { class: "muted key" }, words));
  return el("ul", { class: "row-legend" }, entries, keys.map(keyEntry));
}
