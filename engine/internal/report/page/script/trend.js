// The series of runs that this run ends: each case's history, and each metric over time. Runs count from 1.

// Any other change has the tint of a failure.
const tintByChange = new Map([
  ["not run", "unfinished"],
  ["unconfirmed", "unfinished"],
  ["flaky", "flaky"],
  ["excused", "xfail"],
  ["fixed", "pass"],
]);
// notableLoss is the default of --tolerance. A smaller change gets no colour.
const notableLoss = 0.1;

const runName = (number) => `run ${number}, ${run.trend.runs[number - 1].started}`;
const lastRunOf = (series) => series.runs.at(-1);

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
    return el("span", { class: classes, title: `${runName(i + 1)}: ${counts}\n${gap ?? using}` }, bar);
  });

  let key = `at most ${spellInteger(mostFailures)}`;
  if (runs.some((_, i) => setupChangedAt(i))) key += " · ▾ the libraries or the runner changed";
  const ends = [el("span", {}, runName(1)), el("span", {}, `${runName(runs.length)} (this report)`)];
  return el(
    "div",
    { class: "card" },
    el("h3", {}, "Failed cases in each run", aside(key)),
    el("div", { class: "runs" }, columns),
    el("div", { class: "ends muted" }, ends),
    fold("List the runs", false, () => paged([...runs.entries()].reverse(), 20, runRow)),
  );
}

function runRow([index, { outcome, file, counts, gap, using }]) {
  const fileName = el("span", { class: "verdict" }, file);
  return el(
    "div",
    { class: "line" },
    el("div", { class: "row" }, badge(outcome), runName(index + 1), fileName, aside(counts)),
    gap && note(`Incomplete: ${gap}`),
    index === 0 && note(`On ${using}`),
    setupChangedAt(index) && note(`From here on ${using}`),
  );
}

function changeList(histories) {
  const byChange = [...groupBy(histories, ({ change }) => change)];
  const summary = byChange.map(([change, group]) => `${spellInteger(group.length)} ${change}`).join(", ");
  const heading = el("h3", {}, "Cases that have failed lately", muted(summary), aside("oldest run on the left"));
  return el("div", { id: "changes" }, heading, pagedList(histories, 12, changeRow));
}

// changeRow opens the case, and of several rounds a failed round. A case that this run lacks cannot be opened.
function changeRow(history) {
  const rounds = casesByID.get(history.id);
  const c = rounds.find(failsRun) ?? rounds[0];
  const content = [
    tag(history.change, tintByChange.get(history.change) ?? "fail"),
    mono(history.id),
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

function historyStrip({ history }) {
  const stretches = [];
  let lastRun = 0;
  for (const { status, runs } of history) {
    const firstRun = lastRun + 1;
    lastRun += runs;
    const wasInRun = Object.hasOwn(statuses, status);
    const when = runs > 1 ? `runs ${firstRun} to ${lastRun}` : `run ${firstRun}`;
    const title = `${when}: ${wasInRun ? statuses[status].word : "not in the run"}`;
    stretches.push(el("span", { class: wasInRun ? status : "absent", title, style: { "flex-grow": runs } }));
  }
  const attributes = {
    // Lines between very many runs would hide the colours.
    class: `history ${lastRun <= 120 ? "ruled" : ""}`,
    role: "img",
    "aria-label": stretches.map((stretch) => stretch.title).join("; "),
    style: { "--runs": lastRun },
  };
  return el("span", attributes, stretches);
}

// seriesList starts with the metrics that are still measured, the worst first.
function seriesList(allSeries) {
  const sorted = [...allSeries].sort((a, b) => lastRunOf(b) - lastRunOf(a) || b.loss - a.loss);
  const explanation = muted("the last figure against the median of the earlier ones, worst first");
  return el("div", { id: "series" }, el("h3", {}, "Metrics over time", explanation), pagedList(sorted, 8, seriesRow));
}

function seriesRow(series) {
  return el(
    "button",
    { class: "change", click: () => openSeries(series) },
    el("b", { class: "value" }, withUnit(series, series.values.at(-1))),
    el("span", {}, mono(series.id), " ", muted(metricName(series)), " ", emulatedTag([series])),
    sparkline(series),
    lossNote(series),
  );
}

function lossNote(series) {
  if (lastRunOf(series) < run.trend.runs.length) return aside(`last measured in run ${lastRunOf(series)}`);
  if (series.values.length === 1) return aside("first measured now");

  const { loss } = series;
  let text = `was ${withUnit(series, series.median)}`;
  if (loss !== 0) {
    const percent = Number((100 * Math.abs(loss)).toFixed(1));
    text = `${spellFigure(percent)}% ${loss > 0 ? "worse" : "better"}`;
  }
  let tint = "";
  if (Math.abs(loss) > notableLoss) tint = loss > 0 ? "fail" : "pass";
  return el("span", { class: `time loss ${tint}` }, text);
}

// sparkline spans a fifth of the median at least, so that noise looks like noise.
function sparkline(series) {
  const leastSpan = [series.median * (1 - notableLoss), series.median * (1 + notableLoss)];
  const [low, high] = extent([...series.values, ...leastSpan].filter(Number.isFinite));
  const x = mapping(1, run.trend.runs.length, 4, 236);
  const y = mapping(low, high, 24, 4);
  const points = series.values.map((value, i) => [x(series.runs[i]).toFixed(1), y(value).toFixed(1)]);
  const line = { number: 0, emulated: series.emulated };
  const attributes = { class: `spark ${lineClass(line)}`, viewBox: "0 0 240 28", "aria-hidden": "true" };
  return svg("svg", attributes, svg("polyline", { points: points.join(" ") }), marker(line, ...points.at(-1)));
}

function openSeries(series) {
  const points = series.values.map((value, i) => {
    const number = series.runs[i];
    return { x: number, y: value, title: `${runName(number)}: ${withUnit(series, value)}` };
  });
  let remark = `It was last ${withUnit(series, series.values.at(-1))}`;
  if (points.length > 1) remark += `, and the median before that is ${withUnit(series, series.median)}`;
  openDialog(
    el("h3", {}, mono(series.id), metricName(series), emulatedTag([series]), lossNote(series)),
    note(`${remark}.`),
    chart({
      columns: run.trend.runs.map(({ started }, i) => ({ x: i + 1, label: started.slice(0, "2006-01-02".length) })),
      xTitle: "run",
      yTitle: scaleTitle(series),
      range: extent(series.values),
      width: Math.max(chartBox.width, Math.min(innerWidth - 60, 860)),
      lines: [{ number: 0, emulated: series.emulated, points, marks: points.slice(-mostMarkers) }],
    }),
  );
}
