// Loading plotly.js in JupyterLab, from the widget that carries it.

// It runs as a module, where no AMD loader can catch it. The window's own `Plotly` may be another's, so it is put back.
// The first line asks Chromium to compile it in the background, while the notebook is busy with the other widgets.
const BEFORE_PLOTLY = "//# allFunctionsCalledOnLoad\nconst define = undefined, module = {exports: {}}, exports = module.exports, theirs = window.Plotly;\n";
const AFTER_PLOTLY = "\nwindow.Plotly = theirs;\nexport default module.exports;";

async function importPlotly(findLibrary) {
  const source = await inflated((await findLibrary()).get("deflated")).blob();
  const url = URL.createObjectURL(new Blob([BEFORE_PLOTLY, source, AFTER_PLOTLY], { type: "text/javascript" }));
  return (await import(url).finally(() => URL.revokeObjectURL(url))).default;
}

// It is loaded once for the whole window. `findLibrary` gives that widget's model.
function loadPlotly(findLibrary) {
  globalThis.rewardlabPlotly ??= importPlotly(findLibrary);
  globalThis.rewardlabPlotly.catch(() => delete globalThis.rewardlabPlotly);
  return globalThis.rewardlabPlotly;
}
