// Draws a frame, {figure, sentence}, on the page and in JupyterLab alike. It holds no mathematics.

const NARROW = 520; // below this width in pixels, a figure's `layout.meta.narrow` overrides its layout
const SYSTEM_DARK = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  const lab = document.body.dataset.jpThemeLight, book = document.documentElement.dataset.theme;
  return lab ? lab === "false" : ["light", "dark"].includes(book) ? book === "dark" : SYSTEM_DARK.matches;
}

const channels = (hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)).join(",");
const DARK_CHANNELS = new Map(Object.entries(THEME.dark).map(([light, dark]) => [channels(light), channels(dark)]));
const darkened = (colour) =>
  Object.hasOwn(THEME.dark, colour) ? THEME.dark[colour]
    : colour.replace(/\d+,\d+,\d+/, (light) => DARK_CHANNELS.get(light) ?? light);

// A deep copy in the page's colours, with whatever is measured in pixels multiplied by `scale`.
function styled(value, dark, scale, key = "", parent = "") {
  if (Array.isArray(value)) return value.map((item) => styled(item, dark, scale, key, parent));
  if (value && typeof value === "object")
    return Object.fromEntries(Object.entries(value).map(([k, item]) => [k, styled(item, dark, scale, k, key)]));
  if (typeof value === "string") return dark && key.includes("color") ? darkened(value) : value;
  const pixels = /(font|marker) size$|^line width$|^margin [lrtb]$|[xy]shift$|standoff$/;
  return typeof value === "number" && scale !== 1 && pixels.test(`${parent} ${key}`) ? value * scale : value;
}

function merged(base, changes) {
  const isObject = (value) => value && typeof value === "object" && !Array.isArray(value);
  if (!isObject(base) || !isObject(changes)) return changes;
  return { ...base, ...Object.fromEntries(Object.entries(changes).map(([k, value]) => [k, merged(base[k], value)])) };
}

// Brings a `.rl-figure` element to life. steering.js says what a `wheel` is. Returns {show(frame), close()}.
function figureIn(element, Plotly, wheel = { controls: [] }) {
  const plot = element.querySelector(".rl-plot"), sentence = element.querySelector(".rl-sentence");
  const explorer = () => element.closest(".rl-explorer") ?? element;
  const isFull = () => document.fullscreenElement === explorer();
  const plotFigure = plotterIn(plot, Plotly);
  let frame = null, drawnAs = "", keyedAs = "";

  const key = element.insertBefore(make("div", element, { className: "rl-key" }), sentence);
  const tools = make("div", element, { className: "rl-tools" });
  const tables = make("div", element, { className: "rl-data", hidden: true, tabIndex: 0, role: "group", ariaLabel: "Data" });
  const hint = make("span", tools, { className: "rl-hint" });
  const dataButton = make("button", tools, { type: "button", textContent: "Data", ariaExpanded: "false" });
  dataButton.onclick = () => {
    dataButton.ariaExpanded = String(tables.hidden);
    tables.hidden = !tables.hidden;
    draw();
  };
  const fullButton = make("button", tools, { type: "button", textContent: "Full screen", hidden: !document.fullscreenEnabled });
  fullButton.onclick = () => (isFull() ? document.exitFullscreen() : explorer().requestFullscreen());

  const appearance = () => [isDark(), isFull(), plot.clientWidth, isFull() && plot.clientHeight].join();

  function drawKey(panels) {
    if (JSON.stringify(panels) === keyedAs) return;
    keyedAs = JSON.stringify(panels);
    fillKey(key, panels);
  }

  function draw() {
    explorer().classList.toggle("rl-dark", isDark());
    setText(fullButton, isFull() ? "Leave full screen" : "Full screen");
    if (!frame?.figure || !plot.clientWidth) return;
    const width = plot.clientWidth, narrow = width < NARROW;
    const { meta, ...wide } = frame.figure.layout;
    drawKey(styled(meta?.panels ?? [], isDark(), 1));
    const layout = { height: 360, ...merged(wide, (narrow && meta?.narrow) || {}), template: { layout: THEME.layout }, width };
    plot.style.height = `${layout.height}px`; // in full screen, the style sheet stretches it
    const zoom = Math.min(width / 700, (1.2 * plot.clientHeight) / layout.height);
    const scale = isFull() && !narrow ? Math.max(1, Math.min(zoom, 2.4)) : width < 400 ? 0.88 : 1;
    const figure = styled({ data: frame.figure.data, layout }, isDark(), scale);
    for (const trace of figure.data) if (trace.meta === "keyed") trace.showlegend = false;
    drawnAs = appearance();
    plotFigure({ data: figure.data, layout: { ...figure.layout, height: plot.clientHeight } });
    if (!tables.hidden) fillTables(tables, plot, meta?.panels ?? []);
  }

  const refresh = () => requestAnimationFrame(() => appearance() !== drawnAs && draw());
  const sizes = new ResizeObserver(refresh), themes = new MutationObserver(refresh);
  sizes.observe(plot);
  themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  SYSTEM_DARK.addEventListener("change", refresh);
  Object.assign(plot, { role: "img", ariaLabel: "A figure, described by the sentence after it" });
  pickInFigure(plot, hint, wheel);

  return {
    show(next) {
      frame = next;
      setText(sentence, frame.error ?? frame.sentence);
      element.classList.toggle("rl-failed", "error" in frame);
      draw();
    },
    close() {
      sizes.disconnect();
      themes.disconnect();
      SYSTEM_DARK.removeEventListener("change", refresh);
      Plotly.purge(plot);
    },
  };
}
