// A line chart. Its text is monospaced, so that the room for each label is known before it is drawn.

// chartBox holds a chart's size and its margins, and letterWidth the width of a letter, in the units of the view box.
const chartBox = { width: 360, height: 230, right: 8, top: 24, bottom: 38 };
const letterWidth = 6.7;

// A line's number gives its colour, and once the colours are used up, its marker's shape.
const lineColours = 8;
const markerShapes = [
  "m-3.5,0a3.5,3.5 0 1 0 7,0a3.5,3.5 0 1 0-7,0", // A circle.
  "m-3,-3h6v6h-6z", // A square.
  "m0,-4l4,7h-8z", // A triangle.
  "m0,-4.5l4.5,4.5l-4.5,4.5l-4.5,-4.5z", // A diamond.
];

const lineClass = (line) => `series s${line.number % lineColours} ${line.emulated ? "emulated" : ""}`;

function marker(line, x, y, attributes = {}, ...children) {
  const shape = markerShapes[Math.floor(line.number / lineColours) % markerShapes.length];
  return svg("path", { class: "marker", d: `M${x},${y}${shape}`, ...attributes }, children);
}

function chartLegend(lines) {
  function entry(line) {
    const attributes = { class: lineClass(line), viewBox: "0 0 26 12", width: 26, height: 12 };
    const sample = svg("svg", attributes, svg("polyline", { points: "0,6 26,6" }), marker(line, 13, 6));
    return el("span", {}, sample, line.name);
  }
  return el("div", { class: "legend" }, lines.map(entry));
}

// chart draws lines over columns, which are {x, label} in rising order. range holds the least and the greatest y.
// A line has a number, points {x, y} to join, and marks {x, y, title, click}.
function chart({ columns, xTitle, yTitle, range, lines, width = chartBox.width }) {
  const y = yScale(range);
  const left = 10 + letterWidth * Math.max(...y.ticks.map((tick) => spellFigure(tick).length));
  const right = width - chartBox.right;
  const xValues = columns.map((column) => column.x);
  const x = xScale(xValues, left + 8, right - 8);

  const titleOf = (title, scale) => (scale.isLog ? `${title} (log scale)` : title);
  const place = (point) => [x.at(point.x).toFixed(1), y.at(point.y).toFixed(1)];
  function drawTick(tick) {
    return [
      svg("line", { class: "rule", x1: left, x2: right, y1: y.at(tick), y2: y.at(tick) }),
      svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, spellFigure(tick)),
    ];
  }
  function drawLine(line) {
    const path = svg("polyline", { points: line.points.map(place).join(" ") });
    const markers = line.marks.map((mark) =>
      marker(line, ...place(mark), { click: mark.click ?? false }, svg("title", {}, mark.title)),
    );
    return svg("g", { class: lineClass(line) }, path, markers);
  }

  const attributes = {
    class: "chart",
    viewBox: `0 0 ${width} ${chartBox.height}`,
    role: "img",
    "aria-label": `${yTitle}, against ${xTitle}`,
  };
  return svg(
    "svg",
    attributes,
    svg("text", { class: "unit", x: 2, y: 12 }, titleOf(yTitle, y)),
    y.ticks.map(drawTick),
    xLabels(columns, x.at, width),
    svg("text", { x: width / 2, y: chartBox.height - 5, "text-anchor": "middle" }, titleOf(clip(xTitle, 36), x)),
    lines.map(drawLine),
  );
}

// mapping gives a function that takes low to `from`, and high to `to`.
function mapping(low, high, from, to, isLog = false) {
  if (high === low) return () => from + (to - from) / 2;
  // Halves keep a difference of huge figures finite.
  const transform = isLog ? Math.log : (value) => value / 2;
  return (value) => {
    const fraction = (transform(value) - transform(low)) / (transform(high) - transform(low));
    return from + (to - from) * fraction;
  };
}

// xScale gives {isLog, at} for rising numbers. It is logarithmic if half of the numbers crowd into the first quarter.
function xScale(numbers, left, right) {
  const low = numbers[0];
  const high = numbers.at(-1);
  const middle = numbers[Math.floor(numbers.length / 2)];
  const isCrowded = middle - low < (high - low) / 4;
  if (!isCrowded || low > 0) return { isLog: isCrowded, at: mapping(low, high, left, right, isCrowded) };

  // Sizes that start at 0, which has no logarithm, are spaced evenly.
  const indexOf = new Map(numbers.map((number, i) => [number, i]));
  const atIndex = mapping(0, numbers.length - 1, left, right);
  return { isLog: false, at: (number) => atIndex(indexOf.get(number)) };
}

// yScale gives {isLog, ticks, at}. It is logarithmic if the values span more than two powers of ten.
function yScale([least, greatest]) {
  const isLog = least > 0 && greatest / least > 100;
  const roundTicks = isLog ? logTicks(least, greatest) : linearTicks(least, greatest);
  // Rounding outwards may have left the numbers that the scale can show.
  const lowest = isLog ? Number.MIN_VALUE : -Number.MAX_VALUE;
  const ticks = roundTicks.map((tick) => Math.min(Math.max(tick, lowest), Number.MAX_VALUE));
  const at = mapping(ticks[0], ticks.at(-1), chartBox.height - chartBox.bottom, chartBox.top, isLog);
  return { isLog, ticks, at };
}

// logTicks gives powers of ten, about seven at most.
function logTicks(least, greatest) {
  const low = Math.log10(least);
  const high = Math.log10(greatest);
  return multiplesCovering(low, high, Math.ceil((high - low) / 7)).map((power) => 10 ** power);
}

// linearTicks gives about five round numbers. They include 0, so that heights compare.
function linearTicks(least, greatest) {
  const low = Math.min(least, 0);
  let high = Math.max(greatest, 0);
  if (low === 0 && high === 0) high = 1;
  const shortestStep = Math.max(high / 5 - low / 5, 1e-300);
  const powerOfTen = 10 ** Math.floor(Math.log10(shortestStep));
  const factor = [1, 2, 5].find((n) => n * powerOfTen >= shortestStep) ?? 10;
  return multiplesCovering(low, high, factor * powerOfTen);
}

// multiplesCovering lists the multiples of step, from the last at or below low to the first at or above high.
function multiplesCovering(low, high, step) {
  const first = Math.floor(low / step);
  const last = Math.ceil(high / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

// xLabels names the last column, and as many of the other columns as there is room for.
function xLabels(columns, at, width) {
  const gap = 8;
  const labels = [];
  let leftmostUsed = Infinity;
  for (const { x, label } of [...columns].reverse()) {
    const text = clip(label, 24);
    const halfWidth = (text.length * letterWidth) / 2 + 1;
    const middle = Math.min(Math.max(at(x), halfWidth), width - halfWidth);
    if (middle + halfWidth + gap > leftmostUsed) continue;
    leftmostUsed = middle - halfWidth;
    labels.push(svg("text", { x: middle, y: chartBox.height - chartBox.bottom + 16, "text-anchor": "middle" }, text));
  }
  return labels;
}
