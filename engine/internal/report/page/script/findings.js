// What a hunt has found. Each finding is a failed case too.

const confirmedTag = ({ confirmed }) => (confirmed ? tag("confirmed in C", "fail") : tag("not confirmed in C", "skip"));

function findingFacts(finding) {
  if (!finding) return [];
  return [
    ["needs", finding.variables.length > 0 ? el("span", { class: "name" }, finding.variables.join("\n")) : "no variable"],
    ["seen", `in ${count(finding.hits, "case")}${finding.versions.length > 0 ? `, on version ${finding.versions.join(", ")}` : ""}`],
  ];
}

function findingSection({ cases }) {
  const found = cases.filter((c) => c.finding).sort((a, b) => b.finding.confirmed - a.finding.confirmed);
  const row = (c) => el("button", { class: "row line", click: () => openCase(c) },
    el("span", { class: "cause" }, c.title), confirmedTag(c.finding), aside(count(c.finding.hits, "hit")));
  return found.length > 0 && section("findings", "Findings",
    note("Each is a short scenario with the settings that it needs. One that is confirmed fails as a plain C program too, so the runner is not its cause."),
    found.length > 2 && pagedList(found, 20, row),
    paged(found, 10, (c) => el("article", { class: "card fail" }, account(c))));
}
