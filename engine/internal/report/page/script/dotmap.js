// A matrix that is too large for a table, as a canvas with a dot for each case, in the run's order.

const dotMapWidth = 960;
const dotMapHeight = 480;

// dotLayout gives a dot's size in pixels, and the numbers of columns and rows.
// A row holds whole turns of the last axes, so that patterns line up.
function dotLayout(axes, list) {
  const sizeThatFills = Math.floor(Math.sqrt((dotMapWidth * dotMapHeight) / list.length));
  const size = Math.max(2, Math.min(12, sizeThatFills));
  const mostColumns = Math.floor(dotMapWidth / size);
  let turn = 1;
  for (const axis of [...axes].reverse()) {
    const longerTurn = turn * countValues(axis, list);
    if (longerTurn > mostColumns) break;
    turn = longerTurn;
  }
  const columns = Math.min(turn * Math.floor(mostColumns / turn), list.length);
  return { size, columns, rows: Math.ceil(list.length / columns) };
}

function dotMap(axes, list) {
  const layout = dotLayout(axes, list);
  const { size, columns, rows } = layout;
  const hint =
    `${list.length} cases by ${axes.map((axis) => axis.name).join(" × ")}, row by row. ` +
    "Point at one, or filter them for a labelled grid.";
  const caption = el("p", { class: "muted", "aria-live": "polite" }, hint);
  const cursor = el("span", { class: "cursor" });

  // current is the index of the case that the mouse or the keyboard points at.
  let current = 0;
  function pointAt(index) {
    if (list[index]) current = index;
    caption.textContent = caseName(list[current]);
    cursor.style.left = `${(((current % columns) + 0.5) / columns) * 100}%`;
    cursor.style.top = `${((Math.floor(current / columns) + 0.5) / rows) * 100}%`;
  }
  function indexUnder(event) {
    // A narrow window shrinks the canvas.
    const dotsPerPixel = canvas.width / canvas.clientWidth / size;
    const column = Math.min(Math.floor(event.offsetX * dotsPerPixel), columns - 1);
    return Math.floor(event.offsetY * dotsPerPixel) * columns + column;
  }

  const canvas = el("canvas", {
    width: columns * size,
    height: rows * size,
    role: "img",
    "aria-label": hint,
    tabindex: 0,
    focus: () => pointAt(current),
    mousemove: (event) => pointAt(indexUnder(event)),
    mouseleave() {
      caption.textContent = hint;
    },
    click(event) {
      const c = list[indexUnder(event)];
      if (c) openCase(c);
    },
    keydown(event) {
      const stepByKey = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
      if (event.key === "Enter") {
        event.preventDefault();
        openCase(list[current]);
      } else if (event.key in stepByKey) {
        event.preventDefault();
        pointAt(current + stepByKey[event.key]);
        cursor.scrollIntoView({ block: "nearest" });
        uncover(cursor);
      }
    },
  });
  paintDots(canvas, list, layout);
  return [el("div", { class: "dots" }, canvas, cursor), caption];
}

function paintDots(canvas, list, { size, columns }) {
  const pen = canvas.getContext("2d");
  // paint draws a square in a status's colour for each wanted case. inset moves the square to the right.
  function paint(colourOf, isWanted, side, inset = 0) {
    pen.fillStyle = getComputedStyle(document.documentElement).getPropertyValue(`--dot-${colourOf}`);
    list.forEach((c, i) => {
      if (isWanted(c)) pen.fillRect((i % columns) * size + inset, Math.floor(i / columns) * size, side, side);
    });
  }

  // The urgent statuses are painted last, since their dots may overlap others.
  for (const status of Object.keys(statuses).reverse()) {
    paint(status, (c) => c.status === status, dotSide(status, size));
  }
  // An emulated case gets a mark in its upper right corner, as a cell of a table does.
  paint("flaky", (c) => c.emulated, Math.floor(size / 2), Math.floor((size - 1) / 2));
}

// dotSide leaves a gap between large dots. Among tiny dots, a lone failure must still catch the eye.
function dotSide(status, size) {
  if (size > 3) return size - 1;
  return ["fail", "xpass", "flaky"].includes(status) ? 4 : size;
}
