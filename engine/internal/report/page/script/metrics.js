// A scenario's metrics: lines against an axis of numbers, and otherwise bars.

const lineLimit = 12;
const markerLimit = 300;

// units go by the end of a metric's name.
const units = Object.entries({
  gb_per_s: "GB/s", mb_per_s: "MB/s", per_s: "per s", ns: "ns", us: "µs", ms: "ms", s: "s", bytes: "bytes", ratio: "×", percent: "%",
});
const unitOf = (metric) => units.find(([end]) => `_${metric.field}`.endsWith(`_${end}`))?.[1] ?? "";
const withUnit = (metric, value) => `${figure(value)} ${unitOf(metric)}`.trim();
const metricName = (metric) => `${metric.step}.${metric.field}`;
const scaleTitle = (metric) => [unitOf(metric), `${metric.lower ? "lower" : "higher"} is better`].filter(Boolean).join(", ");

// metricsOf gives a scenario's metrics with their indices. A bench starts with its times, unless its name says that it is for a rate.
function metricsOf(scenario) {
  const place = (metric) => {
    const forRate = /bandwidth|throughput|\b(rate|bw)\b/i.test(`${scenario.name} ${metric.step}`) && !/lat/i.test(metric.step);
    return [/^[nµm]?s$/.test(unitOf(metric)), unitOf(metric).includes("/"), true].indexOf(true, forRate ? 1 : 0);
  };
  return (scenario.ordered ??= groupsOf([...(scenario.metrics ?? []).entries()], ([, metric]) => metric.step)
    .flatMap((ofStep) => ofStep.sort(([, a], [, b]) => place(a) - place(b))));
}

const figuresOf = (c) => (c.figures ? metricsOf(c.scenario).filter(([i]) => i in c.figures).map(([i, metric]) => [metric, c.figures[i]]) : []);

function median(values) {
  values.sort((a, b) => a - b);
  return values[(values.length - 1) >> 1] / 2 + values[values.length >> 1] / 2;
}

// layoutOf chooses the axes and numbers the lines from all of a scenario's cases, so that no filter changes a line's name or colour.
function layoutOf(scenario, chosen) {
  if (scenario.layout && !chosen) return scenario.layout;
  const all = scenario.cases.filter((c) => c.figures);
  const axes = scenario.axes.filter((axis) => varies(axis, all));
  const worth = (axis) => (axis.name.startsWith("(") ? 0 : spread(axis, all) + (axis.numeric ? all.length : 0));
  const choices = [...axes].sort((a, b) => worth(b) - worth(a));
  const x = chosen ?? choices[0];
  const others = axes.filter((axis) => axis !== x && axis.name !== roundAxis);
  return (scenario.layout = { choices, x, others, numbers: new Map(along(others, all).map(([c], i) => [keyOn(others)(c), i])) });
}

// linesOf splits cases into the layout's lines. Emulated and real figures never share one.
function linesOf({ others, numbers }, list) {
  return along(others, list).flatMap((group) => groupsOf(group, (c) => !c.emulated)).map((members) => {
    const [c] = members;
    const name = cellName(others, c) + (c.emulated ? " (emulated)" : "");
    return { members, number: numbers.get(keyOn(others)(c)), emulated: c.emulated, name: name.trim() || "measured" };
  });
}

