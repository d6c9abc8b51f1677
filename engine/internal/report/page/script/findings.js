// The bugs that a hunt has found. Each finding is a failed case too.

const findingsNote = "Each finding is a short scenario with the settings that it needs.";
const confirmationNote = " A confirmed finding fails as a plain C program too, so runner is not its cause.";

function findingSection({ cases }) {
  const found = cases.filter((c) => c.finding);
  if (found.length === 0) return null;
  found.sort((a, b) => isConfirmed(b.finding) - isConfirmed(a.finding));
  // The cards are tall, so several get an overview.
  const overview = found.length > 1 && pagedList(found, 20, findingRow);
  const cards = paged(found, 10, (c) => el("article", { class: "card fail" }, account(c)));
  const mentionsC = found.some((c) => c.finding.confirmation);
  return section("findings", "Findings", note(findingsNote + (mentionsC ? confirmationNote : "")), overview, cards);
}

function findingRow(c) {
  return el(
    "button",
    { class: "row line", click: () => openCase(c) },
    el("span", { class: "cause" }, c.title),
    confirmedTag(c.finding),
    aside(`in ${count(c.finding.hits, "case")}`),
  );
}

const isConfirmed = (finding) => finding.program !== undefined;

function confirmedTag(finding) {
  if (!finding.confirmation) return null;
  return tag(finding.confirmation, isConfirmed(finding) ? "fail" : "skip");
}

// findingFacts gives the facts that a finding adds to the account of its case.
function findingFacts(finding) {
  if (!finding) return [];
  const { variables, hits, versions, file } = finding;
  let seen = `in ${count(hits, "case")}`;
  if (versions.length > 0) seen += `, on version ${versions.join(", ")}`;
  return [
    ["needs", variables.join("\n") || "no variable"],
    ["seen", seen],
    ["scenario", file],
  ];
}
