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
    const handle = control.querySelector(".noUi-handle, .ui-slider-handle, select"), readout = control.querySelector(".widget-readout");
    if (!handle) continue;
    handle.ariaLabel = control.querySelector(".rl-label").textContent.trim();
    if (readout && handle.ariaValueText !== readout.textContent) handle.ariaValueText = readout.textContent;
  }
}

// The kernel moves the controls. Each request has a number, so that asking for the same move twice is still a change.
function wheelOf(model, frame) {
  let requests = 0;
  return {
    controls: model.get("steering"),
    position: (name) => frame().setting[name],
    move(changes) {
      model.set("request", { changes, number: [Date.now(), requests++] });
      model.save_changes();
    },
  };
}

function addPlayButtons(root, wheel) {
  const playable = wheel.controls.filter((control) => control.play);
  playable.forEach((control, i) => {
    const row = root.querySelector(`.rl-playable-${i}`);
    if (row?.querySelector(".widget-slider") && !row.querySelector(".rl-play")) addPlayButton(row, control, wheel);
  });
}

async function render({ model, el }) {
  el.classList.add("rl-figure");
  make("div", el, { className: "rl-plot" });
  make("p", el, { className: "rl-sentence", role: "status" });
  let frame;
  const wheel = wheelOf(model, () => frame);
  const figure = figureIn(el, await loadPlotly(model), wheel);
  const show = () => figure.show((frame = JSON.parse(model.get("frame"))));
  model.on("change:frame", show);
  show();

  const leave = onceInside(el, ".rl-explorer", (root) => {
    const equip = () => (announceValues(root), addPlayButtons(root, wheel));
    const changes = new MutationObserver(equip), undo = keepPlainKeys(root);
    for (const controls of root.querySelectorAll(".rl-controls"))
      changes.observe(controls, { subtree: true, childList: true, attributeFilter: ["aria-valuetext"] });
    equip();
    stillWhenKernelStops(model, root);
    return () => (changes.disconnect(), undo());
  });
  return () => (figure.close(), leave());
}

export default { render };
