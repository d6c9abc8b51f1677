// The plots of a scenario's metrics: lines against an axis of numbers, and otherwise bars.

const mostLines = 12;
const mostMarkers = 300;

function metricSection({ views }) {
  const measured = views
    .map(({ scenario, list }) => ({ scenario, list: list.filter((c) => c.figures) }))
    .filter(({ list }) => list.length > 0);
  if (measured.length === 0) return null;
  return section("metrics", "Metrics", paged(measured, 12, metricCard));
}

// plotLayout gives the layout of a scenario's plots:
//   x            the axis to plot against, which is undefined if the cases differ on no axis;
//   choices      the axes that x can be, the best first;
//   lineAxes     the axes on which the lines differ;
//   lineNumbers  each line's number, by its key on lineAxes.
// It is made from all of the scenario's cases, so that no filter changes a line's name or colour.
function plotLayout(scenario, chosenX) {
  const measured = scenario.cases.filter((c) => c.figures);
  const axes = scenario.axes.filter((axis) => varies(axis, measured));
  // Any axis of numbers is better than any axis of names. Among equals, more values are better.
  function merit(axis) {
    if (axis.name === roundAxis || axis.name === machineAxis) return 0;
    return countValues(axis, measured) + (axis.numeric ? measured.length : 0);
  }
  const choices = [...axes].sort((a, b) => merit(b) - merit(a));
  const x = chosenX ?? choices[0];
  const lineAxes = axes.filter((axis) => axis !== x && axis.name !== roundAxis);
  const lineNumbers = new Map(groupAlong(lineAxes, measured).map(([c], i) => [keyOn(lineAxes)(c), i]));
  return { x, choices, lineAxes, lineNumbers };
}

// linesOf splits cases into the layout's lines. Emulated and real figures never share a line.
function linesOf({ lineAxes, lineNumbers }, list) {
  const groups = groupAlong(lineAxes, list).flatMap((group) => groupsOf(group, (c) => !c.emulated));
  return groups.map((members) => {
    const [c] = members;
    const name = (cellName(lineAxes, c) + emulatedSuffix(c)).trim();
    return { members, number: lineNumbers.get(keyOn(lineAxes)(c)), emulated: c.emulated, name: name || "measured" };
  });
}

// metricCard draws itself again when the user chooses another axis. The scenario keeps that choice across filters.
function metricCard({ scenario, list }) {
  scenario.plotLayout ??= plotLayout(scenario);
  const card = el("article", { class: "card" });
  function plotAgainst(axis) {
    scenario.plotLayout = plotLayout(scenario, axis);
    card.replaceChildren();
    fill(card, {}, metricCardContent(scenario, list, plotAgainst));
    card.querySelector("select").focus();
  }
  return fill(card, {}, metricCardContent(scenario, list, plotAgainst));
}

function metricCardContent(scenario, list, plotAgainst) {
  const layout = scenario.plotLayout;
  const { x } = layout;
  const xIsNumeric = x?.numeric && x.name !== machineAxis;
  const asLines = xIsNumeric && varies(x, list) && list.every((c) => indexOn(x, c) > 0);
  const allLines = linesOf(layout, list);
  const lines = asLines ? allLines.slice(0, mostLines) : allLines;
  const leftOut = allLines.length - lines.length;

  const plotted = lines.flatMap((line) => line.members);
  const metrics = metricsOf(scenario).filter(([index]) => plotted.some((c) => index in c.figures));
  const rangeByField = rangesOf(metrics, plotted);
  function drawFigure([index, metric]) {
    const plot = {
      layout,
      lines: linesMeasuring(lines, index),
      metric,
      valueOf: (c) => c.figures[index],
      range: rangeByField.get(metric.field),
    };
    return el("figure", {}, plotCaption(plot), asLines ? linePlot(plot) : barPlot(plot));
  }

  const needsLegend = asLines && (layout.lineAxes.length > 0 || allLines.length > 1);
  return [
    el("h3", {}, mono(scenario.name), fixedAxesNote(scenario.axes, list), axisChooser(layout, plotAgainst)),
    needsLegend && chartLegend(lines),
    leftOut > 0 && note(`Left out: ${count(leftOut, "more line")}. Filter to see them.`),
    paged(metrics, 9, drawFigure, el("div", { class: "plots" })),
  ];
}

