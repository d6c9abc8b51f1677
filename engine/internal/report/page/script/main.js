// The filter bar, which draws the sections again when it changes. The page's URL keeps the filter.

// The filter is a box for text, and a chip for each status.
let chosenStatuses = new Set();
let typingTimer;

const searchBox = el("input", {
  type: "search",
  placeholder: onlyFindings ? "Filter" : "Filter: words, -word, failed, size>=1MiB",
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
const barEnd = el("div", { id: "bar-end" }, sectionLinks, verdictTags());
const filterBar = el("nav", {}, searchBox, [...chipByStatus.values()], matchCount, barEnd);
const sectionBox = el("div", {
  id: "shown",
  focusin({ target }) {
    // A click must not move the page under the mouse.
    if (target.matches(":focus-visible")) uncover(target);
  },
});

function sectionLink(node) {
  const heading = node.firstChild;
  function go() {
    focusOn(heading);
    scrollToTopOf(node);
  }
  return el("button", { click: go }, heading.textContent);
}

// drawSelection draws all that depends on the filter.
function drawSelection() {
  const selection = select(searchBox.value, chosenStatuses);
  for (const [status, chip] of chipByStatus) {
    chip.textContent = spellCount([status, selection.counts.get(status) ?? 0]);
    chip.setAttribute("aria-pressed", chosenStatuses.has(status));
  }
  const total = count(cases.length, onlyFindings ? "finding" : "case");
  matchCount.textContent = `${selection.cases.length} of ${total}`;

  const drawn = sections.map((drawSection) => drawSection(selection)).filter(Boolean);
  sectionBox.replaceChildren(...drawn);
  if (selection.narrowed && selection.cases.length === 0) {
    sectionBox.prepend(note("No case of this run matches the filter."));
  }
  sectionLinks.replaceChildren(...drawn.map(sectionLink));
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
const page = el("main", { class: isPartial && "not-whole" }, header(), filterBar, sectionBox, dialog);
document.getElementById("plain").replaceWith(page);
