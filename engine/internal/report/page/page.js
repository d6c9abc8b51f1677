// The page's sections, and the filter that draws them again.

const { run, cases } = JSON.parse(document.getElementById("run").textContent);
const text = (t) => (typeof t === "number" ? run.texts[t] : (t ?? ""));
const roles = ["detail", "headline", "caret", "aside"];

let firstCase = 0;
for (const scenario of run.scenarios) {
  scenario.cases = cases.slice(firstCase, (firstCase += scenario.cases));
  for (const c of scenario.cases) c.scenario = scenario;
  scenario.axes ??= [];
  scenario.axes.forEach(prepareAxis);
}

function account(c) {
  const verdict = !(c.status === "fail" && c.lines?.some((line) => roles[text(line)[0]] === "headline")) && text(c.verdict);
  const lines = (c.lines ?? []).map(text).map((line) => el("div", { class: roles[line[0]] }, line.slice(1)));
  return [
    el("h3", {}, badge(c.status), el("span", { class: "name" }, c.title), c.emulated && emulatedTag(), el("span", { class: "time" }, c.time)),
    verdict && el("p", {}, verdict),
    c.metrics && el("p", { class: "name" }, figures(c)),
    lines.length > 0 && el("pre", {}, lines),
  ];
}

function figures(c) {
  const all = metricNames(c).map(([step, field]) => `${step}.${field}=${figure(c.metrics[step][field])}`);
  return all.join("  ") + (c.emulated ? " (emulated)" : "");
}

const dialog = el("dialog", { click: (event) => event.target === dialog && dialog.close() });

function openCase(c) {
  dialog.replaceChildren(el("div", {}, el("button", { class: "close", click: () => dialog.close() }, "Close"), account(c)));
  dialog.showModal();
}

function caseList(list) {
  return paged(list, 20, (c) => el("button", { class: "row", click: () => openCase(c) },
    badge(c.status), el("span", { class: "name" }, c.title), c.emulated && emulatedTag(),
    el("span", { class: "verdict" }, text(c.verdict) || (c.metrics && figures(c))), el("span", { class: "time" }, c.time)));
}

const section = (id, title, content) => el("section", { id }, el("h2", {}, title), content);
const shared = (scenario) => scenario.shared && el("p", { class: "shared" }, `Of this scenario's failed cases, ${scenario.shared}.`);

function failureSection(views) {
  const kinds = groupBy(views.flatMap(({ list }) => list.filter((c) => c.kind)), (c) => c.kind);
  const flaky = ([first]) => first.status === "flaky";
  kinds.sort((a, b) => flaky(a) - flaky(b));
  return kinds.length > 0 && section("failures", kinds.every(flaky) ? "Flaky cases" : "Failures",
    paged(kinds, 10, ([first, ...rest]) => el("article", { class: `card ${first.status}` },
      account(first), first.status !== "flaky" && shared(first.scenario),
      rest.length > 0 && fold(`${whole(rest.length)} more like this`, false, () => caseList(rest)))));
}

function tally(list) {
  const counts = {};
  for (const c of list) counts[c.status] = (counts[c.status] ?? 0) + 1;
  return present(counts);
}

const present = (counts) => Object.keys(statuses).filter((status) => counts[status]).map((status) => [status, counts[status]]);
const counted = ([status, n]) => `${whole(n)} ${statuses[status].word}`;

function scenarioSection(views) {
  const urgency = (view) => Math.min(Object.keys(statuses).indexOf(view.counts[0][0]), Object.keys(statuses).indexOf("pass"));
  const sorted = views.map((view) => ({ ...view, counts: tally(view.list) })).sort((a, b) => urgency(a) - urgency(b));
  // Matrices start open if they are few or need a look, as long as that stays quick.
  let openings = 6;
  const few = views.filter(({ list }) => list.length > 1).length <= openings;
  return section("scenarios", "Scenarios", paged(sorted, 200, ({ scenario, list, counts }) => {
    const status = counts[0][0];
    const emulated = list.filter((c) => c.emulated).length;
    const summary = [
      badge(status), el("span", { class: "name" }, scenario.name),
      emulated > 0 && emulatedTag(emulated < list.length ? `${whole(emulated)} emulated` : "emulated"),
      el("span", { class: "time" }, counts.map(counted).join(", ")),
    ];
    const open = scenario.open ?? (list.length > 1 && (few || !["pass", "xfail", "skip"].includes(status)) && openings-- > 0);
    // Shards deal cases to machines, so there the machine is no axis of the matrix.
    const axes = scenario.axes.filter((axis) => !(run.sharded && axis.name === "(machine)"));
    return fold(summary, open, () => {
      const matrix = grid(axes, list, openCase);
      return [note(scenario.file), shared(scenario), matrix, matrix ? fold("As a list", false, () => caseList(list)) : caseList(list)];
    }, (opened) => (scenario.open = opened));
  }));
}

