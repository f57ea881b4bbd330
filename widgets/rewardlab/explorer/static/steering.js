// Moving controls for the reader: by the pointer or the arrow keys in the figure, and by a play button.
//
// A `wheel` is how the page or JupyterLab offers its controls: `controls` is what steering.py describes,
// `position(name)` is where a control is now, and `move({name: position})` asks for some to move.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const EDGE = 12; // a click counts up to this many pixels outside a panel, where a mark on its edge still shows

function axesOf(plot, panel) {
  const suffix = panel ? panel + 1 : "";
  return [plot._fullLayout?.[`xaxis${suffix}`], plot._fullLayout?.[`yaxis${suffix}`]];
}

// A control's places, in pixels from the plot's corner. A coordinate that does not count is null.
function placesOnScreen(plot, control) {
  const axes = axesOf(plot, control.panel ?? control.panels[0]);
  if (!axes.every(Boolean)) return [];
  const pixel = (value, axis) => (value === null ? null : axis._offset + axis.d2p(value));
  return control.places.map(([x, y, position]) => ({ at: [pixel(x, axes[0]), pixel(y, axes[1])], position }));
}

const stepBetween = (from, to) => [0, 1].map((i) => (from[i] === null || to[i] === null ? 0 : to[i] - from[i]));

function cheapest(places, cost) {
  let best = null, least = Infinity;
  for (const place of places) if (cost(place) < least) [best, least] = [place, cost(place)];
  return best;
}

function pickInFigure(plot, hint, wheel) {
  const controls = wheel.controls.filter((control) => control.places.length);
  if (!controls.length) return;
  const names = controls.map((control) => `“${control.label}”`).join(" and ");
  hint.textContent = `Click or drag in the figure to set ${names}.`;
  Object.assign(plot, { tabIndex: 0, role: "application", ariaLabel: `A figure. The arrow keys set ${names}. The sentence after it describes it.` });
  plot.classList.add("rl-pickable");

  function moveTo(chosen, choose) {
    const changes = {};
    for (const control of chosen) {
      const place = choose(placesOnScreen(plot, control), String(wheel.position(control.name)));
      if (place && String(place.position) !== String(wheel.position(control.name))) changes[control.name] = place.position;
    }
    if (Object.keys(changes).length) wheel.move(changes);
  }

  function pointOf(event) {
    const box = plot.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  function under(event) {
    const inEachPanel = controls.flatMap((control) => control.panels.map((panel) => ({ ...control, panel })));
    const point = pointOf(event), isInside = (axis, i) => axis && Math.abs(point[i] - axis._offset - axis._length / 2) <= axis._length / 2 + EDGE;
    return inEachPanel.filter((control) => axesOf(plot, control.panel).every(isInside));
  }

  let held = []; // the controls of the panel in which the drag began
  const follow = (event) => moveTo(held, (places) => cheapest(places, (place) => Math.hypot(...stepBetween(pointOf(event), place.at))));
  plot.addEventListener("pointerdown", (event) => {
    held = event.button === 0 ? under(event) : [];
    if (!held.length) return;
    plot.setPointerCapture(event.pointerId);
    if (event.pointerType !== "touch") follow(event); // a finger may only have come to scroll the page
  });
  plot.addEventListener("pointermove", (event) => {
    plot.classList.toggle("rl-aiming", under(event).length > 0);
    if (event.pointerType !== "touch" || Math.abs(event.movementX) > Math.abs(event.movementY)) follow(event);
  });
  plot.addEventListener("pointerup", (event) => (follow(event), (held = [])));
  plot.addEventListener("pointercancel", () => (held = []));
  // plotly would start a drag of its own, and cover the page while it lasts.
  for (const type of ["mousedown", "touchstart"]) plot.addEventListener(type, (event) => held.length && event.stopPropagation(), true);

  plot.addEventListener("keydown", (event) => {
    const direction = ARROWS[event.key];
    if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moveTo(controls, (places, present) => {
      const here = places.find((place) => String(place.position) === present);
      if (!here) return places[0];
      return cheapest(places, (place) => {
        const [across, down] = stepBetween(here.at, place.at);
        const ahead = across * direction[0] + down * direction[1], aside = Math.abs(across * direction[1] + down * direction[0]);
        return ahead > 1e-6 ? ahead + 3 * aside : Infinity; // straight on is better than near
      });
    });
  });
}

// Steps once each frame has arrived, for about eight seconds in all. It stops at the end, or if the reader takes over.
function addPlayButton(row, control, wheel) {
  const button = make("button", row, { type: "button", className: "rl-button rl-play" });
  const pause = Math.min(Math.max(8000 / control.size, 120), 700), last = control.size - 1;
  const present = () => wheel.position(control.name)[0];
  let timer = null, before, asked;

  function setTimer(next) {
    clearInterval(timer);
    timer = next;
    button.textContent = timer ? "Pause" : "Play";
    button.ariaLabel = `${button.textContent}: ${control.label}`;
  }

  function step() {
    before = present();
    asked = before === last ? 0 : before + 1;
    wheel.move({ [control.name]: [asked] });
  }

  function tick() {
    const hasArrived = present() === asked, isOnItsWay = present() === before;
    if (hasArrived && asked < last && button.isConnected) step();
    else if (!isOnItsWay || !button.checkVisibility()) setTimer(null);
  }

  button.onclick = () => (timer ? setTimer(null) : (setTimer(setInterval(tick, pause)), step()));
  setTimer(null);
}
