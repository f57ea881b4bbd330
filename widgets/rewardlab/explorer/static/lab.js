// The anywidget that shows frames sent by the kernel.

// plotly.js runs once for the whole window, as a module, where no AMD loader can catch it.
function loadPlotly(model) {
  globalThis.rewardlabPlotly ??= model.widget_manager.get_model(model.get("library")).then(async (library) => {
    const source = await inflated(library.get("deflated")).blob();
    const parts = ["const define = undefined, module = {exports: {}}, exports = module.exports;\n", source, "\nexport default module.exports;"];
    const url = URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
    return (await import(url).finally(() => URL.revokeObjectURL(url))).default;
  });
  globalThis.rewardlabPlotly.catch(() => delete globalThis.rewardlabPlotly);
  return globalThis.rewardlabPlotly;
}

// An ipywidgets slider has no name for a screen reader, and announces its index. Give it its label and real value.
function announceValues(root) {
  for (const control of root.querySelectorAll(".rl-control")) {
    const handle = control.querySelector(".noUi-handle, select"), readout = control.querySelector(".widget-readout");
    if (!handle) continue;
    handle.ariaLabel = control.querySelector(".rl-label").textContent.trim();
    if (readout && handle.ariaValueText !== readout.textContent) handle.ariaValueText = readout.textContent;
  }
}

async function render({ model, el }) {
  el.classList.add("rl-figure");
  make("div", el, { className: "rl-plot" });
  make("p", el, { className: "rl-sentence", role: "status" });
  const figure = figureIn(el, await loadPlotly(model));
  const show = () => figure.show(JSON.parse(model.get("frame")));
  model.on("change:frame", show);
  show();

  // The view joins its box only after it has rendered.
  const changes = new MutationObserver(() => announceValues(el.closest(".rl-explorer") ?? el));
  const attached = new ResizeObserver(() => {
    const root = el.closest(".rl-explorer");
    if (!root) return;
    attached.disconnect();
    root.dataset.lmSuppressShortcuts = "true"; // arrow keys belong to the controls, not to the notebook
    announceValues(root);
    for (const controls of root.querySelectorAll(".rl-controls"))
      changes.observe(controls, { subtree: true, childList: true, attributeFilter: ["aria-valuetext"] });
  });
  attached.observe(el);
  return () => (figure.close(), changes.disconnect(), attached.disconnect());
}

export default { render };
