// The filter's language. A case must meet every term: a status, a condition on an axis, or text that it holds.

const statusWords = new Map([
  ...Object.keys(statuses).map((status) => [status, status]),
  ["failed", "fail"], ["passed", "pass"], ["skipped", "skip"], ["known", "xfail"],
]);
const operators = { "≥": ">=", "≤": "<=", "≠": "!=" };
const orders = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
const termPattern = /"([^"]*)"?|([^\s"=<>!≤≥≠]+)\s*(>=|<=|!=|[=<>≤≥≠])\s*("[^"]*"?|[\d.]+\s[kmgt]i?b\b|\S*)|\S+/g;

const axisKey = (name) => name.toLowerCase().replace(/^\((.*)\)$/, "$1");
const axisKeys = new Set([...run.scenarios, ...[...casesByID.values()].map(([c]) => c.scenario)].flatMap((s) => s.axes.map((axis) => axisKey(axis.name))));

// amount reads a number or a size, spelt as in a scenario.
function amount(text) {
  const [, digits, unit] = /^(0x[\da-f]+|-?[\d.]+)\s?(?:([kmgt])i?)?b?$/.exec(text) ?? [];
  return Number(digits) * 1024 ** (unit ? 1 + "kmgt".indexOf(unit) : 0);
}

// parseFilter gives terms, each of which makes a test for the cases of a scenario.
function parseFilter(text) {
  return [...text.toLowerCase().matchAll(termPattern)].flatMap(([word, phrase, name, operator, value]) => {
    if (name && axisKeys.has(axisKey(name))) {
      // Part of an id may be pasted, with its commas.
      const [, own, rest = ""] = /^"([^"]*)/.exec(value) ?? /^(.*?)(?:,(\w+=.*))?$/.exec(value);
      return [{ axis: axisKey(name), test: axisTest(axisKey(name), operators[operator] ?? operator, own) }, ...parseFilter(rest)];
    }
    if (statusWords.has(word)) return { test: () => (c) => c.status === statusWords.get(word) || histories.get(idOf(c))?.change === word };
    if (word === "emulated") return { test: () => (c) => c.emulated };
    return { test: () => (c) => (c.searched ??= searched(c)).includes(phrase ?? word) };
  });
}

const axisTest = (key, operator, wanted) => (scenario) => {
  const axis = scenario.axes.find((axis) => axisKey(axis.name) === key);
  if (!axis) return () => false;
  const number = amount(wanted);
  const spelt = axis.values.map((v) => v.toLowerCase() === wanted);
  // The text itself comes first, so that 1.10 is not 1.1.
  const equal = spelt.includes(true) ? spelt : axis.numbers.slice(1).map((n) => n === number);
  const meets = equal.map((same, i) => wanted === "" || (orders[operator]?.(axis.numbers[i + 1], number) ?? same === (operator === "=")));
  return (c) => meets[indexOn(axis, c) - 1];
};

function searched(c) {
  const site = siteOf(c);
  return [
    c.title, c.scenario.file, shared(c.verdict), shared(c.failure?.message), site?.title, site?.place, site?.native,
    ...(c.others ?? []).flatMap((other) => [shared(other.message), shared(other.site).title]),
    shared(c.warnings), c.finding?.variables, histories.get(idOf(c))?.change,
  ].join("\n").toLowerCase();
}

function meeting(terms, scenario, list = scenario.cases) {
  return terms.reduce((left, term) => left.filter(term.test(scenario)), list);
}

// select applies a filter's text and the chosen statuses.
// A view's peers are the cases in the same part of the matrix, whatever their status, their text or their value on a free axis.
function select(text, chosen) {
  const terms = parseFilter(text);
  const isChosen = (c) => chosen.size === 0 || chosen.has(c.status);
  const matches = run.scenarios.map((scenario) => meeting(terms, scenario));
  const views = run.scenarios.map((scenario, i) => ({
    scenario, list: matches[i].filter(isChosen), peers: (freeAxis) => meeting(terms.filter(({ axis }) => axis && axis !== freeAxis), scenario),
  })).filter(({ list }) => list.length > 0);
  return {
    views, cases: views.flatMap(({ list }) => list), counts: new Map(tally(matches.flat())),
    narrowed: terms.length + chosen.size > 0,
    hasID: (id) => casesByID.get(id).some((c) => isChosen(c) && meeting(terms, c.scenario, [c]).length > 0),
  };
}
