// Drawing only what has changed.
//
// At each change plotly lays out every trace and annotation afresh, though most stay as they were. So it is given an
// empty stand-in for each of those *parts*, while the part's element loses the class by which plotly would erase it.
// Afterwards plotly's records of the part are put back, for tooltips, and for when it redraws of its own accord.

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, typesetMath: false, doubleClick: false };

// These make one part depend on another, as text at the position "auto" does, or draw outside a part's own element.
// A figure with any of them is drawn whole.
const ENTANGLED = /"(tonext[xy]?|auto|stackgroup|scattermode|zorder|uid|coloraxis|colorbar|gradient|(fill)?pattern|fillgradient|rangeslider|transition)"|"showscale":true/;

const TRACES = {
  className: "trace",
  selector: ".scatterlayer > .trace",
  indexOf: (element) => element.__data__[0].trace.index,
  listIn: (figure) => figure.data,
  records: (plot) => [plot.data, plot._fullData, plot.calcdata],
  axisIds: (trace) => [trace.xaxis ?? "x", trace.yaxis ?? "y"],
  standIn: ({ xaxis, yaxis }) => ({ x: [], y: [], xaxis, yaxis }),
  // plotly's legend, and the names on an axis, come from the traces that it draws.
  canBeKept: (trace, axes, layout) => trace.showlegend === false && "showlegend" in layout && axes.every((axis) => ["linear", "log"].includes(axis.type)),
};

const ANNOTATIONS = {
  className: "annotation",
  selector: ".infolayer > .annotation",
  indexOf: (element) => +element.dataset.index,
  listIn: (figure) => (Array.isArray(figure.layout.annotations) ? figure.layout.annotations : []),
  records: (plot) => [plot.layout.annotations, plot._fullLayout.annotations],
  axisIds: ({ xref, yref, axref, ayref }) => [xref ?? "x", yref ?? "y", axref, ayref].flatMap((ref) => /^[xy]\d*/.exec(ref) ?? []),
  standIn: ({ xref, yref }) => ({ visible: false, xref, yref }), // a panel with no traces is there for its annotations
  canBeKept: ({ width, height, hovertext, captureevents }) => !width && !height && !hovertext && !captureevents,
};

const axisName = (id) => String(id).replace(/^[xy]/, "$&axis");
const axesOfPart = (plot, part) => part.axisNames.map((name) => plot._fullLayout[name] ?? {});
const elementsOf = (plot, kind) => new Map([...plot.querySelectorAll(kind.selector)].map((element) => [kind.indexOf(element), element]));

// A figure's parts of one kind. The `text` of each holds all that the figure says about how it looks.
function partsOf(figure, kind) {
  const general = JSON.stringify(Object.entries(figure.layout).filter(([name]) => !/^([xy]axis\d*|annotations)$/.test(name)));
  return kind.listIn(figure).map((input, index) => {
    const axisNames = kind.axisIds(input ?? {}).map(axisName);
    return { kind, index, input, axisNames, text: general + JSON.stringify([input, axisNames.map((name) => figure.layout[name])]) };
  });
}

// All that plotly has decided about where a part's points go on the screen, and whether they are clipped.
function placementOf(plot, part) {
  const axes = axesOfPart(plot, part), panel = plot._fullLayout._plots?.[axes[0]?._id + axes[1]?._id];
  const scales = axes.map((axis) => [axis.type, axis.range, axis._offset, axis._length, axis._categories]);
  return JSON.stringify([plot._fullLayout._size, scales, panel?._hasClipOnAxisFalse]);
}

// The parts that are on the screen already, on axes that hold still.
function unchanged(plot, layout, kind, parts, earlier) {
  const elements = elementsOf(plot, kind);
  return parts.filter((part) => {
    if (!elements.has(part.index) || part.text !== earlier[part.index]?.text) return false;
    const axes = axesOfPart(plot, part);
    Object.assign(part, { element: elements.get(part.index), placement: placementOf(plot, part) });
    return axes.every((axis) => axis.fixedrange && !axis.autorange) && kind.canBeKept(part.input, axes, layout);
  });
}

// plotly makes a panel's layer, and decides how to clip it, by the traces that it draws. So it draws one of each sort.
function exceptOneOfEachSort(kept, traces) {
  const sortOf = ({ axisNames, input }) => String([axisNames, input.type ?? "scatter", input.cliponaxis]);
  const drawn = new Set(traces.filter((part) => !kept.includes(part) && part.input.x?.length).map(sortOf));
  return kept.filter((part) => drawn.has(sortOf(part)) || !drawn.add(sortOf(part)));
}

// Draws a figure, except for the parts that are `kept`. Returns whether those are still where they should be.
function drawAround(plot, Plotly, figure, kept) {
  const keptOf = (kind) => kept.filter((part) => part.kind === kind);
  const withStandIns = (kind) => kind.listIn(figure).map((input, i) => (keptOf(kind).some((part) => part.index === i) ? kind.standIn(input) : input));
  const records = kept.map(({ kind, index }) => kind.records(plot).map((list) => list[index]));

  for (const { kind, element } of kept) element.classList.remove(kind.className);
  try {
    Plotly.react(plot, withStandIns(TRACES), structuredClone({ ...figure.layout, annotations: withStandIns(ANNOTATIONS) }), CONFIG);
    for (const kind of [TRACES, ANNOTATIONS]) putInOrder(elementsOf(plot, kind), keptOf(kind));
  } finally {
    for (const { kind, element } of kept) element.classList.add(kind.className);
  }
  plot.querySelector(".infolayer").prepend(...plot.querySelectorAll(".infolayer > :not(.annotation)")); // axes' titles go under
  if (kept.some((part) => !part.element.isConnected || part.placement !== placementOf(plot, part))) return false;
  kept.forEach(({ kind, index }, i) => kind.records(plot).forEach((list, j) => (list[index] = records[i][j])));
  plot._fullLayout._rehover?.(); // the pointer may be resting on a trace that was kept
  return true;
}

// Later parts cover earlier ones, so each that was drawn goes to its place among those that were kept.
function putInOrder(drawn, kept) {
  for (const [index, element] of drawn) {
    const siblings = kept.filter((part) => part.element.parentNode === element.parentNode);
    if (siblings.length) element.parentNode.insertBefore(element, siblings.find((part) => part.index > index)?.element ?? null);
  }
}

// Returns a function that draws one figure after another in `plot`. plotly writes into a figure, so give it a copy.
function plotterIn(plot, Plotly) {
  let earlier = { traces: [], annotations: [] };
  let holdsStill = true; // false once the data alone have moved an axis, as a longer legend or a new category may

  return (figure) => {
    startModules(Plotly, figure);
    const isPlain = holdsStill && !ENTANGLED.test(JSON.stringify(figure));
    const [traces, annotations] = [TRACES, ANNOTATIONS].map((kind) => (isPlain ? partsOf(figure, kind) : []));
    const kept = [
      ...exceptOneOfEachSort(unchanged(plot, figure.layout, TRACES, traces, earlier.traces), traces),
      ...unchanged(plot, figure.layout, ANNOTATIONS, annotations, earlier.annotations),
    ];
    earlier = { traces, annotations };
    if (kept.length) holdsStill = drawAround(plot, Plotly, figure, kept);
    if (!kept.length || !holdsStill) Plotly.react(plot, figure.data, figure.layout, CONFIG);
  };
}
