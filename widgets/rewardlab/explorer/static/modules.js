// Starting plotly's optional modules, which plotly_js.py leaves unstarted.

const isCalendar = ([name, value]) => name.endsWith("calendar") || namesACalendar(value);
const namesACalendar = (part) => part?.constructor === Object && Object.entries(part).some(isCalendar);

// They come in plotly's order: bars, boxes and heat maps first, the slow 3D scenes and maps late, and world calendars
// last. This starts them as far as the last one that the figure needs.
function startModules(Plotly, { data, layout }) {
  const started = (Plotly.startedModules ??= new Set(["scatter"]));
  const needed = data.map((trace) => trace.type ?? "scatter");
  if ([layout, ...data].some(namesACalendar)) needed.push("calendars");
  while (!needed.every((name) => started.has(name))) {
    const module = Plotly.unstartedModules?.next().value?.();
    if (!module) return; // all have started
    Plotly.register(module);
    started.add(module.name);
  }
}
