// Replays recorded frames on a static page.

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

// Wires up native controls, and calls `changed` after each move. Returns the present frame's function, and a wheel.
function controlsOf(root, number, entry, changed) {
  const handles = [...root.querySelectorAll(".rl-handle")];
  const presets = [...root.querySelectorAll("[data-preset]")];
  const texts = new Map(handles.map((handle) => [handle, JSON.parse(handle.dataset.texts)]));
  const name = (handle) => `${number}.${handle.dataset.name}`;
  const key = () => handles.map((handle) => handle.value).join();
  const start = handles.map((handle) => handle.value);
  const handlesOf = (control) => handles.filter((handle) => handle.dataset.control === control);
  let earlier = []; // the handles that the reader has moved, with the latest last

  function goTo(values, group = handles) {
    group.forEach((handle, i) => (handle.value = values[i]));
    earlier = earlier.filter((handle) => !group.includes(handle));
  }

  // The same rule as Mixture.rebalanced: handles that were never moved make up the sum, and then the longest unmoved.
  function rebalance(moved) {
    const group = handlesOf(moved.dataset.control), place = group.indexOf(moved);
    const others = [...group.slice(place + 1), ...group.slice(0, place)];
    for (const other of others.sort((a, b) => earlier.indexOf(a) - earlier.indexOf(b)))
      other.value = Math.max(0, +other.value + +other.max - group.reduce((sum, handle) => sum + +handle.value, 0));
    earlier = [...earlier.filter((handle) => handle !== moved), moved];
  }

  function label() {
    for (const handle of handles.filter((handle) => handle.type === "range"))
      handle.ariaValueText = handle.nextElementSibling.textContent = texts.get(handle)[handle.value];
    for (const preset of presets) preset.ariaPressed = String(preset.dataset.preset === key());
  }

  function moved() {
    label();
    handles.forEach((handle, i) => address.write(name(handle), handle.value === start[i] ? null : texts.get(handle)[handle.value], anchorOf(root)));
    changed();
  }

  function followAddress() {
    const asked = handles.map((handle) => texts.get(handle).indexOf(address.read(name(handle))));
    goTo(asked.map((index, i) => (index < 0 ? start[i] : index)));
    if (!entry(key())) goTo(start); // weights that do not sum to 1
    label();
  }

  const wheel = {
    controls: JSON.parse(root.dataset.steering ?? "[]"),
    position: (control) => handlesOf(control).map((handle) => +handle.value),
    move(changes) {
      for (const [control, position] of Object.entries(changes)) goTo(position, handlesOf(control));
      moved();
    },
  };
  for (const control of wheel.controls.filter((control) => control.play))
    addPlayButton(handlesOf(control.name)[0].closest(".rl-track"), control, wheel);
  for (const handle of handles) handle.oninput = () => (rebalance(handle), moved());
  for (const preset of presets) preset.onclick = () => (goTo(preset.dataset.preset.split(",")), moved());
  return { frame: () => entry(key()), followAddress, wheel };
}

// The same for a dialogue. As in Dialogue.after, the marks and notes of the answers given join the present frame.
function answersOf(root, number, entry, changed) {
  const row = root.querySelector(".rl-presets"), name = `${number}.answers`, offers = [];
  const button = (textContent, onclick, className = "rl-button") => make("button", row, { type: "button", className, textContent, onclick });
  const [undo] = [["Undo", -1], ["Start again", 0]].map(([text, end]) => button(text, () => go(path.slice(0, end)), "rl-button rl-back"));
  let path = [];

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
    address.write(name, path.join("-") || null, anchorOf(root));
    changed();
  }

  return { frame, followAddress: () => (path = (address.read(name) ?? "").split("-").filter(Boolean)) };
}

const anchorOf = (root) => root.closest("[id^=explorer-]").id;

// A link to the explorer as it is now. Following it puts that in the address bar, ready to be copied.
function addLink(root) {
  const link = make("a", root.querySelector(".rl-tools"), { textContent: "Link", href: `#${anchorOf(root)}` });
  link.title = "The address of this figure, with its present settings";
}

// Draws once: when `root` comes into view or is printed, or else after `delay`, when the browser has nothing to do.
function whenWanted(root, delay, draw) {
  const state = { isDone: false };
  const once = () => (watcher.disconnect(), state.isDone || draw(), (state.isDone = true));
  const watcher = new IntersectionObserver((seen) => seen.some((item) => item.isIntersecting) && once(), { rootMargin: "300px" });
  watcher.observe(root);
  setTimeout(() => (window.requestIdleCallback ?? setTimeout)(once), delay);
  addEventListener("beforeprint", once);
  return state;
}

async function mount(root, number) {
  if (!root.closest("[id^=explorer-]")) root.id = `explorer-${number}`;
  const entry = await unpacked(root.querySelector(".rl-recording").textContent);
  const show = () => figure.show(frame());
  const { frame, followAddress, wheel } = (root.matches(".rl-dialogue") ? answersOf : controlsOf)(root, number, entry, show);
  const figure = figureIn(root.querySelector(".rl-figure"), window.Plotly, wheel);
  addLink(root);
  followAddress();
  addEventListener("popstate", () => (followAddress(), show()));
  whenWanted(root, 300 * Math.min(number, 5), show);
}

// A still picture is drawn at a desktop's width, and then shrunk to fit its box.
async function mountPicture(root) {
  const element = root.querySelector(".rl-figure"), plot = root.querySelector(".rl-plot");
  const { data, layout } = (await unpacked(root.querySelector(".rl-recording").textContent))("").figure;
  const size = { width: 640, height: layout.height ?? 360 };
  const fit = () => (element.style.scale = Math.min(root.clientWidth / size.width, root.clientHeight / size.height));
  const draw = () => {
    const figure = styled({ data, layout: { ...layout, ...size, showlegend: false, template: { layout: THEME.layout } } }, isDark(), 1);
    root.classList.toggle("rl-dark", isDark());
    startModules(window.Plotly, figure);
    window.Plotly.react(plot, figure.data, figure.layout, { ...CONFIG, staticPlot: true });
  };
  Object.assign(plot.style, { width: `${size.width}px`, height: `${size.height}px` });
  new ResizeObserver(fit).observe(root);
  const first = whenWanted(root, 1000, draw);
  new MutationObserver(() => (first.isDone ? draw() : null)).observe(document.documentElement, { attributeFilter: ["data-theme"] });
}

async function mountAll() {
  document.querySelectorAll(".rl-picture:has(.rl-plot)").forEach(mountPicture);
  document.querySelectorAll(".rl-prediction").forEach((root) => predictionIn(root));
  const roots = [...document.querySelectorAll(".rl-explorer")];
  await Promise.all(roots.map((root, i) => mount(root, i + 1)));
  // An address with settings and no anchor lands on the explorer that they are for.
  const named = [...address.url.searchParams.keys()].map((name) => roots[parseInt(name) - 1]).find(Boolean);
  if (named && !location.hash) named.scrollIntoView({ behavior: "instant" });
}

document.readyState === "loading" ? addEventListener("DOMContentLoaded", mountAll) : mountAll();