function metricCard(scenario, list) {
  const card = el("article", { class: "card" });
  function draw(layout) {
    const { x, choices } = layout;
    const asLines = x?.numeric && x.name !== machineAxis && varies(x, list) && list.every((c) => indexOn(x, c) > 0);
    const lines = linesOf(layout, list);
    const drawn = asLines ? lines.slice(0, lineLimit) : lines;
    const figures = metricsOf(scenario).filter(([i]) => drawn.some((line) => line.members.some((c) => i in c.figures)));
    // Steps that measure the same thing share a scale, so that their plots compare.
    const ranges = new Map([...groupBy(figures, ([, metric]) => metric.field)].map(([field, same]) =>
      [field, extent(same.flatMap(([i]) => extent(drawn.flatMap((line) => line.members.flatMap((c) => c.figures[i] ?? [])))))]));
    const choice = choices.length > 1 && el("label", { class: "time" }, "against ",
      el("select", { change: (event) => draw(layoutOf(scenario, choices[event.target.selectedIndex])).querySelector("select").focus() },
        choices.map((axis) => el("option", { selected: axis === x && "" }, axis.name))));
    card.replaceChildren();
    return fill(card, {}, [
      el("h3", {}, mono(scenario.name), fixedAxes(scenario.axes, list), choice),
      asLines && (layout.others.length > 0 || lines.length > 1) && chartLegend(drawn),
      drawn.length < lines.length && note(`Left out: ${count(lines.length - drawn.length, "more line")}. Filter to see them.`),
      paged(figures, 9, ([i, metric]) => {
        const measured = drawn.map((line) => ({ ...line, members: line.members.filter((c) => i in c.figures) })).filter((line) => line.members.length > 0);
        const emulated = measured.filter((line) => line.emulated).length;
        return el("figure", {},
          el("figcaption", {}, el("b", {}, metricName(metric)), emulated > 0 && tag(emulated < measured.length ? "partly emulated" : "emulated")),
          (asLines ? linePlot : barPlot)(layout, measured, metric, (c) => c.figures[i], ranges.get(metric.field)));
      }, el("div", { class: "plots" })),
    ]);
  }
  return draw(layoutOf(scenario));
}

function linePlot({ x }, lines, metric, value, range) {
  const all = lines.flatMap((line) => line.members);
  const at = (c) => x.numbers[indexOn(x, c)];
  return chart({
    columns: along([x], all).map(([c]) => ({ x: at(c), label: labelOn(x, c) })), xTitle: x.name, yTitle: scaleTitle(metric), range,
    lines: lines.map((line) => {
      const points = along([x], line.members).map((rounds) => ({ x: at(rounds[0]), y: median(rounds.map(value)) }));
      const marked = all.length <= markerLimit ? line.members : line.members.slice(0, points.length === 1 ? 1 : 0);
      const marks = marked.map((c) => ({
        x: at(c), y: value(c), title: `${c.title}: ${withUnit(metric, value(c))}${c.emulated ? " (emulated)" : ""}`, click: () => openCase(c),
      }));
      return { ...line, points, marks };
    }),
  });
}

// barPlot has a bar for each line at each value of x: the median of its rounds.
function barPlot({ x, others }, lines, metric, value, range) {
  const across = x ? [x] : [];
  const bars = lines.flatMap((line) => along(across, line.members).map((rounds) => ({ line, c: rounds[0], value: median(rounds.map(value)) })));
  if (bars.length === 1) {
    const about = [scaleTitle({ ...metric, field: "" }), cellName([...across, ...others], bars[0].c)];
    return [el("div", { class: "figure" }, withUnit(metric, bars[0].value)), note(about.filter(Boolean).join(" · "))];
  }
  const rank = (bar) => x?.ranks[indexOn(x, bar.c)] ?? 0;
  const longest = Math.max(...range.map(Math.abs));
  const grouped = others.length > 0 && varies(x, bars.map((bar) => bar.c));
  const rows = groupsOf(bars.sort((a, b) => rank(a) - rank(b)), (bar) => (grouped ? rank(bar) : 0)).flatMap((group) => group.map((bar, i) => [bar, grouped && i === 0]));
  return [el("div", { class: "unit" }, scaleTitle(metric)), paged(rows, 16, ([{ line, c, value }, startsGroup]) => [
    startsGroup && el("div", { class: "group" }, cellName(across, c)),
    el("button", { class: `measure ${lineClass(line)}`, title: c.title, click: () => openCase(c) },
      el("span", {}, others.length > 0 ? line.name : cellName(across, c) + (c.emulated ? " (emulated)" : "")),
      el("span", { class: "length", style: { width: `${(Math.abs(value) / longest || 0) * 100}%` } }),
      el("b", {}, figure(value))),
  ], el("div", { class: "bars" }))];
}

function metricSection({ views }) {
  const measured = views.map(({ scenario, list }) => [scenario, list.filter((c) => c.figures)]).filter(([, list]) => list.length > 0);
  return measured.length > 0 && section("metrics", "Metrics", paged(measured, 12, ([scenario, list]) => metricCard(scenario, list)));
}
