// The axes of a matrix. A case's `at` holds an index for each axis of its scenario.
// The index counts from 1 in the axis's values, and is 0 where the case has no value.

// The round and the machine are axes too, with names that no user's axis can have.
const roundAxis = "(round)";
const machineAxis = "(machine)";

const indexOn = (axis, c) => c.at?.[axis.position] ?? 0;
const labelOn = (axis, c) => axis.labels[indexOn(axis, c)];

// keyOn gives a function whose result is equal for the cases that agree on these axes.
function keyOn(axes) {
  return (c) => axes.reduce((key, axis) => `${key}${indexOn(axis, c)},`, "");
}

// varies tells whether the cases have several values on an axis.
function varies(axis, cases) {
  return cases.some((c) => indexOn(axis, c) !== indexOn(axis, cases[0]));
}

function countValues(axis, cases) {
  return new Set(cases.map((c) => indexOn(axis, c))).size;
}

// cellName gives "size=8KiB, tls=tcp".
function cellName(axes, c) {
  return axes.map((axis) => `${axis.name}=${labelOn(axis, c)}`).join(", ");
}

// numberIn gives the number that a value spells, or NaN. A trailing zero, as in 1.10, marks a version.
function numberIn(text) {
  return /^-?\d+(\.\d*[1-9]|\.0)?$/.test(text) ? Number(text) : NaN;
}

// Results hold sizes as plain numbers, so only its name or a huge value tells that an axis counts bytes.
function countsBytes(axis) {
  if (/batch|head|hidden|vocab|world|token|len|count/i.test(axis.name)) return false;
  if (/size|bytes|align|offset|room|capacity/i.test(axis.name)) return true;
  return axis.numbers.some((n) => n > 0 && n % 2 ** 20 === 0);
}

// sizeLabel spells bytes in the largest unit that divides them. It gives null if there is no such unit.
function sizeLabel(bytes) {
  if (!Number.isSafeInteger(bytes) || bytes <= 0) return null;
  const units = { TiB: 2 ** 40, GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10 };
  for (const [name, unit] of Object.entries(units)) {
    if (bytes % unit === 0) return `${bytes / unit}${name}`;
  }
  return null;
}

// prepareAxis adds the lists `numbers`, `labels` and `ranks`, in which a case's index finds its value as a number,
// as a text and as a key to sort by. `order`, if given, says that the values are names, and lists them in order.
function prepareAxis(axis, position, order) {
  axis.position = position;

  const numbers = axis.values.map((value) => (order ? NaN : numberIn(value)));
  axis.numbers = [NaN, ...numbers];
  axis.numeric = numbers.every(Number.isFinite);

  const labels = countsBytes(axis) ? axis.values.map((value, i) => sizeLabel(numbers[i]) ?? value) : axis.values;
  axis.labels = ["–", ...labels];

  function rankOf(value, i) {
    if (order) return order.indexOf(value);
    return axis.numeric ? numbers[i] : i;
  }
  axis.ranks = [-Number.MAX_VALUE, ...axis.values.map(rankOf)];
}

// groupAlong groups the cases that agree on these axes, and sorts the groups by the axes.
function groupAlong(axes, cases) {
  function compare([a], [b]) {
    for (const axis of axes) {
      const difference = axis.ranks[indexOn(axis, a)] - axis.ranks[indexOn(axis, b)];
      if (difference) return difference;
    }
    return 0;
  }
  return groupsOf(cases, keyOn(axes)).sort(compare);
}

// fixedAxesNote names the axes on which all these cases have the same value.
function fixedAxesNote(axes, cases) {
  const fixed = axes.filter((axis) => indexOn(axis, cases[0]) > 0 && !varies(axis, cases));
  if (fixed.length === 0) return null;
  return el("span", { class: "fixed muted" }, "at ", mono(cellName(fixed, cases[0])));
}
