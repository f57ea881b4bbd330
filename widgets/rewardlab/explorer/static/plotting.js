// Drawing only what has changed.
//
// At each change, `Plotly.react` works out every default and draws every axis, trace and annotation afresh, though most
// stay as they were. So while a figure keeps its outline, we take plotly's own steps for only the parts that differ.
// changes.js finds those parts, and plotly_js.py makes the steps reachable, as `internals`.

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, typesetMath: false, doubleClick: false };

// Whether neither the data nor the reader can move an axis, nor can its ticks move the margins.
const holdsStill = (axis) => axis.fixedrange && !axis.autorange && !axis.automargin;

// The sorts of trace in each panel, by which plotly makes its layers, clips them, and decides on its zero lines.
function sortsOf(traces) {
  const sortOf = (trace) => [trace.xaxis, trace.yaxis, trace.type, trace.cliponaxis, trace.orientation, trace.fill?.startsWith("tozero") && trace.fill];
  return distinct(traces.filter((trace) => trace.visible).map(sortOf)).join(" ");
}

// Later parts cover earlier ones. This moves only the elements that are out of place, so the rest are not laid out again.
function putInOrder(elements, indexOf) {
  const [last, ...others] = [...elements].sort((a, b) => indexOf(b) - indexOf(a));
  let next = last;
  for (const element of others) {
    if (element.nextSibling !== next) next.before(element);
    next = element;
  }
}

// A *full* trace has all its defaults filled in.
function fullTrace(plot, { Plots }, trace, index) {
  const uid = plot._fullData[index]?.uid ?? `added-${index}-`;
  return Plots.supplyTraceDefaults(trace, { uid, index, _input: trace }, index, plot._fullLayout, index);
}

function redrawAxis(plot, { Axes }, name) {
  const axis = plot._fullLayout[name];
  const { range, ticktext } = plot.layout[name];
  Object.assign(axis, range && { range }, ticktext && { ticktext });
  for (const tick of plot.querySelectorAll(`.${axis._id}tick, .${axis._id}grid, .${axis._id}zl`)) tick.remove();
  Axes.draw(plot, [axis._id]);
}

function redrawAnnotations(plot, { Plots }, indices) {
  Plots.getComponentMethod("annotations", "supplyLayoutDefaults")(plot.layout, plot._fullLayout);
  for (const index of indices) Plots.getComponentMethod("annotations", "drawOne")(plot, index);
  putInOrder(plot.querySelectorAll(".infolayer > .annotation"), (element) => +element.dataset.index);
}

// plotly's `calcdata` has a list of points for each trace. These are worked out on a copy of the plot with no others.
function recalculate(plot, { Plots }, indices) {
  const traces = plot._fullData.filter((trace) => indices.includes(trace.index));
  const copy = { ...plot, _fullData: traces };
  plot._fullLayout._alignmentOpts = {}; // how the bars are grouped
  for (const module of plot._fullLayout._visibleModules) module.crossTraceDefaults?.(traces, plot._fullLayout);
  Plots.doCalcdata(copy);
  plot.calcdata = plot._fullData.map((trace, index) => copy.calcdata[traces.indexOf(trace)] ?? plot.calcdata[index]);
}

const traceIndexOf = (element) => element.__data__[0].trace.index;

// A panel has a layer for each type of trace. plotly erases the traces that it is not given from the layer that it
// draws in, so it gets a sheet that holds only those that have changed.
function redrawLayer(plot, panel, layer, indices) {
  const { plotMethod } = layer.__data__;
  const belongs = ([{ trace }]) => trace.visible && trace.xaxis + trace.yaxis === panel.id && trace._module.plot === plotMethod;
  const calcdata = plot.calcdata.filter((points, index) => indices.includes(index) && belongs(points));
  const stale = [...layer.children].filter((element) => indices.includes(traceIndexOf(element)));
  if (!calcdata.length && !stale.length) return;

  const sheet = panel.plot.append("g");
  sheet.node().append(...stale);
  plotMethod(plot, panel, calcdata, sheet);
  layer.append(...sheet.remove().node().children);
  putInOrder(layer.children, traceIndexOf);
}

function redrawTraces(plot, internals, indices) {
  recalculate(plot, internals, indices);
  for (const panel of Object.values(plot._fullLayout._plots))
    for (const layer of [...panel.plot.node().children]) redrawLayer(plot, panel, layer, indices);

  // plotly colours every trace that it finds in the plot, point by point. So it is not shown those that were kept.
  const wasKept = (element) => element.matches(".scatter") && !indices.includes(traceIndexOf(element));
  const querySelectorAll = (selector) => [...plot.querySelectorAll(selector)].filter((element) => !wasKept(element));
  internals.Plots.style({ ...plot, querySelectorAll });
}

// Draws the differences between two figures with the same outline. Returns false, and draws nothing, if it cannot.
function drawChanges(plot, internals, figure, before, after) {
  const [axes, traces, annotations] = ["axes", "traces", "annotations"].map((parts) => changedKeys(before[parts], after[parts]));
  const isSquare = (name) => plot._fullLayout[name]?._inputDomain; // then new ends would change the panel's size
  if (!internals.Axes.list(plot).every(holdsStill) || axes.some(isSquare)) return false;

  internals.helpers.cleanData(figure.data);
  internals.helpers.cleanLayout(figure.layout);
  const fullData = figure.data.map((trace, index) => (traces.includes(index) ? fullTrace(plot, internals, trace, index) : plot._fullData[index]));
  if (sortsOf(fullData) !== sortsOf(plot._fullData)) return false;

  Object.assign(plot, { data: figure.data, layout: figure.layout, _fullData: fullData });
  for (const name of axes.filter((name) => plot._fullLayout[name])) redrawAxis(plot, internals, name);
  if (annotations.length) redrawAnnotations(plot, internals, annotations);
  if (traces.length) redrawTraces(plot, internals, traces);
  internals.Plots.rehover(plot); // the pointer may be resting on a mark
  return true;
}

// Returns a function that draws one figure after another in `plot`. plotly writes into a figure, so give it a copy.
function plotterIn(plot, Plotly) {
  const { internals } = Plotly.Plots;
  let before = {};
  return (figure) => {
    startModules(Plotly, figure);
    const after = describe(figure);
    const keepsOutline = internals && after.outline && after.outline === before.outline;
    if (!keepsOutline || !drawChanges(plot, internals, figure, before, after)) Plotly.react(plot, figure.data, figure.layout, CONFIG);
    before = after;
    // An empty text leaves its group behind, in which plotly would fail to write the next text.
    for (const group of plot.querySelectorAll(".textpoint:empty")) group.remove();
  };
}
