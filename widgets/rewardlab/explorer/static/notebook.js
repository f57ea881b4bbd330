// How a widget fits into the notebook around it.

// Inside `root`, plain keys belong to the controls: an arrow must not move to another cell, nor D D delete this one.
// Shortcuts with Ctrl or Command, such as Save, stay JupyterLab's. Returns a function that undoes this.
function keepPlainKeys(root) {
  const decide = (event) => root.toggleAttribute("data-lm-suppress-shortcuts", !event.ctrlKey && !event.metaKey);
  addEventListener("keydown", decide, true); // the window hears of a key before JupyterLab does
  return () => removeEventListener("keydown", decide, true);
}

// A widget's view joins its box only after it has rendered. Calls `action` with that box, and returns a clean-up.
function onceInside(el, selector, action) {
  let cleanUp = () => {};
  const watcher = new ResizeObserver(() => {
    if (!el.closest(selector)) return;
    watcher.disconnect();
    cleanUp = action(el.closest(selector));
  });
  watcher.observe(el);
  return () => (watcher.disconnect(), cleanUp());
}

// ipywidgets marks a view whose kernel restarted or was never there, but not one whose kernel was shut down.
function stillWhenKernelStops(model, root) {
  model.widget_manager?.kernel?.disposed?.connect(() => root.classList.add("jupyter-widgets-disconnected"));
}
