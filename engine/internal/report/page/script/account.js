// The account of one case, which holds all that is known of it, and lists of cases.

// sourceLineClasses has a class for each value of Go's describe.Role.
const sourceLineClasses = ["detail", "headline", "caret", "aside"];

const openCase = (c) => openDialog(account(c));

function account(c) {
  const site = siteOf(c);
  // The verdict of a failed case only repeats its message.
  const showsVerdict = c.verdict !== undefined && !(c.status === "fail" && site);
  return [
    accountHeading(c),
    showsVerdict && el("p", {}, shared(c.verdict)),
    c.failure && messageAndSource(c.failure),
    factList(caseFacts(c)),
    c.failure && rowFigure(c.failure),
    c.failure && stackTable(c.failure),
    c.others?.map(otherFailure),
    timelineFold(c),
    outputOf(c).map(outputFold),
    factList(filesOf(c).map(([name, text]) => [name, text && copyable(text)])),
  ];
}

function accountHeading(c) {
  if (c.finding) {
    return el("h3", {}, el("span", { class: "cause" }, c.title), emulatedTag([c]), confirmedTag(c.finding));
  }
  return el("h3", {}, badge(c.status), mono(c.title), emulatedTag([c]), aside(c.time));
}

// outputOf gives {name, value} for each process of a failed case that printed anything.
const outputOf = (c) => shared(c.failure?.output) ?? [];

function outputFold({ name, value }) {
  const isShort = value.split("\n").length <= 8;
  return fold(`Last output of ${name}`, isShort, () => el("pre", { class: "output" }, value));
}

// A fact is [name, value]. factList leaves out the facts that have no value.
function factList(facts) {
  const known = facts.filter(([, value]) => value);
  if (known.length === 0) return null;
  const entries = known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
  return el("dl", {}, entries);
}

function caseFacts(c) {
  const site = siteOf(c);
  const isInOutput = (warning) => outputOf(c).some(({ value }) => value.includes(warning));
  const otherWarnings = shared(c.warnings)?.filter((warning) => !isInOutput(warning));
  const history = historyByID.get(idOf(c));
  return [
    ...findingFacts(c.finding),
    // A finding has its title as its heading.
    ["title", !c.finding && site?.title],
    ...siteFacts(site),
    ["libraries", shared(c.libraries)],
    ["transports", shared(c.transports)],
    ["network", spellRDMA(c)],
    ["warnings", otherWarnings?.join("\n")],
    ...figuresOf(c).map(([metric, value]) => [metricName(metric), withUnit(metric, value) + emulatedSuffix(c)]),
    ["history", history && historyFact(history)],
  ];
}

// spellRDMA gives "RDMA used". A case says nothing of RDMA on a machine that has none.
const spellRDMA = (c) => c.rdma && `RDMA ${c.rdma}`;

function siteFacts(site) {
  if (!site) return [];
  return [
    ["process", site.process],
    ["step", site.step],
    ["within", site.context.join("\n")],
    ["native error", site.native],
  ];
}

// filesOf gives the command and the paths that a reader may want to copy, as facts.
function filesOf(c) {
  // --filter and --known take sizes only as numbers. The command to run a case again has its id already.
  const needsID = !c.rerun && !c.title.startsWith(idOf(c));
  return [
    ["run it again", c.rerun],
    ["id in the results", needsID && c.id],
    ["as a C program", c.finding?.program],
    ["bundle", c.bundle],
    ["all output", c.logs],
  ];
}

function messageAndSource(failure) {
  const site = shared(failure.site);
  const [firstLine, ...details] = shared(failure.message).split("\n");
  const sourceLines = site.source?.map((line) => el("div", { class: sourceLineClasses[line[0]] }, line.slice(1)));
  return [
    el("p", { class: "message" }, firstLine),
    details.length > 0 && el("div", { class: "details" }, details.join("\n")),
    (site.place || sourceLines) && el("pre", {}, el("div", { class: "place" }, site.place), sourceLines),
  ];
}

function otherFailure(failure) {
  const site = shared(failure.site);
  return [
    el("h4", {}, "Another failure of this case"),
    messageAndSource(failure),
    factList([["title", site.title], ...siteFacts(site)]),
    rowFigure(failure),
    stackTable(failure),
  ];
}

// stackTable starts with the frames up to a little past the frame that is to blame.
function stackTable(failure) {
  const frames = shared(failure.stack);
  if (!frames) return null;
  const { process } = shared(failure.site);
  const blamed = frames.findIndex((frame) => frame.blamed);
  const heading = el("h4", {}, process ? `Stack of ${process}` : "Stack", muted(", innermost call first"));
  return el("div", { class: "stack" }, heading, paged([...frames.entries()], Math.max(blamed + 4, 8), frameRow));
}

// frameTexts gives the texts of a frame's row, from left to right.
function frameTexts(frame, number) {
  return [String(number), frame.name ?? "(no name)", frame.inlined && "inlined", frame.place, frame.library];
}

function frameRow([index, frame]) {
  let emphasis = "";
  if (frame.blamed) emphasis = "blamed";
  else if (frame.system) emphasis = "system";
  const [number, name, inlined, place, library] = frameTexts(frame, index);
  return el(
    "div",
    { class: `frame ${emphasis}` },
    el("span", { class: "number" }, number),
    el("span", { class: "function" }, name, inlined && el("i", { class: "muted" }, ` ${inlined}`)),
    el("span", {}, place),
    muted(library),
  );
}

const caseList = (list) => paged(list, 20, caseRow);

// caseRow shows a case's verdict, or else its figures.
function caseRow(c) {
  const figures = figuresOf(c).map((figure) => el("span", {}, spellNamedFigure(figure)));
  const verdict = shared(c.verdict) ?? figures;
  return el(
    "button",
    { class: "row", click: () => openCase(c) },
    badge(c.status),
    mono(c.title),
    emulatedTag([c]),
    verdict.length > 0 && el("span", { class: "verdict" }, verdict),
    aside(c.time),
  );
}

// byCause gives [text, cases] for each text that textsOf finds in the cases, the commonest first.
function byCause(list, textsOf) {
  const casesByText = new Map();
  for (const c of list) {
    for (const text of textsOf(c)) {
      if (!casesByText.has(text)) casesByText.set(text, []);
      casesByText.get(text).push(c);
    }
  }
  return [...casesByText].sort(([, a], [, b]) => b.length - a.length);
}

// causeRow shows an entry of byCause, and opens to its cases.
function causeRow([text, list]) {
  const scenarios = new Set(list.map((c) => c.scenario.name));
  const where = scenarios.size > 1 ? count(scenarios.size, "scenario") : list[0].scenario.name;
  const summary = [el("span", { class: "cause" }, text), aside(`${count(list.length, "case")} of ${where}`)];
  return fold(summary, false, () => caseList(list));
}
