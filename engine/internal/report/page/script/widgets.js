// The small elements that all parts of the page share.

// statuses gives each status its mark and its words. They are in the order in which they need a look.
const statusMarks = { fail: "✕", xpass: "!", unfinished: "…", flaky: "~", pass: "✓", xfail: "○", skip: "–" };
const statuses = Object.fromEntries(
  Object.entries(statusMarks).map(([status, mark]) => [status, { mark, word: run.words[status] }]),
);

const badge = (tint, text = statuses[tint].word) => el("span", { class: `badge ${tint}` }, text);
const tag = (text, tint = "emulation") => el("span", { class: `tag ${tint}` }, text);
const muted = (text) => el("span", { class: "muted" }, text);
const note = (...text) => el("p", { class: "muted" }, text);
const section = (id, title, ...content) => el("section", { id }, el("h2", {}, title), content);

// aside is a remark at the right end of a row.
const aside = (...text) => el("span", { class: "time" }, text);

// mono shows a name or an id. A long id breaks after a comma.
function mono(text) {
  const parts = text.split(/(?<=,)/).map((part, i) => [i > 0 && el("wbr"), part]);
  return el("span", { class: "name" }, parts);
}

// emulatedSuffix goes after the name or the figure of a case.
const emulatedSuffix = (c) => (c.emulated ? " (emulated)" : "");

// emulatedTag says whether all or some of the cases were emulated.
function emulatedTag(cases) {
  const emulated = cases.filter((c) => c.emulated).length;
  if (emulated === 0) return null;
  return tag(emulated < cases.length ? `${emulated} emulated` : "emulated");
}

// colourLegend explains the colours of a bar. An entry is {paint, text}, and paint is a status or "absent".
function colourLegend(entries) {
  const draw = ({ paint, text }) => el("span", {}, el("span", { class: `colour ${paint}` }), text);
  return el("div", { class: "legend" }, entries.map(draw));
}

// paged draws the first items into box, and more items on demand.
function paged(items, firstCount, draw, box = el("div")) {
  let shown = 0;
  const moreButton = el("button", { class: "more", click: showMore });
  // The button moves or goes, so the focus goes to the first new item.
  function showMore() {
    const lastOldItem = moreButton.previousElementSibling;
    show(Math.max(firstCount, 100));
    const item = lastOldItem.nextElementSibling;
    focusOn(item.matches("details") ? item.firstChild : item);
  }
  function show(wanted) {
    const left = items.length - shown;
    // A button is not worth it for a few items.
    const added = left <= wanted * 1.25 ? left : wanted;
    fill(box, {}, [items.slice(shown, shown + added).map(draw), moreButton]);
    shown += added;
    moreButton.textContent = `Show more (${items.length - shown} left)`;
    if (shown >= items.length) moreButton.remove();
  }
  show(firstCount);
  return box;
}

const pagedList = (items, firstCount, draw) => paged(items, firstCount, draw, el("div", { class: "list" }));

// fold draws its content when it is first opened. onToggle hears whether the user has opened or closed it.
function fold(summary, startsOpen, draw, onToggle = () => {}) {
  const box = el("details", { open: startsOpen && "" }, el("summary", { click: () => onToggle(!box.open) }, summary));
  let drawn = false;
  function drawIfOpen() {
    if (!box.open || drawn) return;
    drawn = true;
    box.append(el("div", { class: "folded" }, draw()));
  }
  box.addEventListener("toggle", drawIfOpen);
  drawIfOpen();
  return box;
}

// A click on the backdrop closes the dialog. The browser also reports a drag out of the dialog as such a click,
// so the press and the release are watched instead.
let pressedBackdrop = false;
const dialog = el("dialog", {
  mousedown(event) {
    pressedBackdrop = event.target === dialog;
  },
  mouseup(event) {
    if (pressedBackdrop && event.target === dialog) dialog.close();
  },
});

function openDialog(...content) {
  const closeButton = el("button", { class: "close", click: () => dialog.close() }, "Close");
  dialog.replaceChildren(el("div", {}, closeButton, content));
  if (dialog.open) closeButton.focus();
  else dialog.showModal();
}

// copyable shows a command or a path with a button that copies it.
function copyable(text) {
  const code = el("code", {}, text);
  const button = el("button", { class: "copy" }, "Copy");
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(code);
    // navigator.clipboard is missing where a CI server has plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  });
  button.addEventListener("blur", () => {
    button.textContent = "Copy";
  });
  return el("div", { class: "copyable" }, code, button);
}
