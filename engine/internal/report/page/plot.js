// Plots of a scenario's metrics: one for each figure, with a line for each cell of the other axes.

const frame = { width: 420, height: 240, left: 52, right: 22, top: 12, bottom: 42 };
const seriesLimit = 8;
const markerLimit = 300;

const metricNames = (c) => Object.entries(c.metrics ?? {}).flatMap(([step, fields]) => Object.keys(fields).map((field) => [step, field]));

function plots(allAxes, cases, open) {
  const names = new Map(cases.flatMap(metricNames).map((name) => [name.join("."), name]));
  const axes = allAxes.filter((axis) => spread(axis, cases) > 1);
  const worth = (axis) => (axis.name.startsWith("(") ? 0 : spread(axis, cases) + (axis.numeric ? cases.length : 0));
  const box = el("div", { class: "plots" });
  const draw = (x) => box.replaceChildren(...[...names].map(([title, [step, field]]) => {
    const value = (c) => c.metrics[step]?.[field];
    const measured = cases.filter((c) => typeof value(c) === "number");
    const emulated = measured.filter((c) => c.emulated).length;
    return el("figure", {},
      el("figcaption", {}, el("b", {}, title), emulated > 0 && emulatedTag(emulated < measured.length ? "partly emulated" : "emulated")),
      x ? plot(x, axes.filter((axis) => axis !== x && axis.name !== "(round)"), measured, value, open)
        : measured.map((c) => el("div", { class: "figure" }, figure(value(c)))));
  }));
  axes.sort((a, b) => worth(b) - worth(a));
  draw(axes[0]);
  const choice = axes.length > 1 && el("label", { class: "muted" }, "against ",
    el("select", { change: (event) => draw(axes[event.target.selectedIndex]) }, axes.map((axis) => el("option", {}, axis.name))));
  return [choice, box];
}

function plot(xAxis, others, cases, value, open) {
  const columns = along([xAxis], cases).map((group) => group[0]);
  const x = xScale(xAxis, columns);
  // Emulated and real figures never share a line.
  const all = along(others, cases).flatMap((group) => groupBy(group, (c) => !c.emulated));
  const series = all.slice(0, seriesLimit);
  const shown = series.flat();
  const y = yScale(shown.map(value));
  const floor = frame.height - frame.bottom;
  const picture = svg("svg", { viewBox: `0 0 ${frame.width} ${frame.height}`, role: "img" },
    y.ticks.flatMap((v) => [
      svg("line", { class: "rule", x1: frame.left, x2: frame.width - frame.right, y1: y.at(v), y2: y.at(v) }),
      svg("text", { x: frame.left - 6, y: y.at(v) + 4, "text-anchor": "end" }, figure(v)),
    ]),
    xLabels(xAxis, columns, x.at, floor + 16),
    svg("text", { x: (frame.left + frame.width - frame.right) / 2, y: frame.height - 6, "text-anchor": "middle" },
      xAxis.name + (x.log && y.log ? " (both scales logarithmic)" : x.log ? " (logarithmic)" : y.log ? " (figures on a logarithmic scale)" : "")),
    series.map((members, i) => {
      const points = along([xAxis], members).map((group) => `${x.at(group[0]).toFixed(1)},${y.at(median(group.map(value))).toFixed(1)}`);
      const markers = shown.length <= markerLimit ? members : points.length === 1 ? members.slice(0, 1) : [];
      return svg("g", { class: `series s${i} ${members[0].emulated ? "emulated" : ""}` },
        (x.numeric || markers.length === 0) && svg("polyline", { points: points.join(" ") }),
        markers.map((c) => svg("circle", { cx: x.at(c), cy: y.at(value(c)), r: 3.5, click: () => open(c) },
          svg("title", {}, `${c.title}: ${figure(value(c))}${c.emulated ? " (emulated)" : ""}`))));
    }));
  const legend = all.length > 1 && el("div", { class: "legend" }, series.map(([c], i) =>
    el("span", { class: `s${i}` }, cellName(others, c) + (c.emulated ? " (emulated)" : ""))));
  return [picture, legend, all.length > seriesLimit && note(`${whole(all.length - seriesLimit)} more lines are left out: filter to see them.`)];
}

function median(values) {
  values.sort((a, b) => a - b);
  return (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
}

// scale maps low and high to from and to.
function scale(low, high, from, to, log) {
  const f = log ? Math.log : (v) => v;
  return (v) => from + (to - from) * (high === low ? 0.5 : (f(v) - f(low)) / (f(high) - f(low)));
}

function xScale(axis, columns) {
  const [left, right] = [frame.left + 10, frame.width - frame.right - 10];
  const numbers = columns.map((c) => Number(valueOn(axis, c)));
  const [low, high] = [numbers[0], numbers.at(-1)];
  const numeric = axis.numeric && numbers.every(Number.isFinite);
  const middle = numbers[numbers.length >> 1];
  const geometric = numeric && middle - low < (high - low) / 4;
  if (numeric && !(geometric && low <= 0)) {
    const at = scale(low, high, left, right, geometric);
    return { numeric, log: geometric, at: (c) => at(Number(valueOn(axis, c))) };
  }
  // Words are spaced evenly, and so are sizes that start at 0, which has no logarithm.
  const places = new Map(columns.map((c, i) => [indexOn(axis, c), i]));
  const at = scale(-0.5, columns.length - 0.5, frame.left, frame.width - frame.right, false);
  return { numeric, at: (c) => at(places.get(indexOn(axis, c))) };
}

function yScale(values) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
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
    const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
    ticks = rounded(low, high, [1, 2, 5, 10].map((n) => n * unit).find((step) => step * 5 >= high - low) ?? 10 * unit);
  }
  return { log, ticks, at: scale(ticks[0], ticks.at(-1), frame.height - frame.bottom, frame.top, log) };
}

// xLabels names as many of the values as there is room for.
function xLabels(axis, columns, at, y) {
  const labels = [];
  let free = -Infinity;
  for (const c of columns) {
    const text = shortValue(valueOn(axis, c));
    const half = text.length * 3.4 + 4;
    if (at(c) - half < free) continue;
    free = at(c) + half;
    labels.push(svg("text", { x: at(c), y, "text-anchor": "middle" }, text));
  }
  return labels;
}

function shortValue(text) {
  let [n, unit] = [Number(text), 0];
  while (n > 0 && n % 1024 === 0 && unit < 4) [n, unit] = [n / 1024, unit + 1];
  if (unit > 0) return n + ["Ki", "Mi", "Gi", "Ti"][unit - 1];
  return text.length > 14 ? `${text.slice(0, 13)}…` : text;
}
