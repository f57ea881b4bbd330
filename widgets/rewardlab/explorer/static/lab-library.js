// The anywidget that carries plotly.js. It starts to load it on arrival, while the kernel works on the first figure.

function initialize({ model }) {
  loadPlotly(() => model); // not awaited, since anywidget gives a widget only two seconds to start
}

export default { initialize };
