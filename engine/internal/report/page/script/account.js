// All that is known of one case, and lists of cases.

const roles = ["detail", "headline", "caret", "aside"];
const openCase = (c) => openDialog(account(c));

function account(c) {
  const site = siteOf(c);
  const output = shared(c.failure?.output) ?? [];
  const unprinted = shared(c.warnings)?.filter((warning) => !output.some(({ value }) => value.includes(warning)));
  const history = histories.get(idOf(c));
  const facts = [
    ...findingFacts(c.finding),
    ["title", !c.finding && site?.title], ...siteFacts(site),
    ["libraries", shared(c.libraries)], ["warnings", unprinted?.join("\n")],
    ...figuresOf(c).map(([metric, value]) => [metricName(metric), withUnit(metric, value) + (c.emulated ? " (emulated)" : "")]),
    ["history", history && [el("span", {}, `${history.change}, ${historyNote(history)}`), historyStrip(history)]],
  ];
  const files = [["run it again", c.rerun], ["as a C program", c.finding?.confirmed && c.finding.file.replace(/\.yaml$/, ".c")], ["bundle", c.bundle], ["all output", c.logs]];
  return [
    el("h3", {}, c.finding ? [el("span", { class: "cause" }, c.title), emulatedTag([c]), confirmedTag(c.finding)] : [badge(c.status), mono(c.title), emulatedTag([c]), aside(c.time)]),
    !(c.status === "fail" && site) && c.verdict !== undefined && el("p", {}, shared(c.verdict)),
    site && messageAndSource(c.failure),
    factList(facts),
    c.failure?.stack !== undefined && stackTable(shared(c.failure.stack), site.process),
    c.others?.map(otherFailure),
    output.map(({ name, value }) =>
      fold(`Last output of ${name}`, value.split("\n").length <= 8, () => el("pre", { class: "output" }, value))),
    factList(files.map(([name, text]) => [name, text && copyable(text)])),
  ];
}

function siteFacts(site) {
  return [
    ["process", site?.process], ["step", site?.step],
    ["within", site?.context.join("\n")], ["native error", site?.native],
  ];
}

function messageAndSource(failure) {
  const site = shared(failure.site);
  const [gist, ...details] = shared(failure.message).split("\n");
  return [
    el("p", { class: "message" }, gist),
    details.length > 0 && el("div", { class: "details" }, details.join("\n")),
    (site.place || site.source) && el("pre", {}, el("div", { class: "place" }, site.place),
      site.source?.map((line) => el("div", { class: roles[line[0]] }, line.slice(1)))),
  ];
}

function otherFailure(failure) {
  const site = shared(failure.site);
  return [
    el("h4", {}, "Another failure of this case"),
    messageAndSource(failure),
    factList([["title", site.title], ...siteFacts(site)]),
    failure.stack !== undefined && stackTable(shared(failure.stack), site.process),
  ];
}

function factList(facts) {
  const known = facts.filter(([, value]) => value);
  return known.length > 0 && el("dl", {}, known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

// stackTable starts with the frames up to a little past the one that is to blame.
function stackTable(frames, process) {
  const first = Math.max(frames.findIndex((frame) => frame.blamed) + 4, 8);
  return el("div", { class: "stack" },
    el("h4", {}, process ? `Stack of ${process}` : "Stack", el("span", { class: "muted" }, ", innermost call first")),
    paged([...frames.entries()], first, ([i, frame]) =>
      el("div", { class: `frame ${frame.blamed ? "blamed" : frame.system ? "system" : ""}` },
        el("span", { class: "number" }, String(i)),
        el("span", { class: "function" }, frame.name ?? "(no name)", frame.inlined && el("i", { class: "muted" }, " inlined")),
        el("span", {}, frame.place), el("span", { class: "muted" }, frame.library))));
}

function caseList(list) {
  const figures = (c) => figuresOf(c).map(([metric, value]) => `${metricName(metric)} ${withUnit(metric, value)}`).join(", ");
  return paged(list, 20, (c) => el("button", { class: "row", click: () => openCase(c) },
    badge(c.status), mono(c.title), emulatedTag([c]), el("span", { class: "verdict" }, shared(c.verdict) ?? figures(c)), aside(c.time)));
}

// byCause gives each text that the cases have, with its cases, the commonest first.
function byCause(list, texts) {
  const pairs = list.flatMap((c) => (texts(c) || []).map((text) => ({ text, c })));
  return [...groupBy(pairs, ({ text }) => text)].map(([text, group]) => [text, group.map(({ c }) => c)]).sort((a, b) => b[1].length - a[1].length);
}

function causeRow([text, list]) {
  const scenarios = new Set(list.map((c) => c.scenario.name));
  const where = scenarios.size > 1 ? count(scenarios.size, "scenario") : list[0].scenario.name;
  return fold([el("span", { class: "cause" }, text), aside(`${count(list.length, "case")} of ${where}`)], false, () => caseList(list));
}
