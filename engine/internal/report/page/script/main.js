// The header, which tells of the whole run, and the filter, which draws the rest again. The address keeps the filter.

const onlyFindings = run.hunt && cases.every((c) => c.finding);

function header() {
  const hasOneSetup = run.using.length === 1 && !run.installs;
  const setup = hasOneSetup && el("span", { class: "using" }, run.using[0]);
  const emulationText = `${run.emulation}. What was emulated says nothing about real hardware.`;
  return el(
    "header",
    { class: run.outcome },
    el("h1", {}, run.headline),
    note(`${run.totals} · started ${run.started}`, setup),
    !onlyFindings && statusBar(),
    run.gaps.map((gap) => banner("fail", "Incomplete", gap)),
    skipBanner(),
    run.emulation && banner("emulation", "Emulated", emulationText),
  );
}

// statusBar gives each status a length by the number of its cases.
function statusBar() {
  const part = (classes, weight, title) => el("span", { class: classes, title, style: { "flex-grow": weight } });
  const parts = tally(cases).map(([status, n]) => part(status, n, spellCount([status, n])));
  if (run.missing > 0) {
    // A missing shard is taken to have as many cases as a shard that is here.
    const missingCases = (Math.max(cases.length, 1) * run.missing) / (run.shards - run.missing);
    parts.push(part("absent", missingCases, `${count(run.missing, "shard")} not here`));
  }
  return el("div", { class: "bar" }, parts);
}

function banner(tint, label, text) {
  return el("p", { class: `banner ${tint}` }, el("b", {}, `${label}: `), text);
}

// skipBanner names the commonest reason of a skip.
function skipBanner() {
  const [commonest, ...others] = skipCauses(cases);
  if (!commonest) return null;
  const [reason, skipped] = commonest;
  const ending = others.length > 0 ? `, and ${count(others.length, "other cause")} below.` : ".";
  return banner("partial", "Skipped", `${reason} (${count(skipped.length, "case")})${ending}`);
}

// The filter is a box for text, and a chip for each status.
let chosenStatuses = new Set();
let typingTimer;

const searchBox = el("input", {
  type: "search",
  placeholder: onlyFindings ? "Filter" : "Filter: words, failed, size=64KiB, size>=1MiB",
  "aria-label": "Filter",
  spellcheck: "false",
  input() {
    // A large run waits for a pause in the typing.
    clearTimeout(typingTimer);
    typingTimer = setTimeout(applyFilter, cases.length > 5000 ? 150 : 0);
  },
});

function statusChip(status) {
  function toggle() {
    if (chosenStatuses.has(status)) chosenStatuses.delete(status);
    else chosenStatuses.add(status);
    applyFilter();
  }
  return el("button", { class: `chip ${status}`, click: toggle });
}

const chipByStatus = new Map(tally(onlyFindings ? [] : cases).map(([status]) => [status, statusChip(status)]));
const matchCount = el("span", { id: "matches", class: "muted", role: "status" });
const sectionLinks = el("div", { id: "contents" });
const filterBar = el("nav", {}, searchBox, [...chipByStatus.values()], matchCount, sectionLinks);
const sectionBox = el("div", { id: "shown" });

// scrollToTopOf brings a node to the top of the window, below the filter bar where that stays in view.
function scrollToTopOf(node) {
  const covered = getComputedStyle(filterBar).position === "sticky" ? filterBar.offsetHeight : 0;
  scrollBy(0, node.getBoundingClientRect().top - covered);
}

// drawSelection draws all that depends on the filter.
function drawSelection() {
  const selection = select(searchBox.value, chosenStatuses);
  for (const [status, chip] of chipByStatus) {
    chip.textContent = spellCount([status, selection.counts.get(status) ?? 0]);
    chip.setAttribute("aria-pressed", chosenStatuses.has(status));
  }
  const total = count(cases.length, onlyFindings ? "finding" : "case");
  matchCount.textContent = `${spellInteger(selection.cases.length)} of ${total}`;

  const drawn = sections.map((drawSection) => drawSection(selection)).filter(Boolean);
  sectionBox.replaceChildren(...drawn);
  if (selection.narrowed && selection.cases.length === 0) {
    sectionBox.prepend(note("No case of this run matches the filter."));
  }
  const linkTo = (node) => el("button", { click: () => scrollToTopOf(node) }, node.firstChild.textContent);
  sectionLinks.replaceChildren(...drawn.map(linkTo));
}

// applyFilter answers a change of the filter by the user.
function applyFilter() {
  drawSelection();
  const isScrolledPast = sectionBox.getBoundingClientRect().top < filterBar.getBoundingClientRect().bottom - 1;
  if (isScrolledPast) scrollToTopOf(sectionBox);

  const address = new URLSearchParams();
  if (searchBox.value) address.set("filter", searchBox.value);
  if (chosenStatuses.size > 0) address.set("status", [...chosenStatuses].join());
  history.replaceState(null, "", `#${address}`);
}

function drawFromAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  searchBox.value = address.get("filter") ?? "";
  const named = address.get("status")?.split(",") ?? [];
  chosenStatuses = new Set(named.filter((status) => chipByStatus.has(status)));
  drawSelection();
}

addEventListener("hashchange", drawFromAddress);
drawFromAddress();
// The summary for browsers without scripts goes last, so that it stays if drawing fails.
document.getElementById("plain").replaceWith(el("main", {}, header(), filterBar, sectionBox, dialog));
