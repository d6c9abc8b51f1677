// What sets failed cases apart from passing ones. It is describe.Shared for the cases that the filter leaves, and a test holds the two equal.

function sharedLine(view) {
  view.traits ??= sharedTraits(view.scenario.axes, view.list.filter(failsRun), view.peers);
  return view.traits && el("p", { class: "shared" }, `Of the failed cases of ${view.scenario.name}, ${view.traits}.`);
}

function sharedTraits(allAxes, failing, peers) {
  if (failing.length < 2) return "";
  const passing = peers().filter((c) => c.status === "pass");
  const fitting = (traits) => passing.filter((c) => traits.every((t) => t.indices.has(indexOn(t.axis, c)))).length;
  const axes = allAxes.filter((axis) => axis.name !== roundAxis && indexOn(axis, failing[0]) > 0)
    .sort((a, b) => (a.name === machineAxis) - (b.name === machineAxis));
  let traits = axes.map((axis) => trait(axis, failing, passing)).filter(Boolean);
  // A mere list of values can come about by chance.
  if (fitting(traits) > 0) traits = traits.filter((t) => !t.listed);
  const fit = fitting(traits);
  // Where axes move together one of them says it all; lists and later axes go first.
  for (const dropped of [...traits].reverse().sort((a, b) => b.listed - a.listed)) {
    const rest = traits.filter((t) => t !== dropped);
    if (fitting(rest) === fit) traits = rest;
  }
  if (traits.length === 0) return "";
  return `all have ${traits.map((t) => t.text).join(" and ")}${fit > 0 ? `, but so had ${whole(fit)} that passed` : ""}`;
}

function trait(axis, failing, passing) {
  const listLimit = 4;
  const indices = new Set(failing.map((c) => indexOn(axis, c)));
  const within = [...indices];
  const without = [...new Set(passing.map((c) => indexOn(axis, c)))].filter((i) => !indices.has(i));
  if (without.length === 0) return null;
  const spell = (list) => list.map((i) => axis.labels[i]).join(", ");
  const exact = within.length === 1 ? `${axis.name}=${spell(within)}` : range(axis, within, without);
  const listed = (within.length <= listLimit && within.length <= 2 * without.length && `${axis.name} in {${spell(within)}}`) ||
    (without.length === 1 && `${axis.name} ≠ ${spell(without)}`) ||
    (without.length <= listLimit && `${axis.name} not in {${spell(without)}}`);
  return (exact || listed) && { axis, indices, text: exact || listed, listed: !exact };
}

// range gives the numbers that hold all of within and none of without, or "".
function range(axis, within, without) {
  const number = (i) => axis.numbers[i];
  if (![...within, ...without].every((i) => Number.isFinite(number(i)))) return "";
  const sorted = [...within].sort((a, b) => number(a) - number(b));
  const [low, high] = [sorted[0], sorted.at(-1)];
  const below = without.filter((i) => number(i) < number(low)).length;
  const above = without.filter((i) => number(i) > number(high)).length;
  if (below + above < without.length) return "";
  if (above === 0) return `${axis.name} ≥ ${axis.labels[low]}`;
  return `${below > 0 ? `${axis.labels[low]} ≤ ` : ""}${axis.name} ≤ ${axis.labels[high]}`;
}
