// The header, which tells of the whole run, and the filter, which draws the rest again. The address keeps the filter.

const onlyFindings = run.hunt && cases.every((c) => c.finding);

function header() {
  const banner = (tint, label, text) => el("p", { class: `banner ${tint}` }, el("b", {}, `${label}: `), text);
  const part = (classes, weight, title) => el("span", { class: classes, title, style: { "flex-grow": weight } });
  const [commonest, ...otherSkips] = skipCauses(cases);
  return el("header", { class: run.outcome },
    el("h1", {}, run.headline),
    note(`${run.totals} · started ${run.started}`, run.using.length === 1 && !run.installs && el("span", { class: "using" }, run.using[0])),
    !onlyFindings && el("div", { class: "bar" }, tally(cases).map((entry) => part(entry[0], entry[1], counted(entry))),
      run.missing > 0 && part("absent", (Math.max(cases.length, 1) * run.missing) / (run.shards - run.missing), `${count(run.missing, "shard")} not here`)),
    run.gaps.map((gap) => banner("fail", "Incomplete", gap)),
    commonest && banner("partial", "Skipped", `${commonest[0]} (${count(commonest[1].length, "case")})` +
      (otherSkips.length > 0 ? `, and ${count(otherSkips.length, "other cause")} below.` : ".")),
    run.emulation && banner("emulation", "Emulated", `${run.emulation}. What was emulated says nothing about real hardware.`));
}

let chosen = new Set();
let typing;
const shown = el("div", { id: "shown" });
const contents = el("div", { id: "contents" });
const matches = el("span", { id: "matches", class: "muted", role: "status" });
const search = el("input", {
  type: "search", placeholder: onlyFindings ? "Filter" : "Filter: words, failed, size=64KiB, size>=1MiB", "aria-label": "Filter", spellcheck: "false",
  input: () => {
    clearTimeout(typing);
    typing = setTimeout(refilter, cases.length > 5000 ? 150 : 0);
  },
});
const chips = new Map(tally(onlyFindings ? [] : cases).map(([status]) => [status, el("button", {
  class: `chip ${status}`,
  click: () => {
    if (!chosen.delete(status)) chosen.add(status);
    refilter();
  },
})]));
const nav = el("nav", {}, search, [...chips.values()], matches, contents);

const scrollToTopOf = (node) => scrollBy(0, node.getBoundingClientRect().top - (getComputedStyle(nav).position === "sticky" ? nav.offsetHeight : 0));

function draw() {
  const selection = select(search.value, chosen);
  for (const [status, chip] of chips) {
    chip.textContent = counted([status, selection.counts.get(status) ?? 0]);
    chip.setAttribute("aria-pressed", chosen.has(status));
  }
  matches.textContent = `${whole(selection.cases.length)} of ${count(cases.length, onlyFindings ? "finding" : "case")}`;
  const drawn = sections.map((drawSection) => drawSection(selection)).filter(Boolean);
  shown.replaceChildren(...(selection.narrowed && selection.cases.length === 0 ? [note("No case of this run matches the filter.")] : []), ...drawn);
  contents.replaceChildren(...drawn.map((node) => el("button", { click: () => scrollToTopOf(node) }, node.firstChild.textContent)));
}

function refilter() {
  draw();
  if (shown.getBoundingClientRect().top < nav.getBoundingClientRect().bottom - 1) scrollToTopOf(shown);
  const kept = new URLSearchParams([["filter", search.value], ["status", [...chosen].join()]].filter(([, value]) => value));
  history.replaceState(null, "", `#${kept}`);
}

function drawFromAddress() {
  const kept = new URLSearchParams(location.hash.slice(1));
  search.value = kept.get("filter") ?? "";
  chosen = new Set(kept.get("status")?.split(",").filter((status) => chips.has(status)));
  draw();
}

addEventListener("hashchange", drawFromAddress);
drawFromAddress();
document.getElementById("plain").replaceWith(el("main", {}, header(), nav, shown, dialog));
