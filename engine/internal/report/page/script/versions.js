// The versions on which each scenario fails, in a run on several installs.

// versionSection has a table for each axis of installs.
function versionSection({ views }) {
  const tables = (run.installs ?? []).map((installs) => versionTable(views, installs)).filter(Boolean);
  if (tables.length === 0) return null;
  return section("versions", "Versions", tables);
}

function axisOfInstalls(scenario, installs) {
  return scenario.axes.find((axis) => axis.name === installs[0].axis);
}

// attributed keeps the cases that count for their install. The runner has decided which those are.
function attributed(list, installs) {
  return list.filter((c) => c.countsOn?.includes(installs[0].axis));
}

// versionTable has a row for each failing scenario, and a column for each install.
function versionTable(views, installs) {
  const failing = views.filter(({ list }) => attributed(list, installs).some(failsRun));
  if (failing.length === 0) return null;
  const head = el(
    "tr",
    {},
    el("th", { class: "muted" }, installs[0].axis),
    installs.map(installHeading),
    el("th", { class: "span" }, "fails"),
  );
  const body = paged(failing, 20, (view) => versionRow(view, installs), el("tbody"));
  return el("div", { class: "card scroll" }, el("table", { class: "versions" }, el("thead", {}, head), body));
}

function installHeading({ name, version }) {
  const subtitle = name !== version && el("div", { class: "muted", title: name }, clip(name, 16));
  return el("th", { scope: "col" }, version, subtitle);
}

// versionRow tells of all installs whatever the filter, as a part of them would move the first failing version.
function versionRow({ scenario, peers }, installs) {
  const axis = axisOfInstalls(scenario, installs);
  const casesByInstall = groupBy(attributed(peers(axis.name), installs), (c) => axis.values[indexOn(axis, c) - 1]);
  const cells = installs.map(({ name }) => el("td", {}, versionCell(casesByInstall.get(name))));

  const failing = installs.filter(({ name }) => casesByInstall.get(name)?.some(failsRun));
  const versions = failing.map(({ version }) => version);
  const span = versions.length > 1 ? `first on ${versions[0]}, last on ${versions.at(-1)}` : `on ${versions[0]} alone`;
  return el("tr", {}, el("th", { scope: "row" }, mono(scenario.name)), cells, el("td", { class: "span" }, span));
}

// versionCell shows the most urgent status among the cases of one install.
function versionCell(list) {
  if (!list) return null;
  const counts = tally(list);
  const [status, withStatus] = counts[0];
  let label = statuses[status].mark;
  if (withStatus < list.length) label += ` ${withStatus} of ${list.length}`;
  const open = () => (list.length > 1 ? openDialog(caseList(list)) : openCase(list[0]));
  return el("button", { class: `cell ${status}`, title: counts.map(spellCount).join(", "), click: open }, label);
}
