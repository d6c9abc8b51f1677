// The series of runs that this run ends, and each case's history. Runs count from 1.

// Any other change has the tint of a failure.
const tintByChange = new Map([
  ["not run", "unfinished"],
  ["unconfirmed", "unfinished"],
  ["flaky", "flaky"],
  ["excused", "xfail"],
  ["fixed", "pass"],
]);

// With more runs than this, a phone has no room for the number of failures under each.
const mostNumberedRuns = 14;

// runOutcomeWords names the outcome of a whole run. That may be "partial", which is not a status of a case.
const runOutcomeWords = (outcome) => statuses[outcome]?.word ?? "partly run";
const runName = (number) => `run ${number}, ${run.trend.runs[number - 1].started}`;

function trendSection({ hasID, narrowed }) {
  if (!run.trend) return null;
  const histories = run.trend.cases.filter(({ id }) => hasID(id));
  const allSeries = [...seriesByID].filter(([id]) => hasID(id)).flatMap(([, ofCase]) => ofCase);
  if (narrowed && histories.length + allSeries.length === 0) return null;
  return section(
    "trend",
    `Trend over ${count(run.trend.runs.length, "run")}`,
    !narrowed && runsCard(),
    histories.length > 0 && changeList(histories),
    allSeries.length > 0 && seriesList(allSeries),
  );
}

// setupChangedAt tells whether the run at an index has other libraries or another runner than the run before it.
function setupChangedAt(index) {
  const { runs } = run.trend;
  return index > 0 && runs[index].using !== runs[index - 1].using;
}

// runsCard has a column for each run, whose height shows the number of its failures.
function runsCard() {
  const { runs } = run.trend;
  const [, mostFailures] = extent(runs.map(({ failed }) => failed));
  const columns = runs.map(({ outcome, counts, gap, using, failed }, i) => {
    const classes = `${outcome} ${setupChangedAt(i) ? "changed" : ""}`;
    // A run without failures keeps a stub, for its colour.
    const bar = el("span", { style: { height: `${8 + (92 * failed) / (mostFailures || 1)}%` } });
    const number = runs.length <= mostNumberedRuns && el("b", {}, String(failed));
    return el("span", { class: classes, title: `${runName(i + 1)}: ${counts}\n${gap ?? using}` }, bar, number);
  });

  let key = `at most ${mostFailures}`;
  if (runs.some((_, i) => setupChangedAt(i))) key += " · ▾ the libraries or the runner changed";
  const outcomes = [...new Set(runs.map(({ outcome }) => outcome))];
  const ends = [el("span", {}, runName(1)), el("span", {}, `${runName(runs.length)} (this report)`)];
  return el(
    "div",
    { class: "card" },
    el("h3", {}, "Failed cases in each run", aside(key)),
    el("div", { class: "runs" }, columns),
    el("div", { class: "ends muted" }, ends),
    colourLegend(outcomes.map((outcome) => ({ paint: outcome, text: runOutcomeWords(outcome) }))),
    fold("List the runs", false, () => paged([...runs.entries()].reverse(), 20, runRow)),
  );
}

function runRow([index, { outcome, file, counts, gap, using }]) {
  const fileName = el("span", { class: "verdict" }, file);
  const outcomeBadge = badge(outcome, runOutcomeWords(outcome));
  return el(
    "div",
    { class: "line" },
    el("div", { class: "row" }, outcomeBadge, runName(index + 1), fileName, aside(counts)),
    gap && note(`Incomplete: ${gap}`),
    index === 0 && note(`On ${using}`),
    setupChangedAt(index) && note(`From here on ${using}`),
  );
}

function changeList(histories) {
  const byChange = [...groupBy(histories, ({ change }) => change)];
  const summary = byChange.map(([change, group]) => `${group.length} ${change}`).join(", ");
  const heading = el("h3", {}, "Cases that have failed lately", muted(summary), aside("oldest run on the left"));
  return el("div", { id: "changes" }, heading, historyLegend(histories), pagedList(histories, 12, changeRow));
}

// changeRow opens the case, and of several rounds a failed round. A case that this run lacks cannot be opened.
function changeRow(history) {
  const rounds = casesByID.get(history.id);
  const c = rounds.find(failsRun) ?? rounds[0];
  const content = [
    tag(history.change, tintByChange.get(history.change) ?? "fail"),
    mono(history.title),
    historyStrip(history),
    aside(historyNote(history)),
  ];
  if (!c.status) return el("div", { class: "change" }, content);
  return el("button", { class: "change", click: () => openCase(c) }, content);
}

// A case's history is a list of stretches {status, runs}.
function historyNote({ change, since, history }) {
  if (change !== "flaky") {
    const withoutTime = runName(since).replace(/ \S+ UTC$/, "");
    return `since ${withoutTime}`;
  }
  function countRuns(wanted) {
    return history.filter(({ status }) => wanted.includes(status)).reduce((sum, { runs }) => sum + runs, 0);
  }
  const failed = countRuns(["fail", "xpass", "flaky"]);
  const judged = failed + countRuns(["pass", "xfail"]);
  return `failed in ${failed} of ${count(judged, "run")}`;
}

const spellHistory = (history) => `${history.change}, ${historyNote(history)}`;

// colourOfStretch gives the entry of a colourLegend for a status in a history.
function colourOfStretch(status) {
  if (!Object.hasOwn(statuses, status)) return { paint: "absent", text: "not in the run" };
  return { paint: status, text: statuses[status].word };
}

function historyLegend(histories) {
  const used = histories.flatMap(({ history }) => history.map(({ status }) => colourOfStretch(status)));
  return colourLegend(groupsOf(used, ({ paint }) => paint).map(([entry]) => entry));
}

// spellStretches gives "runs 1 to 3: passed" for each stretch of a history.
function spellStretches({ history }) {
  let lastRun = 0;
  return history.map(({ status, runs }) => {
    const firstRun = lastRun + 1;
    lastRun += runs;
    const when = runs > 1 ? `runs ${firstRun} to ${lastRun}` : `run ${firstRun}`;
    return `${when}: ${colourOfStretch(status).text}`;
  });
}

// historyFact is a case's history in its account.
function historyFact(history) {
  const stretchList = () => spellStretches(history).join("\n");
  return [
    el("span", {}, spellHistory(history)),
    historyStrip(history),
    historyLegend([history]),
    fold("Run by run", false, stretchList),
  ];
}

function historyStrip(entry) {
  const titles = spellStretches(entry);
  const stretches = entry.history.map(({ status, runs }, i) =>
    el("span", { class: colourOfStretch(status).paint, title: titles[i], style: { "flex-grow": runs } }),
  );
  const lastRun = entry.history.reduce((sum, { runs }) => sum + runs, 0);
  const attributes = {
    // Lines between very many runs would hide the colours.
    class: `history ${lastRun <= 120 ? "ruled" : ""}`,
    role: "img",
    "aria-label": titles.join("; "),
    style: { "--runs": lastRun },
  };
  return el("span", attributes, stretches);
}
