// The sections that follow the filter. Each takes what `select` gives, and is left out if it has nothing to say.

function failureSection({ views, cases }) {
  const kinds = groupsOf(cases.filter((c) => c.kind && !c.finding), (c) => c.kind);
  if (kinds.length === 0) return null;
  const flaky = ([first]) => first.status === "flaky";
  kinds.sort((a, b) => flaky(a) - flaky(b));
  const viewOf = new Map(views.map((view) => [view.scenario, view]));
  const firstOfScenario = new Set(groupsOf(kinds.filter(([c]) => failsRun(c)), ([c]) => c.scenario).map(([[c]]) => c));
  // The cards are tall, so several get an overview.
  const causes = kinds.length > 2 ? byCause(kinds.flat(), (c) => [siteOf(c)?.title || shared(c.verdict)]) : [];
  return section("failures", kinds.every(flaky) ? "Flaky cases" : "Failures",
    causes.length > 1 && el("div", { id: "causes" }, pagedList(causes, 10, causeRow)),
    paged(kinds, 10, ([first, ...rest]) => el("article", { class: `card ${first.status}` },
      account(first), firstOfScenario.has(first) && sharedLine(viewOf.get(first.scenario)),
      rest.length > 0 && fold(`${whole(rest.length)} more like this`, false, () => caseList(rest)))));
}

// versionSection has a table for each axis of installs.
function versionSection({ views }) {
  const tables = (run.installs ?? []).map((installs) => versionTable(views, installs)).filter(Boolean);
  return tables.length > 0 ? section("versions", "Versions", tables) : null;
}

// versionTable has a row for each failing scenario. A row tells of all installs, as a part of them would move the first version.
function versionTable(views, installs) {
  const axisName = installs[0].axis;
  const axisOf = (scenario) => scenario.axes.find((axis) => axis.name === axisName);
  const failing = views.filter(({ scenario, list }) => axisOf(scenario) && list.some(failsRun));
  if (failing.length === 0) return null;
  const row = ({ scenario, peers }) => {
    const axis = axisOf(scenario);
    const under = groupBy(peers(axisName), (c) => axis.values[indexOn(axis, c) - 1]);
    const failed = installs.filter(({ name }) => under.get(name)?.some(failsRun)).map(({ version }) => version);
    return el("tr", {}, el("th", { scope: "row" }, mono(scenario.name)),
      installs.map(({ name }) => el("td", {}, under.has(name) && versionCell(under.get(name)))),
      el("td", { class: "span" }, failed.length > 1 ? `first on ${failed[0]}, last on ${failed.at(-1)}` : `on ${failed[0]} alone`));
  };
  const head = el("tr", {}, el("th", { class: "muted" }, axisName),
    installs.map(({ name, version }) => el("th", { scope: "col" }, version, name !== version && el("div", { class: "muted", title: name }, clip(name, 16)))),
    el("th", { class: "span" }, "fails"));
  return el("div", { class: "card scroll" },
    el("table", { class: "versions" }, el("thead", {}, head), paged(failing, 20, row, el("tbody"))));
}

function versionCell(list) {
  const [[status, n]] = tally(list);
  return el("button", { class: `cell ${status}`, title: tally(list).map(counted).join(", "), click: () => (list.length > 1 ? openDialog(caseList(list)) : openCase(list[0])) },
    statuses[status].mark + (n < list.length ? ` ${whole(n)} of ${whole(list.length)}` : ""));
}

function scenarioSection(selection) {
  const views = selection.views.filter(({ list }) => !list[0].finding);
  if (views.length === 0) return null;
  const order = Object.keys(statuses);
  const calm = order.indexOf("pass");
  const rows = views.map((view) => {
    const counts = tally(view.list);
    return { view, counts, urgency: Math.min(order.indexOf(counts[0][0]), calm) };
  }).sort((a, b) => a.urgency - b.urgency);
  // Matrices start open if they are few or need a look, as long as that stays quick.
  let openings = 6;
  const few = views.filter(({ list }) => list.length > 1).length <= openings;
  const first = Math.min(rows.filter(({ urgency }) => urgency < calm).length + 12, 200);
  return section("scenarios", "Scenarios", pagedList(rows, first, ({ view, counts, urgency }) => {
    const { scenario, list } = view;
    const summary = [badge(counts[0][0]), mono(scenario.name), emulatedTag(list), aside(counts.map(counted).join(", "))];
    const open = scenario.open ?? (list.length > 1 && (few || urgency < calm) && openings-- > 0);
    // Shards deal cases to machines, so there the machine is no axis of the matrix.
    const axes = scenario.axes.filter((axis) => !(run.shards > 0 && axis.name === machineAxis));
    return fold(summary, open, () => {
      const matrix = grid(axes, list);
      return [note(scenario.file, " ", fixedAxes(axes, list)), sharedLine(view), matrix, matrix ? fold("As a list", false, () => caseList(list)) : caseList(list)];
    }, (opened) => (scenario.open = opened));
  }));
}

function knownSection({ cases, narrowed }) {
  const reasons = byCause(cases, (c) => c.status === "xfail" && [shared(c.verdict).replace("failed as expected: ", "")]);
  const entries = narrowed ? [] : (run.known ?? []);
  return reasons.length + entries.length > 0 && section("known", "Known failures",
    reasons.length > 0 && pagedList(reasons, 20, causeRow),
    entries.length > 0 && pagedList(entries, 20, ({ line, what, excused }) => el("p", { class: "line row" },
      el("span", { class: "muted" }, `--known, line ${line}`), el("span", { class: "cause" }, what),
      excused > 0 ? aside(`excused ${count(excused, "failure")}`) : tag("did not show"))));
}

const skipCauses = (list) => byCause(list, (c) => c.status === "skip" && [shared(c.verdict) ?? "no reason given"]);

function skipSection({ cases }) {
  const causes = skipCauses(cases);
  return causes.length > 0 && section("skips", "Skips", pagedList(causes, 20, causeRow));
}

function warningSection({ cases, narrowed }) {
  const warnings = [...(narrowed ? [] : run.warnings.map((text) => [text])), ...byCause(cases, (c) => shared(c.warnings))];
  return warnings.length > 0 && section("warnings", "Warnings",
    pagedList(warnings, 20, ([text, list]) => (list ? causeRow([text, list]) : el("p", { class: "line" }, text))));
}

function machineSection() {
  const several = run.machines.length > 1;
  const head = several && el("tr", {}, el("th"), run.machines.map((_, i) => el("th", {}, `machine ${i + 1}`)));
  const rows = [...new Set(run.machines.flat().map((fact) => fact.name))].map((name) => {
    const values = run.machines.map((facts) => facts.find((fact) => fact.name === name)?.value ?? "");
    return values.some(Boolean) && el("tr", { class: new Set(values).size > 1 && "differs" },
      el("th", { scope: "row" }, name), values.map((value) => el("td", {}, value || "none")));
  });
  return section("machine", several ? "Machines" : "Machine", el("div", { class: "card scroll" }, el("table", { class: "facts" }, head, rows)));
}

const sections = [findingSection, trendSection, versionSection, failureSection, scenarioSection, metricSection, knownSection, skipSection, warningSection, machineSection];
