// The anywidget that shows frames sent by the kernel.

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
  const bar = make("pre", el, { className: "rl-progress", hidden: true });
  model.on("change:progress", () => {
    bar.textContent = model.get("progress");
    bar.hidden = !bar.textContent;
  });
  let frame;
  const wheel = wheelOf(model, () => frame);
  const Plotly = await loadPlotly(() => model.widget_manager.get_model(model.get("library")));
  const figure = figureIn(el, Plotly, wheel);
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
