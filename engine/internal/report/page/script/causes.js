// The causes of the failures, which lead the page. This is Go's describe.Causes for the cases that the filter leaves.

const mostScenariosOfCause = 3;

// causeSection has a row for each cause, the commonest first. The card of a lone failure needs no overview.
function causeSection({ views, cases }) {
  const failed = cases.filter((c) => c.kind && !c.finding);
  if (failed.length < 2) return null;
  const weight = (list) => (list[0].status === "flaky" ? 0 : list.length);
  const causes = groupsOf(failed, (c) => `${c.status} ${shared(c.cause)}`).sort((a, b) => weight(b) - weight(a));
  const viewOf = new Map(views.map((view) => [view.scenario, view]));
  const rows = pagedList(causes, 6, (list) => failureCauseRow(list, viewOf));
  return section("causes", "Causes", rows);
}

// failureCauseRow names a cause, says what its cases share in each scenario, and opens to those cases.
function failureCauseRow(list, viewOf) {
  const [{ status, cause }] = list;
  const byScenario = groupsOf(list, (c) => c.scenario);
  const named = byScenario.slice(0, mostScenariosOfCause);
  const lines = named.map((cases) => causeInScenario(cases, viewOf.get(cases[0].scenario)));
  if (named.length < byScenario.length) lines.push(`and ${count(byScenario.length - named.length, "more scenario")}`);
  const summary = [
    badge(status, spellCount([status, list.length])),
    el("b", { class: "cause" }, shared(cause)),
    emulatedTag(list),
    lines.map((line) => el("span", { class: "where" }, line)),
  ];
  return fold(summary, false, () => caseList(list));
}

// causeInScenario gives "2 cases of copy: all have size ≥ 8KiB", or the title of a single case.
function causeInScenario(cases, view) {
  if (cases.length === 1) return mono(cases[0].title);
  const traits = spellSharedTraits(view, cases);
  return [`${count(cases.length, "case")} of `, mono(view.scenario.name), traits && `: ${traits}`];
}
