// Moving the keyboard's focus, and keeping it in view below the filter bar.

// coveredHeight gives the pixels at the top of the window that the filter bar covers, where it stays in view.
function coveredHeight() {
  const bar = document.querySelector("nav");
  return getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0;
}

// scrollToTopOf brings a node to the top of the window, below the filter bar.
function scrollToTopOf(node) {
  scrollBy(0, node.getBoundingClientRect().top - coveredHeight());
}

// uncover scrolls a node out from under the filter bar. The browser would not, since it counts the node as in view.
function uncover(node) {
  const roomForOutline = 6;
  const hidden = coveredHeight() + roomForOutline - node.getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, -hidden);
}

// focusOn gives the focus to any element, so that Tab and screen readers go on from there.
function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}
