// The run that the page holds, with its parts linked to each other.

const { run, cases } = JSON.parse(document.getElementById("run").textContent);

// shared gives the value that a reference stands for.
const shared = (reference) => (typeof reference === "number" ? run.shared[reference] : reference);
const siteOf = (c) => shared(c.failure?.site);
const idOf = (c) => c.id ?? c.title;
const failsRun = (c) => c.status === "fail" || c.status === "xpass";

// installsOn gives the installs that an axis compares, the oldest first, or nothing if it is an axis of a scenario's own.
const installsOn = (name) => run.installs?.find((installs) => installs[0].axis === name);

let firstCase = 0;
for (const scenario of run.scenarios) {
  scenario.cases = cases.slice(firstCase, (firstCase += scenario.cases));
  for (const c of scenario.cases) c.scenario = scenario;
  scenario.axes ??= [];
  scenario.axes.forEach((axis, i) => prepareAxis(axis, i, installsOn(axis.name)?.map((install) => install.name)));
}

for (const finding of run.findings ?? []) {
  for (const c of cases) if (idOf(c) === finding.title && c.scenario.file === finding.file) c.finding = finding;
}

// tally gives each status that the cases have, with its count.
function tally(list) {
  const counts = {};
  for (const c of list) counts[c.status] = (counts[c.status] ?? 0) + 1;
  return Object.keys(statuses).filter((status) => counts[status]).map((status) => [status, counts[status]]);
}

const counted = ([status, n]) => `${whole(n)} ${statuses[status].word}`;

const histories = new Map(run.trend?.cases.map((history) => [history.id, history]));
const seriesByID = groupBy(run.trend?.metrics ?? [], (series) => series.id);

// absentCase stands for an id that only earlier runs have, so that the filter can judge it.
function absentCase(id) {
  const pairs = [...id.matchAll(/[[,](\w+)=([^,\]]*)/g)];
  const axes = pairs.map(([, name, value]) => ({ name, values: [value] }));
  axes.forEach((axis, i) => prepareAxis(axis, i));
  return { title: id, at: pairs.map(() => 1), scenario: { file: "", axes } };
}

// casesByID has the cases of each id that the trend tells of.
const casesByID = groupBy(run.trend ? cases : [], idOf);
for (const id of [...histories.keys(), ...seriesByID.keys()]) if (!casesByID.has(id)) casesByID.set(id, [absentCase(id)]);
