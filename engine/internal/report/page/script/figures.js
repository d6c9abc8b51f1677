// The names, units and order of metrics. A metric is {step, field, lower}, and a figure is its value in one case.

// A metric's unit is that of the first ending that its field has.
const unitByEnding = Object.entries({
  gb_per_s: "GB/s",
  mb_per_s: "MB/s",
  per_s: "per s",
  ns: "ns",
  us: "µs",
  ms: "ms",
  s: "s",
  bytes: "bytes",
  ratio: "×",
  percent: "%",
});

function unitOf(metric) {
  const entry = unitByEnding.find(([ending]) => `_${metric.field}`.endsWith(`_${ending}`));
  return entry ? entry[1] : "";
}

const withUnit = (metric, value) => `${spellFigure(value)} ${unitOf(metric)}`.trim();
const metricName = (metric) => `${metric.step}.${metric.field}`;
const spellNamedFigure = ([metric, value]) => `${metricName(metric)} ${withUnit(metric, value)}`;
const directionOf = (metric) => `${metric.lower ? "lower" : "higher"} is better`;
const scaleTitle = (metric) => [unitOf(metric), directionOf(metric)].filter(Boolean).join(", ");

// metricRank puts a bench's times first and its rates second, unless its name says that it is for a rate.
function metricRank(scenario, metric) {
  const namesRate = /bandwidth|throughput|\b(rate|bw)\b/i.test(`${scenario.name} ${metric.step}`);
  const isForRate = namesRate && !/lat/i.test(metric.step);
  const unit = unitOf(metric);
  if (/^[nµm]?s$/.test(unit) && !isForRate) return 0;
  return unit.includes("/") ? 1 : 2;
}

// metricsOf gives [index, metric] for each metric of a scenario, step by step. The index is a key of a case's figures.
function metricsOf(scenario) {
  if (!scenario.orderedMetrics) {
    const steps = groupsOf([...(scenario.metrics ?? []).entries()], ([, metric]) => metric.step);
    const byRank = ([, a], [, b]) => metricRank(scenario, a) - metricRank(scenario, b);
    scenario.orderedMetrics = steps.flatMap((ofStep) => ofStep.sort(byRank));
  }
  return scenario.orderedMetrics;
}

// figuresOf gives [metric, value] for each figure of a case.
function figuresOf(c) {
  if (!c.figures) return [];
  const measured = metricsOf(c.scenario).filter(([index]) => index in c.figures);
  return measured.map(([index, metric]) => [metric, c.figures[index]]);
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const lower = sorted[Math.floor((sorted.length - 1) / 2)];
  const upper = sorted[Math.floor(sorted.length / 2)];
  // The sum of two huge figures would overflow.
  return lower / 2 + upper / 2;
}
