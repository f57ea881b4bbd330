// Telling what has changed from one figure to the next.
//
// A figure's *parts* are its axes' ends, its traces and its annotations, each of which can be drawn by itself. All the
// rest is its *outline*. plotting.js draws a figure whole if it has a new outline, or parts that cannot be told apart.

// A figure that has any of these is drawn whole.
const ENTANGLED = new RegExp([
  '"(stackgroup|scattermode|maxdisplayed|uniformtext|categoryorder|zorder|uid)":|"fill":"tonext', // one trace depends on another
  '"(matches|overlaying)":|"ticklabelposition":"inside', // one axis depends on another
  '"(colorbar|coloraxis|gradient|pattern|fillpattern|fillgradient|rangeslider|shapes|images|selections)":|"showscale":true', // drawn by other steps
  '"(dragmode|clickmode)":"|"transition":|%\\{meta', // these need other steps too
].join("|"));

const isAxisName = (name) => /^[xy]axis\d*$/.test(name);
const axisName = (id) => String(id).replace(/^([xy])(\d*).*/, "$1axis$2"); // "x2" and "x2 domain" are both on "xaxis2"
const axisNamesOf = (part) => [part.xaxis ?? part.xref ?? "x", part.yaxis ?? part.yref ?? "y"].map(axisName);
const isCoordinate = (value) => value === null || typeof value === "number";
const distinct = (lists) => [...new Set(lists.map(String))].sort();

// A trace's coordinates on each of its two axes, and whether that axis is one of names.
function coordinatesOf(trace, layout) {
  const [across, up] = axisNamesOf(trace).map((axis) => ({ axis, areNames: layout[axis]?.type === "category" }));
  return [{ ...across, values: trace.x }, { ...up, values: trace.y }];
}

// Whether a trace leaves the type of its axes, the legend and other traces' colours as they would be without it.
function isPlain(trace, layout) {
  const isCommon = ["scatter", "bar", "heatmap"].includes(trace.type ?? "scatter");
  const hasColourBar = trace.type === "heatmap" && trace.showscale !== false;
  const fitsItsAxes = coordinatesOf(trace, layout).every(({ values, areNames }) => Array.isArray(values) && (areNames || values.every(isCoordinate)));
  return isCommon && fitsItsAxes && !hasColourBar && trace.showlegend === false && !("visible" in trace);
}

// An axis may get new ends, and new texts for its ticks, within the same outline.
function outlineOfAxis(axis) {
  const { range, ticktext, ...rest } = axis ?? {};
  return [rest, range?.map?.(Number.isFinite), Array.isArray(ticktext) || ticktext];
}

// A figure as texts, by which the next one can tell what has changed. It has no outline if it must be drawn whole.
function describe({ data, layout }) {
  const { annotations = [], showlegend, ...rest } = layout; // plain traces make no legend, even if one is asked for
  if (!Array.isArray(annotations) || !annotations.every(Boolean)) return {};
  if (!data.every((trace) => isPlain(trace, layout)) || ENTANGLED.test(JSON.stringify([data, layout]))) return {};

  const fixed = Object.entries(rest).map(([name, value]) => [name, isAxisName(name) ? outlineOfAxis(value) : value]);
  const panels = distinct([...data, ...annotations].map(axisNamesOf));
  const names = data.flatMap((trace) => coordinatesOf(trace, layout)).filter(({ areNames }) => areNames);

  // Bars share their room, so they change together. Names get their places from all the traces at once.
  const together = data.filter((trace) => trace.type === "bar" || names.length);
  const textOf = (part) => JSON.stringify([part, axisNamesOf(part).map((name) => layout[name]?.range)]);
  const sharedText = together.map(textOf).join();
  return {
    outline: JSON.stringify([fixed, panels, names, data.length === 1]), // a lone trace's tooltip has no name
    axes: new Map(Object.keys(rest).filter(isAxisName).map((name) => [name, JSON.stringify(layout[name])])),
    traces: new Map(data.map((trace, index) => [index, textOf(trace) + (together.includes(trace) ? sharedText : "")])),
    annotations: new Map(annotations.map((annotation, index) => [index, textOf(annotation)])),
  };
}

// The keys whose texts have come, gone or changed.
const changedKeys = (before, after) => [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
