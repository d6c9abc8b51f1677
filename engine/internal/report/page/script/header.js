// The header, which describes the whole run and ignores the filter.

const onlyFindings = run.hunt && cases.every((c) => c.finding);

// isPartial says that some cases are missing, unfinished, skipped or emulated. Then no count of passes is green.
const isPartial = run.lacksCases || run.outcome === "partial" || run.outcome === "unfinished";

const missingShards = `${run.missing} of ${count(run.shards, "shard")} not here`;

function header() {
  const hasOneSetup = run.using.length === 1 && !run.installs;
  const setup = hasOneSetup && el("span", { class: "using" }, run.using[0]);
  const transports = run.transports && el("span", { class: "using" }, `Transports: ${run.transports}`);
  const emulationText = `${run.emulation}. What was emulated says nothing about real hardware.`;
  return el(
    "header",
    { class: run.outcome },
    el("h1", {}, run.headline),
    note(`${run.totals} · started ${run.started}`, setup, transports),
    !onlyFindings && statusBar(),
    run.gaps.map((gap) => banner("fail", "Incomplete", gap)),
    skipBanner(),
    run.emulation && banner("emulation", "Emulated", emulationText),
    run.unusedRDMA && banner("partial", "RDMA", run.unusedRDMA),
  );
}

// statusBar gives each status a length by the number of its cases. Only a partial run's bar gets a legend.
function statusBar() {
  const parts = tally(cases).map(([status, n]) => ({ paint: status, weight: n, text: spellCount([status, n]) }));
  if (run.missing > 0) {
    // A missing shard is taken to have as many cases as a shard that is here.
    const missingCases = (Math.max(cases.length, 1) * run.missing) / (run.shards - run.missing);
    parts.push({ paint: "absent", weight: missingCases, text: missingShards });
  }
  const draw = ({ paint, weight, text }) => el("span", { class: paint, title: text, style: { "flex-grow": weight } });
  return [el("div", { class: "bar" }, parts.map(draw)), isPartial && colourLegend(parts)];
}

function banner(tint, label, text) {
  return el("p", { class: `banner ${tint}` }, el("b", {}, `${label}: `), text);
}

// skipBanner names the commonest reason of a skip.
function skipBanner() {
  const [commonest, ...others] = reasonsOf(cases, "skip");
  if (!commonest) return null;
  const [reason, skipped] = commonest;
  const ending = others.length > 0 ? `, and ${count(others.length, "other cause")} below.` : ".";
  return banner("partial", "Skipped", `${reason} (${count(skipped.length, "case")})${ending}`);
}

// verdictTags repeat the headline in the filter bar, which stays in view when the header has scrolled away.
function verdictTags() {
  const tags = [tag(run.headline, run.outcome)];
  if (run.missing > 0) tags.push(tag(missingShards, "unfinished"));
  else if (run.gaps.length > 0 && run.outcome === "fail") tags.push(tag("Incomplete", "unfinished"));
  return el("span", { id: "verdict" }, tags);
}
