// Building elements, and spelling numbers. Users' text only ever becomes text nodes and attribute values.

// fill gives a node its attributes and children, and returns it.
// A function is an event listener, and false is no attribute. Children may be nested in arrays, and falsy ones are
// left out, so that `condition && el(…)` is an optional child.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      node.addEventListener(name, value);
    } else if (name === "style") {
      // The security policy refuses the style attribute, but not its properties.
      for (const property in value) node.style.setProperty(property, value[property]);
    } else if (value !== false) {
      node.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

// el makes an HTML element, and svg an SVG element: see fill.
function el(name, attributes = {}, ...children) {
  return fill(document.createElement(name), attributes, children);
}

function svg(name, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

// count gives "1 case" or "2 cases". Numbers have no commas, as in the results' own texts.
function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

// spellFigure rounds a measurement to four digits, and to a whole number if it has more.
function spellFigure(value) {
  if (Math.abs(value) >= 1e12) return value.toExponential(3).replace(/\.?0*e/, "e");
  if (Math.abs(value) >= 1000) return String(Math.round(value));
  return String(Number(value.toPrecision(4)));
}

// clip cuts a text to a number of characters, and marks the cut.
function clip(text, limit) {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
}

// groupBy gives a Map from each key to the items that have it, in the order in which the keys first appear.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// groupsOf is groupBy without the keys.
function groupsOf(items, keyOf) {
  return [...groupBy(items, keyOf).values()];
}

// extent gives the least and the greatest value. Math.min(...values) would overflow the stack for a large run.
function extent(values) {
  let least = Infinity;
  let greatest = -Infinity;
  for (const value of values) {
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
  }
  return [least, greatest];
}
