// The anywidget that shows a prediction, and tells the kernel what the reader chose.

function render({ model, el }) {
  el.innerHTML = model.get("html"); // from prediction.html, which escapes the author's text
  const options = model.get("options");
  const show = predictionIn(el.firstElementChild, (n) => (model.set("choice", options[n]), model.save_changes()));
  const follow = () => show(options.indexOf(model.get("choice")));
  model.on("change:choice", follow);
  follow();
  return keepPlainKeys(el);
}

export default { render };
