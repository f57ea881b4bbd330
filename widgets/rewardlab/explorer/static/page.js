// Replays recorded frames on a static page, and keeps the controls' values in its address.

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const { parts, entries } = await inflated(bytes).json();
  const whole = (value) =>
    Array.isArray(value) ? value.map(whole)
      : !value || typeof value !== "object" ? value
      : "$" in value ? whole(parts[value.$])
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, whole(item)]));
  return (key) => whole(entries[key]);
}

// The address holds "2.gamma=0.9" for the control gamma of the page's second explorer, while it is off its start.
const address = {
  url: new URL(location.href),
  read: (name) => address.url.searchParams.get(name),
  write(name, text) {
    text === null ? address.url.searchParams.delete(name) : address.url.searchParams.set(name, text);
    clearTimeout(address.timer); // browsers limit how often an address may change
    address.timer = setTimeout(() => {
      if (!location.protocol.startsWith("about")) history.replaceState(history.state, "", (address.url.search || location.pathname) + location.hash);
    }, 100);
  },
};

// Wires up native controls. Calls `changed` after each move, and returns the function that gives the present frame.
function controlsOf(root, number, entry, changed) {
  const handles = [...root.querySelectorAll(".rl-handle")];
  const presets = [...root.querySelectorAll("[data-preset]")];
  const texts = new Map(handles.map((handle) => [handle, JSON.parse(handle.dataset.texts)]));
  const name = (handle) => `${number}.${handle.dataset.name}`;
  const key = () => handles.map((handle) => handle.value).join();
  const start = handles.map((handle) => handle.value);
  const goTo = (values) => handles.forEach((handle, i) => (handle.value = values[i]));

  // The same rule as Mixture.rebalanced: the handles after the moved one, in turn, make up the sum.
  function rebalance(moved) {
    const group = [...(moved.closest(".rl-mixture")?.querySelectorAll(".rl-handle") ?? [])];
    for (let k = 1; k < group.length; k++) {
      const other = group[(group.indexOf(moved) + k) % group.length];
      other.value = Math.max(0, +other.value + +other.max - group.reduce((sum, handle) => sum + +handle.value, 0));
    }
  }

  function label() {
    for (const handle of handles.filter((handle) => handle.type === "range"))
      handle.ariaValueText = handle.nextElementSibling.textContent = texts.get(handle)[handle.value];
    for (const preset of presets) preset.ariaPressed = String(preset.dataset.preset === key());
  }

  function moved() {
    label();
    handles.forEach((handle, i) => address.write(name(handle), handle.value === start[i] ? null : texts.get(handle)[handle.value]));
    changed();
  }

  const asked = handles.map((handle) => texts.get(handle).indexOf(address.read(name(handle))));
  goTo(asked.map((index, i) => (index < 0 ? start[i] : index)));
  if (!entry(key())) goTo(start); // weights that do not sum to 1
  label();
  for (const handle of handles) handle.oninput = () => (rebalance(handle), moved());
  for (const preset of presets) preset.onclick = () => (goTo(preset.dataset.preset.split(",")), moved());
  return () => entry(key());
}

// The same for a dialogue. As in Dialogue.after, the marks and notes of the answers given join the present frame.
function answersOf(root, number, entry, changed) {
  const row = root.querySelector(".rl-presets"), name = `${number}.answers`, offers = [];
  const button = (textContent, onclick, className = "rl-button") => make("button", row, { type: "button", className, textContent, onclick });
  const [undo] = [["Undo", -1], ["Start again", 0]].map(([text, end]) => button(text, () => go(path.slice(0, end)), "rl-button rl-back"));
  let path = (address.read(name) ?? "").split("-").filter(Boolean);

  function frame() {
    let turn = entry(0);
    const given = [];
    for (const n of path) {
      if (!Array.isArray(turn.answers[n])) break;
      const [, next, marks, note] = turn.answers[n];
      given.push({ marks, note });
      turn = entry(next);
    }
    path.length = given.length;
    turn.answers.forEach(([label], n) => {
      offers[n] ??= row.insertBefore(button("", () => go([...path, n])), undo);
      offers[n].textContent = label;
    });
    offers.forEach((offer, n) => {
      if (n >= turn.answers.length && offer === document.activeElement) undo.focus();
      offer.disabled = n >= turn.answers.length;
    });
    const data = [...given.flatMap((answer) => answer.marks), ...turn.figure.data];
    return { figure: { ...turn.figure, data }, sentence: [...given.map((answer) => answer.note), turn.sentence].filter(Boolean).join(" ") };
  }

  function go(answers) {
    path = answers;
    address.write(name, path.join("-") || null);
    changed();
  }

  return frame;
}

// A figure is drawn when it comes into view, or else when the browser has nothing better to do.
async function mount(root, number) {
  const figure = figureIn(root.querySelector(".rl-figure"), window.Plotly);
  const entry = await unpacked(root.querySelector(".rl-recording").textContent);
  const show = () => figure.show(frame());
  const frame = (root.matches(".rl-dialogue") ? answersOf : controlsOf)(root, number, entry, show);
  const first = () => (watcher.disconnect(), root.querySelector(".js-plotly-plot") || show());
  const watcher = new IntersectionObserver((seen) => seen.some((item) => item.isIntersecting) && first(), { rootMargin: "300px" });
  watcher.observe(root);
  setTimeout(() => (window.requestIdleCallback ?? setTimeout)(first), 300 * number);
  addEventListener("beforeprint", first);
}

function mountAll() {
  document.querySelectorAll(".rl-explorer").forEach((root, i) => mount(root, i + 1));
}

document.readyState === "loading" ? addEventListener("DOMContentLoaded", mountAll) : mountAll();
