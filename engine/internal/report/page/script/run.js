// The run that the page holds, with its parts linked to each other. The Go types runData and caseData describe it.

const { run, cases } = JSON.parse(document.getElementById("run").textContent);

// shared gives the value that a reference stands for.
const shared = (reference) => (typeof reference === "number" ? run.shared[reference] : reference);
const siteOf = (c) => shared(c.failure?.site);
const idOf = (c) => c.id ?? c.title;
const failsRun = (c) => c.status === "fail" || c.status === "xpass";

// installNamesOn lists the installs that an axis compares, the oldest first. A scenario's own axis has none.
function installNamesOn(axis) {
  const installs = run.installs?.find(([first]) => first.axis === axis.name);
  return installs?.map((install) => install.name);
}

// linkScenarios replaces each scenario's number of cases with the cases, and gives each case its scenario.
function linkScenarios() {
  let start = 0;
  for (const scenario of run.scenarios) {
    const end = start + scenario.cases;
    scenario.cases = cases.slice(start, end);
    start = end;
    for (const c of scenario.cases) c.scenario = scenario;
    scenario.axes ??= [];
    scenario.axes.forEach((axis, position) => prepareAxis(axis, position, installNamesOn(axis)));
  }
}

// linkFindings gives each finding of a hunt to the failed case that stands for it.
function linkFindings() {
  for (const finding of run.findings ?? []) {
    for (const c of cases) {
      if (idOf(c) === finding.title && c.scenario.file === finding.file) c.finding = finding;
    }
  }
}

linkScenarios();
linkFindings();

// tally gives [status, count] for each status that the cases have, the most urgent status first.
function tally(list) {
  const counts = {};
  for (const c of list) counts[c.status] = (counts[c.status] ?? 0) + 1;
  const present = Object.keys(statuses).filter((status) => counts[status]);
  return present.map((status) => [status, counts[status]]);
}

// spellCount gives "3 passed" for an entry of a tally.
const spellCount = ([status, n]) => `${n} ${statuses[status].word}`;

const historyByID = new Map(run.trend?.cases.map((history) => [history.id, history]));
const seriesByID = groupBy(run.trend?.metrics ?? [], (series) => series.id);

// absentCase stands for an id that only earlier runs have, so that the filter can judge it. The title tells its axes.
function absentCase({ id, title }) {
  const pairs = [...title.matchAll(/[[,](\w+)=([^,\]]*)/g)];
  const axes = pairs.map(([, name, value]) => ({ name, values: [value] }));
  axes.forEach((axis, position) => prepareAxis(axis, position));
  return { id, title, at: axes.map(() => 1), scenario: { file: "", axes } };
}

// casesByID has at least one case for each id that the trend tells of.
const casesByID = groupBy(run.trend ? cases : [], idOf);
for (const entry of run.trend ? [...run.trend.cases, ...run.trend.metrics] : []) {
  if (!casesByID.has(entry.id)) casesByID.set(entry.id, [absentCase(entry)]);
}
