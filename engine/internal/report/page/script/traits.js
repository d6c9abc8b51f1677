// The axis values that set failed cases apart from passing cases. This is Go's describe.Shared for the cases that the
// filter leaves, and a test holds the two equal.
// A trait is {axis, indices, text, isList}: the failed cases' indices on one axis, and a condition that spells them.

function sharedLine(view) {
  const traits = spellSharedTraits(view, view.list);
  if (!traits) return null;
  return el("p", { class: "shared" }, `Of the failed cases of ${view.scenario.name}, ${traits}.`);
}

// spellSharedTraits gives "all have size ≥ 8KiB and tls=tcp" for some cases of a view.
// It gives "" if there is nothing to say.
function spellSharedTraits(view, list) {
  const failing = list.filter(failsRun);
  if (failing.length < 2) return "";
  const passing = view.peers().filter((c) => c.status === "pass");

  // The machine is the last axis to be blamed, and the round is never blamed.
  const axes = view.scenario.axes.filter((axis) => axis.name !== roundAxis && indexOn(axis, failing[0]) > 0);
  axes.sort((a, b) => (a.name === machineAxis) - (b.name === machineAxis));
  let traits = axes.map((axis) => traitOn(axis, failing, passing)).filter(Boolean);

  // A mere list of values can come about by chance, so it is believed only if it helps to explain the failures fully.
  if (countHaving(traits, passing) > 0) traits = traits.filter((trait) => !trait.isList);
  traits = withoutRedundant(traits, passing);
  if (traits.length === 0) return "";

  const text = `all have ${traits.map((trait) => trait.text).join(" and ")}`;
  const exceptions = countHaving(traits, passing);
  return exceptions > 0 ? `${text}, but so had ${exceptions} that passed` : text;
}

// countHaving counts the cases that have all the traits.
function countHaving(traits, list) {
  return list.filter((c) => traits.every(({ axis, indices }) => indices.has(indexOn(axis, c)))).length;
}

// Where axes move together, one of them says it all. Lists are the first to go, and then the later axes.
function withoutRedundant(traits, passing) {
  const exceptions = countHaving(traits, passing);
  const candidates = [...traits].reverse().sort((a, b) => b.isList - a.isList);
  let kept = traits;
  for (const candidate of candidates) {
    const others = kept.filter((trait) => trait !== candidate);
    if (countHaving(others, passing) === exceptions) kept = others;
  }
  return kept;
}

// traitOn gives the condition on one axis that the failing cases meet, if it is short and excludes a passing case.
function traitOn(axis, failing, passing) {
  const indices = new Set(failing.map((c) => indexOn(axis, c)));
  const failed = [...indices];
  // spared holds the indices that only passing cases have.
  const spared = [...new Set(passing.map((c) => indexOn(axis, c)))].filter((i) => !indices.has(i));
  if (spared.length === 0) return null;

  const exact = failed.length === 1 ? `${axis.name}=${axis.labels[failed[0]]}` : spellAsRange(axis, failed, spared);
  if (exact) return { axis, indices, text: exact, isList: false };
  const listed = spellAsList(axis, failed, spared);
  return listed ? { axis, indices, text: listed, isList: true } : null;
}

// spellAsRange gives the range of numbers that holds all of failed and none of spared, or "".
function spellAsRange(axis, failed, spared) {
  const number = (i) => axis.numbers[i];
  if (![...failed, ...spared].every((i) => Number.isFinite(number(i)))) return "";
  const sorted = [...failed].sort((a, b) => number(a) - number(b));
  const low = sorted[0];
  const high = sorted.at(-1);
  const sparedBelow = spared.filter((i) => number(i) < number(low)).length;
  const sparedAbove = spared.filter((i) => number(i) > number(high)).length;
  if (sparedBelow + sparedAbove < spared.length) return "";
  if (sparedAbove === 0) return `${axis.name} ≥ ${axis.labels[low]}`;
  if (sparedBelow === 0) return `${axis.name} ≤ ${axis.labels[high]}`;
  return `${axis.labels[low]} ≤ ${axis.name} ≤ ${axis.labels[high]}`;
}

// spellAsList lists the failed values or else the spared values. It gives "" if both lists are long.
function spellAsList(axis, failed, spared) {
  const longestList = 4;
  const spell = (indices) => indices.map((i) => axis.labels[i]).join(", ");
  if (failed.length <= longestList && failed.length <= 2 * spared.length) return `${axis.name} in {${spell(failed)}}`;
  if (spared.length === 1) return `${axis.name} ≠ ${spell(spared)}`;
  if (spared.length <= longestList) return `${axis.name} not in {${spell(spared)}}`;
  return "";
}
