// The sections that follow the filter. Each takes a selection (see select), and gives null if it has nothing to say.

const sections = [
  findingSection,
  causeSection,
  trendSection,
  versionSection,
  failureSection,
  scenarioSection,
  metricSection,
  unfinishedSection,
  knownSection,
  skipSection,
  warningSection,
  machineSection,
];

// failureSection has a card for each kind of failure. A kind is a list of cases that went wrong in the same way.
function failureSection({ cases }) {
  const failed = cases.filter((c) => c.kind && !c.finding);
  if (failed.length === 0) return null;
  const isFlaky = ([first]) => first.status === "flaky";
  const kinds = groupsOf(failed, (c) => c.kind).sort((a, b) => isFlaky(a) - isFlaky(b));
  function card([first, ...rest]) {
    return el(
      "article",
      { class: `card ${first.status}` },
      account(first),
      rest.length > 0 && fold(`${rest.length} more like this`, false, () => caseList(rest)),
    );
  }

  const title = kinds.every(isFlaky) ? "Flaky cases" : "Failures";
  return section("failures", title, paged(kinds, 10, card));
}

// scenarioSection lists the scenarios that need a look, and then the others in the run's order.
function scenarioSection(selection) {
  const views = selection.views.filter(({ list }) => !list[0].finding);
  if (views.length === 0) return null;
  const statusOrder = Object.keys(statuses);
  const calmRank = statusOrder.indexOf("pass");
  const rows = views.map((view) => {
    const counts = tally(view.list);
    const [worstStatus] = counts[0];
    const rank = Math.min(statusOrder.indexOf(worstStatus), calmRank);
    return { view, counts, rank, needsLook: rank < calmRank };
  });
  rows.sort((a, b) => a.rank - b.rank);

  // Matrices start open if they are few or need a look, as long as that stays quick.
  const mostOpen = 6;
  const isMatrix = (view) => view.list.length > 1;
  const matricesAreFew = views.filter(isMatrix).length <= mostOpen;
  let opened = 0;
  function startsOpen({ view, needsLook }) {
    if (view.scenario.openedByUser !== undefined) return view.scenario.openedByUser;
    if (!isMatrix(view) || opened === mostOpen) return false;
    if (!matricesAreFew && !needsLook) return false;
    opened++;
    return true;
  }

  const firstCount = Math.min(rows.filter(({ needsLook }) => needsLook).length + 12, 200);
  const list = pagedList(rows, firstCount, (row) => scenarioFold(row.view, row.counts, startsOpen(row)));
  return section("scenarios", "Scenarios", list);
}

// scenarioFold remembers in the scenario whether the user has opened it, so that it stays so under another filter.
function scenarioFold(view, counts, startsOpen) {
  const { scenario, list } = view;
  let totals = counts.map(spellCount).join(", ");
  if (list.length < scenario.cases.length) totals += `, of ${count(scenario.cases.length, "case")}`;
  // The badge covers all the scenario's cases, so that no filter can turn it green.
  const summary = [badge(scenario.outcome, scenario.verdict), mono(scenario.name), emulatedTag(list), aside(totals)];
  function remember(open) {
    scenario.openedByUser = open;
  }
  return fold(summary, startsOpen, () => scenarioContent(view), remember);
}

function scenarioContent(view) {
  const { scenario, list } = view;
  // Shards deal cases to machines, so there the machine is no axis of the matrix.
  const axes = run.shards > 0 ? scenario.axes.filter((axis) => axis.name !== machineAxis) : scenario.axes;
  const matrix = grid(axes, list);
  return [
    note(scenario.file, " ", fixedAxesNote(axes, list)),
    run.missing > 0 && note(`It may have more cases, with ${missingShards}.`),
    sharedLine(view),
    matrix,
    matrix ? fold("As a list", false, () => caseList(list)) : caseList(list),
  ];
}

// reasonsOf gives the cases with a status by their reason: see byCause.
function reasonsOf(list, status) {
  const withStatus = list.filter((c) => c.status === status);
  return byCause(withStatus, (c) => [shared(c.verdict) ?? "no reason given"]);
}

// statusHeading gives "Skipped".
const statusHeading = (status) => statuses[status].word.replace(/^./, (letter) => letter.toUpperCase());

function reasonSection(id, list, status) {
  const reasons = reasonsOf(list, status);
  if (reasons.length === 0) return null;
  return section(id, statusHeading(status), pagedList(reasons, 20, causeRow));
}

function unfinishedSection({ cases }) {
  return reasonSection("unfinished", cases, "unfinished");
}

function skipSection({ cases }) {
  return reasonSection("skips", cases, "skip");
}

function knownSection({ cases, narrowed }) {
  const reasons = reasonsOf(cases, "xfail");
  // The entries of --known belong to no case, so any filter hides them.
  const entries = narrowed ? [] : (run.known ?? []);
  if (reasons.length + entries.length === 0) return null;
  return section(
    "known",
    statusHeading("xfail"),
    reasons.length > 0 && pagedList(reasons, 20, causeRow),
    entries.length > 0 && pagedList(entries, 20, knownEntryRow),
  );
}

function knownEntryRow({ line, what, excused }) {
  return el(
    "p",
    { class: "line row" },
    muted(`--known, line ${line}`),
    el("span", { class: "cause" }, what),
    excused > 0 ? aside(`excused ${count(excused, "failure")}`) : tag("did not show"),
  );
}

function warningSection({ cases, narrowed }) {
  // The run's own warnings belong to no case, so any filter hides them.
  const ofRun = narrowed ? [] : run.warnings.map((text) => [text]);
  const ofCases = byCause(cases, (c) => shared(c.warnings) ?? []);
  const warnings = [...ofRun, ...ofCases];
  if (warnings.length === 0) return null;
  const row = ([text, list]) => (list ? causeRow([text, list]) : el("p", { class: "line" }, text));
  return section("warnings", "Warnings", pagedList(warnings, 20, row));
}

// machineSection has a row for each fact, and a column for each machine.
function machineSection() {
  const several = run.machines.length > 1;
  const headings = run.machines.map((_, i) => el("th", {}, `machine ${i + 1}`));
  const head = several && el("tr", {}, el("th"), headings);
  const factNames = new Set(run.machines.flat().map((fact) => fact.name));
  const table = el("table", { class: "facts" }, head, [...factNames].map(machineFactRow));
  return section("machine", several ? "Machines" : "Machine", el("div", { class: "card scroll" }, table));
}

function machineFactRow(name) {
  const values = run.machines.map((facts) => facts.find((fact) => fact.name === name)?.value ?? "");
  if (!values.some(Boolean)) return null;
  const machinesDiffer = new Set(values).size > 1;
  const cells = values.map((value) => el("td", {}, value || "none"));
  return el("tr", { class: machinesDiffer && "differs" }, el("th", { scope: "row" }, name), cells);
}