function metricSection(views) {
  const measured = views.map(({ scenario, list }) => ({ scenario, list: list.filter((c) => c.metrics) })).filter(({ list }) => list.length > 0);
  return measured.length > 0 && section("metrics", "Metrics", paged(measured, 12, ({ scenario, list }) =>
    el("article", { class: "card" }, el("h3", {}, el("span", { class: "name" }, scenario.name)), plots(scenario.axes, list, openCase).filter(Boolean))));
}

const listSection = (id, title, lines) => lines && section(id, title, paged(lines, 20, (line) => el("p", { class: "line" }, line)));

function machineSection() {
  const several = run.machines.length > 1;
  const head = several && el("tr", {}, el("th"), run.machines.map((_, i) => el("th", {}, `machine ${i + 1}`)));
  const rows = [...new Set(run.machines.flat().map((fact) => fact.name))].map((name) => {
    const values = run.machines.map((facts) => facts.find((fact) => fact.name === name)?.value ?? "");
    return values.some(Boolean) && el("tr", { class: new Set(values).size > 1 && "differs" },
      el("th", { scope: "row" }, name), values.map((value) => el("td", {}, value || "none")));
  });
  return section("machine", several ? "Machines" : "Machine", el("div", { class: "card scroll" }, el("table", { class: "facts" }, head, rows)));
}

// matcher tests one word of the filter. A whole axis=value is exact, so that size=8 leaves out size=8192.
function matcher(word, scenario) {
  for (const axis of scenario.axes) {
    const prefix = `${axis.name.toLowerCase()}=`;
    const index = word.startsWith(prefix) ? axis.values.findIndex((v) => v.toLowerCase() === word.slice(prefix.length)) : -1;
    if (index >= 0) return (c) => indexOn(axis, c) === index + 1;
  }
  return (c) => (c.searched ??= `${c.title} ${text(c.verdict)} ${c.emulated ? "emulated" : ""}`.toLowerCase()).includes(word);
}

const chosen = new Set();
const filtered = el("div");
const matches = el("span", { id: "matches", class: "muted", role: "status" });
let typing;
const search = el("input", {
  type: "search", placeholder: "Filter by name, axis=value or message", "aria-label": "Filter",
  input: () => {
    clearTimeout(typing);
    typing = setTimeout(draw, cases.length > 5000 ? 150 : 0);
  },
});

function draw() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const views = run.scenarios.map((scenario) => {
    const tests = words.map((word) => matcher(word, scenario));
    return { scenario, list: scenario.cases.filter((c) => (chosen.size === 0 || chosen.has(c.status)) && tests.every((test) => test(c))) };
  }).filter(({ list }) => list.length > 0);
  matches.textContent = `${whole(views.reduce((n, { list }) => n + list.length, 0))} of ${whole(cases.length)} cases`;
  const sections = views.length > 0 ? [failureSection(views), scenarioSection(views), metricSection(views)] : [note("No case to show.")];
  filtered.replaceChildren(...sections.filter(Boolean));
}

function chip([status, n]) {
  const button = el("button", {
    class: `chip ${status}`, "aria-pressed": "false",
    click: () => {
      if (!chosen.delete(status)) chosen.add(status);
      button.setAttribute("aria-pressed", chosen.has(status));
      draw();
    },
  }, counted([status, n]));
  return button;
}

function share([status, n]) {
  const part = el("span", { class: status });
  part.style.flexGrow = n;
  return part;
}

const headlines = { fail: "Failed", unfinished: "Incomplete", flaky: "Passed, with flaky cases", pass: "Passed", xfail: "Failed as expected", skip: "No case ran" };

draw();
document.getElementById("plain").replaceWith(el("main", {},
  el("header", { class: run.outcome },
    el("h1", {}, headlines[run.outcome]),
    note(`${run.totals} · started ${run.started}`),
    el("div", { class: "bar" }, present(run.counts).map(share)),
    (run.gaps ?? []).map((gap) => el("p", { class: "banner fail" }, el("b", {}, "Incomplete: "), gap)),
    run.emulation && el("p", { class: "banner emulation" }, el("b", {}, "Emulated: "), `${run.emulation}. What was emulated says nothing about real hardware.`)),
  el("nav", {}, search, present(run.counts).map(chip), matches),
  filtered,
  listSection("causes", "Causes", run.causes),
  listSection("skips", "Skips", run.skips),
  listSection("warnings", "Warnings", run.warnings),
  machineSection(),
  dialog));
