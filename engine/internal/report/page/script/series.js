// Each metric of a trend over time. A series is Go's trendSeries.

// notableLoss is the default of --tolerance. A smaller change gets no colour.
const notableLoss = 0.1;

const lastRunOf = (series) => series.runs.at(-1);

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
    el("span", {}, mono(series.title), " ", muted(metricName(series)), " ", emulatedTag([series])),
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
    text = `${spellFigure(percent)}% ${loss > 0 ? "worse" : "better"}, ${text}`;
  }
  let tint = "";
  if (Math.abs(loss) > notableLoss) tint = loss > 0 ? "fail" : "pass";
  return el("span", { class: `time loss ${tint}` }, text);
}

// sparkline has a scale of at least 10% on each side of the median, so that noise looks small.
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
    el("h3", {}, mono(series.title), metricName(series), emulatedTag([series]), lossNote(series)),
    note(`${remark}.`),
    chart({
      columns: run.trend.runs.map(({ tick }, i) => ({ x: i + 1, label: tick })),
      xTitle: "run, by its start in UTC",
      yTitle: scaleTitle(series),
      range: extent(series.values),
      width: Math.max(chartBox.width, Math.min(innerWidth - 60, 860)),
      lines: [{ number: 0, emulated: series.emulated, points, marks: points.slice(-mostMarkers) }],
    }),
    el("h4", {}, "Each run's figure, the latest first"),
    paged([...points].reverse(), 30, (point) => el("div", {}, point.title), el("div", { class: "values" })),
  );
}
