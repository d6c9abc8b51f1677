// The series of runs that this one ends: each case's history, and each metric over time.

const changeTints = new Map([
  ["not run", "unfinished"], ["unconfirmed", "unfinished"], ["flaky", "flaky"], ["excused", "xfail"], ["fixed", "pass"],
]);
// notableLoss is the default of --tolerance. A smaller change gets no colour.
const notableLoss = 0.1;

const runName = (number) => `run ${number}, ${run.trend.runs[number - 1].started}`;

function historyNote({ change, since, history }) {
  if (change !== "flaky") return `since ${runName(since).replace(/ \S+ UTC$/, "")}`;
  const runs = (...wanted) => history.reduce((n, { status, runs }) => n + (wanted.includes(status) ? runs : 0), 0);
  return `failed in ${runs("fail", "xpass", "flaky")} of ${count(runs("fail", "xpass", "flaky", "pass", "xfail"), "run")}`;
}

function historyStrip({ history }) {
  let last = 0;
  const stretches = history.map(({ status, runs }) => {
    const first = last + 1;
    last += runs;
    const known = Object.hasOwn(statuses, status);
    const title = `${runs > 1 ? `runs ${first} to ${last}` : `run ${first}`}: ${known ? statuses[status].word : "not in the run"}`;
    return el("span", { class: known ? status : "absent", title, style: { "flex-grow": runs } });
  });
  return el("span", {
    class: `history ${last <= 120 ? "ruled" : ""}`, role: "img", "aria-label": stretches.map((stretch) => stretch.title).join("; "), style: { "--runs": last },
  }, stretches);
}

// runsCard has a column for each run, as tall as its failures are many.
function runsCard() {
  const { runs } = run.trend;
  const [, most] = extent(runs.map((r) => r.failed));
  const changed = (i) => i > 0 && runs[i].using !== runs[i - 1].using;
  const columns = runs.map((r, i) => el("span", { class: `${r.outcome} ${changed(i) ? "changed" : ""}`, title: `${runName(i + 1)}: ${r.counts}\n${r.gap ?? r.using}` },
    el("span", { style: { height: `${8 + (92 * r.failed) / (most || 1)}%` } })));
  const row = ([i, r]) => el("div", { class: "line" },
    el("div", { class: "row" }, badge(r.outcome), runName(i + 1), el("span", { class: "verdict" }, r.file), aside(r.counts)),
    r.gap && note(`Incomplete: ${r.gap}`), (i === 0 || changed(i)) && note(`${i === 0 ? "On" : "From here on"} ${r.using}`));
  return el("div", { class: "card" },
    el("h3", {}, "Failed cases in each run", aside(`at most ${whole(most)}${runs.some((_, i) => changed(i)) ? " · ▾ the libraries or the runner changed" : ""}`)),
    el("div", { class: "runs" }, columns),
    el("div", { class: "ends muted" }, el("span", {}, runName(1)), el("span", {}, `${runName(runs.length)} (this report)`)),
    fold("List the runs", false, () => paged([...runs.entries()].reverse(), 20, row)));
}

function changeRow(history) {
  const [c] = [...casesByID.get(history.id)].sort((a, b) => failsRun(b) - failsRun(a));
  return el(c.status ? "button" : "div", { class: "change", click: () => c.status && openCase(c) },
    tag(history.change, changeTints.get(history.change) ?? "fail"), mono(history.id), historyStrip(history), aside(historyNote(history)));
}

const lastRunOf = (series) => series.runs.at(-1);

function lossNote(series) {
  if (lastRunOf(series) < run.trend.runs.length) return aside(`last measured in run ${lastRunOf(series)}`);
  if (series.values.length === 1) return aside("first measured now");
  const { loss } = series;
  const text = loss === 0 ? `was ${withUnit(series, series.median)}` : `${figure(Number((100 * Math.abs(loss)).toFixed(1)))}% ${loss > 0 ? "worse" : "better"}`;
  return el("span", { class: `time loss ${loss > notableLoss ? "fail" : loss < -notableLoss ? "pass" : ""}` }, text);
}

// sparkline spans a fifth of the median at least, so that noise looks like noise.
function sparkline(series) {
  const [low, high] = extent([...series.values, series.median * (1 - notableLoss), series.median * (1 + notableLoss)].filter(Number.isFinite));
  const [x, y] = [scale(1, run.trend.runs.length, 4, 236), scale(low, high, 24, 4)];
  const points = series.values.map((v, i) => [x(series.runs[i]).toFixed(1), y(v).toFixed(1)]);
  const line = { number: 0, emulated: series.emulated };
  return svg("svg", { class: `spark ${lineClass(line)}`, viewBox: "0 0 240 28", "aria-hidden": "true" },
    svg("polyline", { points: points.join(" ") }), marker(line, ...points.at(-1)));
}

function openSeries(series) {
  const points = series.values.map((y, i) => ({ x: series.runs[i], y, title: `${runName(series.runs[i])}: ${withUnit(series, y)}` }));
  openDialog(
    el("h3", {}, mono(series.id), metricName(series), emulatedTag([series]), lossNote(series)),
    note(`It was last ${withUnit(series, series.values.at(-1))}${points.length > 1 ? `, and the median before that is ${withUnit(series, series.median)}` : ""}.`),
    chart({
      columns: run.trend.runs.map((r, i) => ({ x: i + 1, label: r.started.slice(0, 10) })), xTitle: "run", yTitle: scaleTitle(series), range: extent(series.values),
      width: Math.max(frame.width, Math.min(innerWidth - 60, 860)),
      lines: [{ number: 0, emulated: series.emulated, points, marks: points.slice(-markerLimit) }],
    }));
}

function seriesRow(series) {
  return el("button", { class: "change", click: () => openSeries(series) },
    el("b", { class: "value" }, withUnit(series, series.values.at(-1))),
    el("span", {}, mono(series.id), " ", el("span", { class: "muted" }, metricName(series)), " ", emulatedTag([series])),
    sparkline(series), lossNote(series));
}

function trendSection({ hasID, narrowed }) {
  if (!run.trend) return null;
  const changes = run.trend.cases.filter(({ id }) => hasID(id));
  const measured = [...seriesByID].filter(([id]) => hasID(id)).flatMap(([, series]) => series).sort((a, b) => lastRunOf(b) - lastRunOf(a) || b.loss - a.loss);
  if (narrowed && changes.length + measured.length === 0) return null;
  const summary = [...groupBy(changes, ({ change }) => change)].map(([change, same]) => `${whole(same.length)} ${change}`).join(", ");
  return section("trend", `Trend over ${count(run.trend.runs.length, "run")}`,
    !narrowed && runsCard(),
    changes.length > 0 && el("div", { id: "changes" },
      el("h3", {}, "Cases that have failed lately", el("span", { class: "muted" }, summary), aside("oldest run on the left")), pagedList(changes, 12, changeRow)),
    measured.length > 0 && el("div", { id: "series" },
      el("h3", {}, "Metrics over time", el("span", { class: "muted" }, "the last figure against the median of the earlier ones, worst first")), pagedList(measured, 8, seriesRow)));
}
