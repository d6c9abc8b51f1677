// The axes of a matrix. A case's `at` counts from 1 in an axis's values, and is 0 where it has none.

const roundAxis = "(round)";
const machineAxis = "(machine)";

const indexOn = (axis, c) => c.at?.[axis.position] ?? 0;
const labelOn = (axis, c) => axis.labels[indexOn(axis, c)];
const keyOn = (axes) => (c) => axes.reduce((key, axis) => `${key}${indexOn(axis, c)},`, "");
const varies = (axis, cases) => cases.some((c) => indexOn(axis, c) !== indexOn(axis, cases[0]));
const spread = (axis, cases) => new Set(cases.map((c) => indexOn(axis, c))).size;
const cellName = (axes, c) => axes.map((axis) => `${axis.name}=${labelOn(axis, c)}`).join(", ");

// A trailing zero, as in 1.10, marks a version.
const numberIn = (text) => (/^-?\d+(\.\d*[1-9]|\.0)?$/.test(text) ? Number(text) : NaN);

// Results hold sizes as plain numbers, so only its name or a huge value tells that an axis counts bytes.
function countsBytes(axis) {
  if (/batch|head|hidden|vocab|world|token|len|count/i.test(axis.name)) return false;
  return /size|bytes|align|offset|room|capacity/i.test(axis.name) || axis.numbers.some((n) => n > 0 && n % 2 ** 20 === 0);
}

function sizeLabel(bytes) {
  const units = ["KiB", "MiB", "GiB", "TiB"];
  const power = units.findLastIndex((_, i) => bytes > 0 && Number.isSafeInteger(bytes) && bytes % 1024 ** (i + 1) === 0);
  return power >= 0 && bytes / 1024 ** (power + 1) + units[power];
}

// prepareAxis adds numbers, labels and ranks, by a case's index. order lists the values of an axis of names that has one.
function prepareAxis(axis, position, order) {
  axis.position = position;
  axis.numbers = [NaN, ...axis.values.map((v) => (order ? NaN : numberIn(v)))];
  axis.numeric = axis.numbers.slice(1).every(Number.isFinite);
  const sized = countsBytes(axis);
  axis.labels = ["–", ...axis.values.map((v, i) => (sized && sizeLabel(axis.numbers[i + 1])) || v)];
  axis.ranks = [-Number.MAX_VALUE, ...axis.values.map((v, i) => (order ? order.indexOf(v) : axis.numeric ? Number(v) : i))];
}

// along groups the cases that agree on these axes, in the axes' order.
function along(axes, cases) {
  const rank = (axis, group) => axis.ranks[indexOn(axis, group[0])];
  return groupsOf(cases, keyOn(axes)).sort((a, b) => axes.reduce((order, axis) => order || rank(axis, a) - rank(axis, b), 0));
}

// fixedAxes names the axes on which all these cases have one value.
function fixedAxes(axes, cases) {
  const fixed = axes.filter((axis) => indexOn(axis, cases[0]) > 0 && !varies(axis, cases));
  return fixed.length > 0 && el("span", { class: "fixed muted" }, "at ", mono(cellName(fixed, cases[0])));
}
