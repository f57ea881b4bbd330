// The anywidget that makes Shift+Enter in a text box check the text, where JupyterLab would run the cell again.

function render({ model, el }) {
  el.className = "rl-box-hint";
  el.textContent = "or press Shift+Enter";
  return onceInside(el, ".rl-typing", (root) => {
    const check = (event) => {
      if (event.key !== "Enter" || !event.shiftKey || !root.contains(event.target)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      model.send({ text: root.querySelector("textarea").value }); // the box's own last change may still be waiting
    };
    addEventListener("keydown", check, true);
    stillWhenKernelStops(model, root);
    const undo = keepPlainKeys(root);
    return () => (removeEventListener("keydown", check, true), undo());
  });
}

export default { render };