// rangesOf gives the extent of each field's figures. Steps that measure the same field share a scale, so they compare.
function rangesOf(metrics, list) {
  const rangeByField = new Map();
  for (const [field, ofField] of groupBy(metrics, ([, metric]) => metric.field)) {
    const figures = ofField.flatMap(([index]) => list.flatMap((c) => c.figures[index] ?? []));
    rangeByField.set(field, extent(figures));
  }
  return rangeByField;
}

// linesMeasuring keeps of each line the cases that have one metric.
function linesMeasuring(lines, index) {
  const narrowed = lines.map((line) => ({ ...line, members: line.members.filter((c) => index in c.figures) }));
  return narrowed.filter((line) => line.members.length > 0);
}

function axisChooser({ x, choices }, onChoice) {
  if (choices.length < 2) return null;
  const options = choices.map((axis) => el("option", { selected: axis === x && "" }, axis.name));
  const menu = el("select", { change: () => onChoice(choices[menu.selectedIndex]) }, options);
  return el("label", { class: "time" }, "against ", menu);
}

function plotCaption({ lines, metric }) {
  const emulated = lines.filter((line) => line.emulated).length;
  const mark = emulated > 0 && tag(emulated < lines.length ? "partly emulated" : "emulated");
  return el("figcaption", {}, el("b", {}, metricName(metric)), mark);
}

// linePlot joins the medians of each line's rounds, and marks the single cases.
function linePlot({ layout: { x }, lines, metric, valueOf, range }) {
  const plotted = lines.flatMap((line) => line.members);
  const xOf = (c) => x.numbers[indexOn(x, c)];
  const pointOf = (rounds) => ({ x: xOf(rounds[0]), y: median(rounds.map(valueOf)) });
  function markOf(c) {
    const title = `${c.title}: ${withUnit(metric, valueOf(c))}${emulatedSuffix(c)}`;
    return { x: xOf(c), y: valueOf(c), title, click: () => openCase(c) };
  }
  function chartLine(line) {
    const points = groupAlong([x], line.members).map(pointOf);
    let marked = line.members;
    if (plotted.length > mostMarkers) {
      // A line of one point would be invisible without a marker.
      marked = points.length === 1 ? [line.members[0]] : [];
    }
    return { ...line, points, marks: marked.map(markOf) };
  }
  return chart({
    columns: groupAlong([x], plotted).map(([c]) => ({ x: xOf(c), label: labelOn(x, c) })),
    xTitle: x.name,
    yTitle: scaleTitle(metric),
    range,
    lines: lines.map(chartLine),
  });
}

// barPlot has a bar for each line at each value of x, which shows the median of its rounds.
function barPlot({ layout: { x, lineAxes }, lines, metric, valueOf, range }) {
  const xAxes = x ? [x] : [];
  const bars = lines.flatMap((line) =>
    groupAlong(xAxes, line.members).map((rounds) => ({ line, c: rounds[0], value: median(rounds.map(valueOf)) })),
  );
  if (bars.length === 1) return loneFigure(bars[0], metric, [...xAxes, ...lineAxes]);

  // With several lines and several values of x, each value gets a heading over its bars.
  const rankOf = (bar) => x?.ranks[indexOn(x, bar.c)] ?? 0;
  bars.sort((a, b) => rankOf(a) - rankOf(b));
  const firstCases = bars.map((bar) => bar.c);
  if (lineAxes.length > 0 && varies(x, firstCases)) {
    for (const [first] of groupsOf(bars, rankOf)) first.heading = cellName(xAxes, first.c);
  }

  const longest = Math.max(...range.map(Math.abs));
  function drawBar({ line, c, value, heading }) {
    const label = lineAxes.length > 0 ? line.name : cellName(xAxes, c) + emulatedSuffix(c);
    const fraction = longest > 0 ? Math.abs(value) / longest : 0;
    const button = el(
      "button",
      { class: `measure ${lineClass(line)}`, title: c.title, click: () => openCase(c) },
      el("span", {}, label),
      el("span", { class: "length", style: { width: `${fraction * 100}%` } }),
      el("b", {}, spellFigure(value)),
    );
    return [heading && el("div", { class: "group" }, heading), button];
  }
  return [el("div", { class: "unit" }, scaleTitle(metric)), paged(bars, 16, drawBar, el("div", { class: "bars" }))];
}

// loneFigure shows a number in large type, since a single bar would compare with nothing.
function loneFigure({ c, value }, metric, axes) {
  const remarks = [directionOf(metric), cellName(axes, c)].filter(Boolean);
  return [el("div", { class: "figure" }, withUnit(metric, value)), note(remarks.join(" · "))];
}
