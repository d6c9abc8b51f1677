// A line chart. Its text is monospaced, so that the room for each label is known before it is drawn.

const frame = { width: 360, height: 230, right: 8, top: 24, bottom: 38, letter: 6.7 };
const colours = 8;
const shapes = ["m-3.5,0a3.5,3.5 0 1 0 7,0a3.5,3.5 0 1 0-7,0", "m-3,-3h6v6h-6z", "m0,-4l4,7h-8z", "m0,-4.5l4.5,4.5l-4.5,4.5l-4.5,-4.5z"];

// A line's number gives its colour and its marker's shape.
const lineClass = (line) => `series s${line.number % colours} ${line.emulated ? "emulated" : ""}`;
const marker = (line, x, y, attributes = {}, ...children) =>
  svg("path", { class: "marker", d: `M${x},${y}${shapes[Math.floor(line.number / colours) % shapes.length]}`, ...attributes }, children);

function chartLegend(lines) {
  return el("div", { class: "legend" }, lines.map((line) => el("span", {},
    svg("svg", { class: lineClass(line), viewBox: "0 0 26 12", width: 26, height: 12 }, svg("polyline", { points: "0,6 26,6" }), marker(line, 13, 6)),
    line.name)));
}

// chart draws lines over columns, which are {x, label} in rising order, and y within range.
// A line has a number, points {x, y} to join, and marks {x, y, title, click}.
function chart({ columns, xTitle, yTitle, range, lines, width = frame.width }) {
  const y = yScale(range);
  const left = 10 + frame.letter * Math.max(...y.ticks.map((v) => figure(v).length));
  const x = xScale(columns.map((column) => column.x), left + 8, width - frame.right - 8);
  const place = (point) => [x.at(point.x).toFixed(1), y.at(point.y).toFixed(1)];
  const titled = (title, scale) => title + (scale.log ? " (log scale)" : "");
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${frame.height}`, role: "img", "aria-label": `${yTitle}, against ${xTitle}` },
    svg("text", { class: "unit", x: 2, y: 12 }, titled(yTitle, y)),
    y.ticks.map((v) => [
      svg("line", { class: "rule", x1: left, x2: width - frame.right, y1: y.at(v), y2: y.at(v) }),
      svg("text", { x: left - 6, y: y.at(v) + 4, "text-anchor": "end" }, figure(v)),
    ]),
    xLabels(columns, x.at, width),
    svg("text", { x: width / 2, y: frame.height - 5, "text-anchor": "middle" }, titled(clip(xTitle, 36), x)),
    lines.map((line) => svg("g", { class: lineClass(line) },
      svg("polyline", { points: line.points.map(place).join(" ") }),
      line.marks.map((mark) => marker(line, ...place(mark), { click: mark.click ?? false }, svg("title", {}, mark.title))))));
}

const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);
const extent = (values) => values.reduce(([least, most], v) => [Math.min(least, v), Math.max(most, v)], [Infinity, -Infinity]);

// scale maps low and high to from and to.
function scale(low, high, from, to, log) {
  const f = log ? Math.log : (v) => v / 2; // Halves keep a difference of huge figures finite.
  return (v) => from + (to - from) * (high === low ? 0.5 : (f(v) - f(low)) / (f(high) - f(low)));
}

function xScale(numbers, left, right) {
  const [low, high] = [numbers[0], numbers.at(-1)];
  const log = numbers[numbers.length >> 1] - low < (high - low) / 4;
  if (!log || low > 0) return { log, at: scale(low, high, left, right, log) };
  // Sizes that start at 0, which has no logarithm, are spaced evenly.
  const places = new Map(numbers.map((n, i) => [n, i]));
  const at = scale(0, numbers.length - 1, left, right, false);
  return { at: (n) => at(places.get(n)) };
}

function yScale([least, most]) {
  const log = least > 0 && most / least > 100;
  const rounded = (low, high, step) => {
    const first = Math.floor(low / step);
    return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
  };
  let ticks;
  if (log) {
    const [low, high] = [Math.log10(least), Math.log10(most)];
    ticks = rounded(low, high, Math.ceil((high - low) / 7)).map((power) => 10 ** power);
  } else {
    const [low, high] = [Math.min(least, 0), Math.max(most, 0) || (least < 0 ? 0 : 1)];
    const fifth = Math.max(high / 5 - low / 5, 1e-300);
    const unit = 10 ** Math.floor(Math.log10(fifth));
    ticks = rounded(low, high, [1, 2, 5].map((n) => n * unit).find((step) => step >= fifth) ?? 10 * unit);
  }
  ticks = ticks.map((v) => Math.min(Math.max(v, log ? Number.MIN_VALUE : -Number.MAX_VALUE), Number.MAX_VALUE));
  return { log, ticks, at: scale(ticks[0], ticks.at(-1), frame.height - frame.bottom, frame.top, log) };
}

// xLabels names the last column, and as many of the others as there is room for.
function xLabels(columns, at, width) {
  let free = Infinity;
  return [...columns].reverse().map(({ x, label }) => {
    const text = clip(label, 24);
    const half = (text.length * frame.letter) / 2 + 1;
    const middle = Math.min(Math.max(at(x), half), width - half);
    if (middle + half + 8 > free) return null;
    free = middle - half;
    return svg("text", { x: middle, y: frame.height - frame.bottom + 16, "text-anchor": "middle" }, text);
  });
}
