// The timeline of a case. The page comes with each timeline drawn, since that must also show without scripts.

const drawnTimelines = new Map();
for (const holder of document.querySelectorAll("[data-timeline]")) {
  drawnTimelines.set(Number(holder.dataset.timeline), (holder.content ?? holder).querySelector(".lanes"));
}
document.getElementById("timelines").remove();

// timelineFold starts open if several processes took part, since their order is then hard to see elsewhere.
function timelineFold(c) {
  if (!c.timeline) return null;
  const drawn = drawnTimelines.get(c.timeline);
  if (!drawn) return note("The page has no room for the timeline of this case. The JSON results have its steps.");
  const hasSeveralLanes = drawn.querySelectorAll("thead th").length > 2;
  return fold("Timeline", hasSeveralLanes, () => {
    const figure = document.importNode(drawn, true);
    // The figure has no size until it is in the page.
    requestAnimationFrame(() => scrollToFailedStep(figure.querySelector(".lane-frame")));
    return figure;
  });
}

// timelineTexts gives the words of a case's timeline for the filter. Its times would only match by chance.
function timelineTexts(c) {
  const words = "figcaption, thead th + th, code, small, b, td > div:not(.lane-step), .last-row td";
  const nodes = drawnTimelines.get(c.timeline)?.querySelectorAll(words) ?? [];
  return [...new Set([...nodes].map((node) => node.textContent))];
}

// scrollToFailedStep scrolls only the frame. scrollIntoView would move the whole page too.
function scrollToFailedStep(frame) {
  const step = frame.querySelector(".failed-row .lane-step:not(.lane-part)")?.getBoundingClientRect();
  if (!step) return;
  const view = frame.getBoundingClientRect();
  const margin = 20;
  const across = step.right > view.right ? step.right - view.right + margin : 0;
  frame.scrollBy(across, step.top - (view.top + view.height / 2));
}
