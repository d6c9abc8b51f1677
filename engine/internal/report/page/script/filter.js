// The filter's language. A case must meet every term: a status, a condition on an axis, or text that the page prints
// for the case. A minus sign before a term excludes the cases that meet it.

// statusByName finds a status by its name in the results, or by the page's words for it.
const statusByName = new Map([
  ...Object.keys(statuses).map((status) => [status, status]),
  ...Object.entries(statuses).map(([status, { word }]) => [word, status]),
  ["known", "xfail"],
]);
const asciiOperators = { "≥": ">=", "≤": "<=", "≠": "!=" };
const comparisons = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

// A term is a phrase in quotes, a status of several words, a condition such as size >= 64 KiB, or any other word.
const minusPattern = /(?<minus>-(?=[^\s-]))?/;
const phrasePattern = /"(?<phrase>[^"]*)"?/;
const longStatusSource = [...statusByName.keys()].filter((name) => name.includes(" ")).join("|");
const namePattern = /(?<name>[^\s"=<>!≤≥≠]+)/;
const operatorPattern = /\s*(?<operator>>=|<=|!=|[=<>≤≥≠])\s*/;
const valuePattern = /(?<value>"[^"]*"?|[\d.]+\s[kmgt]i?b\b|\S*)/;
const conditionSource = namePattern.source + operatorPattern.source + valuePattern.source;
const termSources = [phrasePattern.source, longStatusSource, conditionSource, "\\S+"];
const termPattern = new RegExp(`${minusPattern.source}(?<text>${termSources.join("|")})`, "g");

// The page joins conditions with these, as in "size ≥ 8KiB and tls=tcp".
const fillers = ["and", ",", "-"];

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

// parseFilter gives {terms, pasted}. A pasted sentence may hold what reads as a status, a condition or an exclusion,
// as in "assert: size > 8 is false". So `pasted`, if there is one, tests whether a case has the whole text.
function parseFilter(input) {
  const text = searchable(input).trim();
  // The console prints a frame as "send (libtags.so, tag.c:7)", and the page prints it without that punctuation.
  const withBareFrames = text.replace(/\((\S+), (\S+:\d+)\)/g, "$1 $2");
  const matches = [...withBareFrames.matchAll(termPattern)];
  const terms = matches.flatMap(termsOf);
  const mayBeSentence = matches.length > 1 && terms.some((term) => term.isText);
  return { terms, pasted: mayBeSentence && textTest(text) };
}

// termsOf gives the terms that a match of termPattern stands for. A term's testFor takes a scenario,
// and gives a test for that scenario's cases. A condition on an axis also has the key of that axis.
function termsOf({ groups: { minus, text, phrase, name, operator, value } }) {
  if (fillers.includes(text)) return [];
  const isCondition = name && axisKeys.has(axisKey(name));
  const terms = isCondition ? conditionTerms(axisKey(name), operator, value) : [wordTerm(text, phrase)];
  return minus ? [exclusionOf(terms)] : terms;
}

function exclusionOf(terms) {
  function testFor(scenario) {
    const tests = terms.map((term) => term.testFor(scenario));
    return (c) => !tests.every((test) => test(c));
  }
  return { axis: terms[0].axis, testFor };
}

// conditionTerms gives several terms if a part of an id was pasted, such as size=8,tls=tcp.
// A comma, a full stop or a bracket at the end is no part of the value.
function conditionTerms(key, operator, value) {
  const [, wanted, furtherConditions = ""] = /^"([^"]*)/.exec(value) ?? /^(.*?)(?:,(\w+=.*)|[,.\]])?$/.exec(value);
  const testFor = (scenario) => axisTest(scenario, key, asciiOperators[operator] ?? operator, wanted);
  return [{ axis: key, testFor }, ...parseFilter(furtherConditions).terms];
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

function wordTerm(word, phrase) {
  if (statusByName.has(word)) {
    // "flaky" is a change in a trend too.
    const test = (c) => c.status === statusByName.get(word) || historyByID.get(idOf(c))?.change === word;
    return { testFor: () => test };
  }
  if (word === "emulated") return { testFor: () => (c) => c.emulated };
  const test = textTest(phrase ?? word);
  return { isText: true, testFor: () => test };
}

// textTest tests whether the page prints a text for a case. A number matches only from its first digit:
// 4KiB does not match 64KiB.
function textTest(text) {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(/^\d/.test(text) ? `(?<!\\d)${escaped}` : escaped);
  return (c) => textsOfCase(c).some((printed) => pattern.test(printed));
}

// casesMeeting gives the cases of a scenario that pass a filter.
function casesMeeting({ terms, pasted }, scenario, list = scenario.cases) {
  const tests = terms.map((term) => term.testFor(scenario));
  return list.filter((c) => tests.every((test) => test(c)) || (pasted && pasted(c)));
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
  const filter = parseFilter(text);
  const isChosen = (c) => chosenStatuses.size === 0 || chosenStatuses.has(c.status);
  const matches = run.scenarios.map((scenario) => casesMeeting(filter, scenario));

  function viewOf(scenario, i) {
    function peers(freeAxis) {
      const conditions = filter.terms.filter(({ axis }) => axis && axis !== freeAxis);
      return casesMeeting({ ...filter, terms: conditions }, scenario);
    }
    return { scenario, list: matches[i].filter(isChosen), peers };
  }
  const views = run.scenarios.map(viewOf).filter(({ list }) => list.length > 0);

  const passesFilter = (c) => isChosen(c) && casesMeeting(filter, c.scenario, [c]).length > 0;
  return {
    cases: views.flatMap(({ list }) => list),
    views,
    counts: new Map(tally(matches.flat())),
    narrowed: filter.terms.length + chosenStatuses.size > 0,
    hasID: (id) => casesByID.get(id).some(passesFilter),
  };
}
