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
// Go's describe.Sizes has given sizes their units.
function numberIn(text) {
  const [isSize, digits, unit] = /^(\d+)([KMGT])iB$/.exec(text) ?? [];
  if (isSize) return digits * 1024 ** (1 + "KMGT".indexOf(unit));
  return /^-?\d+(\.\d*[1-9]|\.0)?$/.test(text) ? Number(text) : NaN;
}

// prepareAxis adds the lists `numbers`, `labels` and `ranks`, in which a case's index finds its value as a number,
// as a text and as a key to sort by. `order`, if given, says that the values are names, and lists them in order.
function prepareAxis(axis, position, order) {
  axis.position = position;

  const numbers = axis.values.map((value) => (order ? NaN : numberIn(value)));
  axis.numbers = [NaN, ...numbers];
  axis.numeric = numbers.every(Number.isFinite);
  axis.labels = ["–", ...axis.values];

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
