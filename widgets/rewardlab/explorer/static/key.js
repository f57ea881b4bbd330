// The key under a figure. keys.py describes its entries.

const DASHES = { line: "", band: "", dot: "2 3", dash: "6 4", dashdot: "6 3 2 3", longdash: "11 4" };
const SYMBOLS = {
  circle: "M5.5,0A5.5,5.5 0 1 1 -5.5,0A5.5,5.5 0 1 1 5.5,0Z",
  square: "M5,5H-5V-5H5Z",
  diamond: "M7,0L0,7L-7,0L0,-7Z",
  star: "M0,-7.5L1.7,-2.3H7.1L2.7,0.9L4.4,6.1L0,2.9L-4.4,6.1L-2.7,0.9L-7.1,-2.3H-1.7Z",
  x: "M0,3l3,3l3,-3l-3,-3l3,-3l-3,-3l-3,3l-3,-3l-3,3l3,3l-3,3l3,3Z",
  cross: "M6,2H2V6H-2V2H-6V-2H-2V-6H2V-2H6Z",
  "triangle-up": "M-6,4H6L0,-6Z",
  "triangle-down": "M-6,-4H6L0,6Z",
  "triangle-left": "M4,-6V6L-6,0Z",
  "triangle-right": "M-4,-6V6L6,0Z",
  area: "M9,6H-9V-6H9Z",
  arrow: "M-11,-1H4V-4L11,0L4,4V1H-11Z",
};

function svgIn(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function drawSample(item, { mark, color, text }) {
  if (mark === "text") return (writeText(make("b", item, { className: "rl-sample" }), text ?? "").style.color = color ?? "");
  const sample = svgIn(item, "svg", { class: "rl-sample", viewBox: "-12 -8 24 16", "aria-hidden": "true" });
  const outline = { fill: "none", stroke: color };
  if (mark in DASHES)
    svgIn(sample, "path", { d: "M-12,0H12", ...outline, "stroke-width": mark === "band" ? 6 : 2.5, "stroke-dasharray": DASHES[mark] });
  else if (mark.endsWith("-open")) svgIn(sample, "path", { d: SYMBOLS[mark.replace("-open", "")], ...outline, "stroke-width": 1.5 });
  else svgIn(sample, "path", { d: SYMBOLS[mark], fill: color });
}

function drawColourBar(item, { colorscale, ticks }) {
  const scale = make("span", item, { className: "rl-scale" });
  const stops = colorscale.map(([position, colour]) => `${colour} ${100 * position}%`);
  make("span", scale, { className: "rl-bar" }).style.background = `linear-gradient(to right, ${stops})`;
  const row = make("span", scale, { className: "rl-ticks" });
  const longest = Math.max(...ticks.map((tick) => writeText(make("span", row), tick).textContent.length));
  scale.style.width = `${(ticks.length - 1) * (longest * (ticks.length > 2 ? 1.5 : 2) + 1)}ch`;
}

// An entry that several panels have comes first, and once. Each panel's own follow, under that panel's title.
function fillKey(box, panels) {
  const texts = panels.map((panel) => panel.key.map((entry) => JSON.stringify(entry)));
  const all = texts.flat(), isShared = (text) => all.indexOf(text) !== all.lastIndexOf(text);
  const groups = panels.map((panel, i) => [panels.length > 1 && panel.title, texts[i].filter((text) => !isShared(text))]);
  groups.unshift(["", [...new Set(all.filter(isShared))]]);

  box.replaceChildren();
  for (const [title, entries] of groups.filter(([, entries]) => entries.length)) {
    const list = make("ul", box, { ariaLabel: "Key" });
    if (title) writeText(make("li", list, { className: "rl-key-title" }), title);
    for (const entry of entries.map((text) => JSON.parse(text))) {
      const item = make("li", list);
      if (entry.mark !== "scale") drawSample(item, entry);
      writeText(make("span", item), entry.label);
      if (entry.mark === "scale") drawColourBar(item, entry);
    }
  }
}
