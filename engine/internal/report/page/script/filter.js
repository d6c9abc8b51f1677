// The filter's language. A case must meet every term: a status, a condition on an axis, or text that the case holds.

const statusWords = new Map([
  ...Object.keys(statuses).map((status) => [status, status]),
  ["failed", "fail"],
  ["passed", "pass"],
  ["skipped", "skip"],
  ["known", "xfail"],
]);
const asciiOperators = { "≥": ">=", "≤": "<=", "≠": "!=" };
const comparisons = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

// A term is a phrase in quotes, a condition such as size >= 64 KiB, or any other word.
const phrasePattern = /"(?<phrase>[^"]*)"?/;
const namePattern = /(?<name>[^\s"=<>!≤≥≠]+)/;
const operatorPattern = /\s*(?<operator>>=|<=|!=|[=<>≤≥≠])\s*/;
const valuePattern = /(?<value>"[^"]*"?|[\d.]+\s[kmgt]i?b\b|\S*)/;
const conditionSource = namePattern.source + operatorPattern.source + valuePattern.source;
const termPattern = new RegExp(`${phrasePattern.source}|${conditionSource}|\\S+`, "g");

// axisKey is the name by which the filter knows an axis: "(round)" is round.
const axisKey = (name) => name.toLowerCase().replace(/^\((.*)\)$/, "$1");

function allAxisKeys() {
  const trendScenarios = [...casesByID.values()].map(([c]) => c.scenario);
  const axes = [...run.scenarios, ...trendScenarios].flatMap((scenario) => scenario.axes);
  return new Set(axes.map((axis) => axisKey(axis.name)));
}

const axisKeys = allAxisKeys();

// parseAmount reads a number or a size, spelt as in a scenario. It gives NaN for any other text.
function parseAmount(text) {
  const [, digits, unit] = /^(0x[\da-f]+|-?[\d.]+)\s?(?:([kmgt])i?)?b?$/.exec(text) ?? [];
  const power = unit ? 1 + "kmgt".indexOf(unit) : 0;
  return Number(digits) * 1024 ** power;
}

// parseFilter gives the terms of a text. A term's testFor takes a scenario, and gives a test for that scenario's cases.
// A condition on an axis also has the key of that axis.
function parseFilter(text) {
  return [...text.toLowerCase().matchAll(termPattern)].flatMap((match) => {
    const { phrase, name, operator, value } = match.groups;
    if (name && axisKeys.has(axisKey(name))) return conditionTerms(axisKey(name), operator, value);
    const test = wordTest(match[0], phrase);
    return [{ testFor: () => test }];
  });
}

// conditionTerms gives several terms if a part of an id was pasted, such as size=8,tls=tcp.
function conditionTerms(key, operator, value) {
  const [, wanted, furtherConditions = ""] = /^"([^"]*)/.exec(value) ?? /^(.*?)(?:,(\w+=.*))?$/.exec(value);
  const testFor = (scenario) => axisTest(scenario, key, asciiOperators[operator] ?? operator, wanted);
  return [{ axis: key, testFor }, ...parseFilter(furtherConditions)];
}

function axisTest(scenario, key, operator, wanted) {
  const axis = scenario.axes.find(({ name }) => axisKey(name) === key);
  if (!axis) return () => false;
  const meets = valuesMeeting(axis, operator, wanted);
  return (c) => meets[indexOn(axis, c) - 1];
}

// valuesMeeting tells for each value of an axis whether it meets a condition.
function valuesMeeting(axis, operator, wanted) {
  // The user has not typed the value yet.
  if (wanted === "") return axis.values.map(() => true);

  const amount = parseAmount(wanted);
  const numbers = axis.numbers.slice(1);
  if (operator in comparisons) return numbers.map((number) => comparisons[operator](number, amount));

  // The text itself comes first, so that 1.10 is not 1.1.
  const sameText = axis.values.map((value) => value.toLowerCase() === wanted);
  const equal = sameText.includes(true) ? sameText : numbers.map((number) => number === amount);
  return operator === "=" ? equal : equal.map((isEqual) => !isEqual);
}

function wordTest(word, phrase) {
  if (statusWords.has(word)) {
    // "flaky" is a change in a trend too.
    return (c) => c.status === statusWords.get(word) || historyByID.get(idOf(c))?.change === word;
  }
  if (word === "emulated") return (c) => c.emulated;
  return (c) => {
    c.searchedText ??= searchedTextOf(c);
    return c.searchedText.includes(phrase ?? word);
  };
}

function searchedTextOf(c) {
  const site = siteOf(c);
  const texts = [
    c.title,
    c.scenario.file,
    shared(c.verdict),
    shared(c.failure?.message),
    site?.title,
    site?.place,
    site?.native,
    ...(c.others ?? []).flatMap((other) => [shared(other.message), shared(other.site).title]),
    shared(c.warnings),
    c.finding?.variables,
    historyByID.get(idOf(c))?.change,
  ];
  return texts.join("\n").toLowerCase();
}

// casesMeeting gives the cases of a scenario that meet all terms.
function casesMeeting(terms, scenario, list = scenario.cases) {
  return terms.reduce((left, term) => left.filter(term.testFor(scenario)), list);
}

// select applies a filter's text and the chosen statuses. It gives a selection:
//   cases     the cases that are left;
//   views     a view {scenario, list, peers} of each scenario that has some of those cases;
//   counts    the number of cases of each status that the text alone leaves;
//   narrowed  whether anything is filtered;
//   hasID     tells whether an id of the trend passes the filter.
// A view's peers(freeAxis) gives the cases in the same part of the matrix,
// whatever their status, their text or their value on the free axis.
function select(text, chosenStatuses) {
  const terms = parseFilter(text);
  const isChosen = (c) => chosenStatuses.size === 0 || chosenStatuses.has(c.status);
  const matches = run.scenarios.map((scenario) => casesMeeting(terms, scenario));

  function viewOf(scenario, i) {
    function peers(freeAxis) {
      const conditions = terms.filter(({ axis }) => axis && axis !== freeAxis);
      return casesMeeting(conditions, scenario);
    }
    return { scenario, list: matches[i].filter(isChosen), peers };
  }
  const views = run.scenarios.map(viewOf).filter(({ list }) => list.length > 0);

  const passesFilter = (c) => isChosen(c) && casesMeeting(terms, c.scenario, [c]).length > 0;
  return {
    cases: views.flatMap(({ list }) => list),
    views,
    counts: new Map(tally(matches.flat())),
    narrowed: terms.length + chosenStatuses.size > 0,
    hasID: (id) => casesByID.get(id).some(passesFilter),
  };
}
