// Finds what a reader could not read in an explorer, at the ends and the middle of every control.
// It is one expression: a function from a `.rl-explorer` element to a list of faults in words.

async (explorer) => {
  const SLACK = 1.5; // pixels by which two things may overlap unnoticed
  const LEAST_PIXELS_PER_VALUE = 2;
  const plot = explorer.querySelector(".rl-plot");
  const pen = document.createElement("canvas").getContext("2d");
  const quoted = (text) => `“${text.trim().slice(0, 40)}”`;

  // The corners of each line of a text, on the screen. A line's box is trimmed from its font's height to its ink's.
  function linesOf(text) {
    const style = getComputedStyle(text), toScreen = text.getScreenCTM();
    if (!text.textContent.trim() || style.display === "none" || style.visibility === "hidden" || style.opacity === "0") return [];
    pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    const lines = text.querySelector("tspan.line") ? [...text.querySelectorAll("tspan.line")] : [text];
    return lines.filter((line) => line.textContent.trim() && line.getNumberOfChars()).map((line) => {
      const start = line.getStartPositionOfChar(0), end = line.getEndPositionOfChar(line.getNumberOfChars() - 1);
      const ink = pen.measureText(line.textContent);
      const top = start.y - ink.actualBoundingBoxAscent, bottom = start.y + ink.actualBoundingBoxDescent;
      const corners = [[start.x, top], [end.x, top], [end.x, bottom], [start.x, bottom]];
      return { text, words: line.textContent, corners: corners.map(([x, y]) => new DOMPoint(x, y).matrixTransform(toScreen)) };
    });
  }

  // Two rectangles, which may be turned, overlap unless the direction of one of their sides separates them.
  function overlap(first, second) {
    return [first, second].every((corners) => [1, 3].every((i) => {
      const dx = corners[i].x - corners[0].x, dy = corners[i].y - corners[0].y, length = Math.hypot(dx, dy) || 1;
      const [a, b] = [first, second].map((points) => points.map((point) => (point.x * dx + point.y * dy) / length));
      return Math.min(Math.max(...a), Math.max(...b)) - Math.max(Math.min(...a), Math.min(...b)) > SLACK;
    }));
  }

  const isInside = (corners, box) =>
    corners.every(({ x, y }) => x > box.left - SLACK && x < box.right + SLACK && y > box.top - SLACK && y < box.bottom + SLACK);

  // The middle part of each solid marker, which is inside it whatever its shape.
  function solidMarkers() {
    const isSolid = (style) => style.fill !== "none" && style.fillOpacity * style.opacity > 0.6;
    return [...plot.querySelectorAll(".scatterlayer path.point")].filter((marker) => isSolid(getComputedStyle(marker))).map((marker) => {
      const box = marker.getBoundingClientRect(), dx = box.width * 0.18, dy = box.height * 0.18;
      const [left, right, top, bottom] = [box.left + dx, box.right - dx, box.top + dy, box.bottom - dy];
      return { marker, corners: [{ x: left, y: top }, { x: right, y: top }, { x: right, y: bottom }, { x: left, y: bottom }] };
    });
  }

  function faultsOfFrame() {
    const faults = [], frame = plot.getBoundingClientRect(), markers = solidMarkers();
    const lines = [...plot.querySelectorAll(".main-svg text")].filter((text) => !text.closest(".hoverlayer")).flatMap(linesOf);
    lines.forEach((line, i) => {
      if (!isInside(line.corners, frame)) faults.push(`${quoted(line.words)} is clipped`);
      for (const other of lines.slice(i + 1))
        if (other.text !== line.text && overlap(line.corners, other.corners)) faults.push(`${quoted(line.words)} overlaps ${quoted(other.words)}`);
      const isAbove = ({ marker }) => line.text.compareDocumentPosition(marker) & Node.DOCUMENT_POSITION_FOLLOWING;
      if (markers.some((marker) => isAbove(marker) && overlap(line.corners, marker.corners))) faults.push(`a marker hides ${quoted(line.words)}`);
    });
    plot._fullLayout.annotations.forEach((annotation, i) => {
      const isDrawn = plot.querySelector(`.annotation[data-index="${i}"] text`);
      if (annotation.visible && annotation.text && !isDrawn) faults.push(`${quoted(annotation.text)} is off its axes, and not drawn`);
    });
    for (const trace of plot.data)
      if (trace.hoverinfo === "text" && !trace.name) faults.push(`the table that begins ${quoted(String(trace.hovertext[0]))} has no name`);
    if (explorer.scrollWidth > explorer.clientWidth) faults.push("the explorer is wider than its box");
    return faults;
  }

  function faultsOfControls() {
    const faults = [];
    for (const menu of explorer.querySelectorAll("select")) {
      const style = getComputedStyle(menu), arrow = 16;
      pen.font = `${style.fontSize} ${style.fontFamily}`;
      const room = menu.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight) - arrow;
      for (const option of menu.options) if (pen.measureText(option.text).width > room + SLACK) faults.push(`a menu cuts off ${quoted(option.text)}`);
    }
    for (const slider of explorer.querySelectorAll("input[type=range]"))
      if (slider.clientWidth < LEAST_PIXELS_PER_VALUE * slider.max)
        faults.push(`the slider ${slider.dataset.name} has ${+slider.max + 1} values in ${slider.clientWidth} pixels`);
    return faults;
  }

  // Every combination of the sliders' ends and middles with the options of each short menu. Each gives its name.
  function* settings(handles) {
    if (!handles.length) return yield "";
    const [handle, ...rest] = handles, texts = JSON.parse(handle.dataset.texts), last = texts.length - 1;
    const isShortMenu = handle.type !== "range" && last < 12;
    for (const index of isShortMenu ? texts.keys() : new Set([+handle.value, 0, last >> 1, last])) {
      handle.value = index;
      if (!rest.length || handle.closest(".rl-mixture")) handle.oninput();
      for (const _ of settings(rest)) yield handles.map((each) => `${each.dataset.name} = ${JSON.parse(each.dataset.texts)[each.value]}`).join(", ");
    }
  }

  // A dialogue is followed to its end by always giving the first answer, then always the second, and so on.
  function* answers() {
    const buttons = () => [...explorer.querySelectorAll(".rl-presets .rl-button:not(.rl-back):enabled")];
    for (let n = 0; n < 3; n++) {
      [...explorer.querySelectorAll(".rl-back")].at(-1).click();
      for (let turn = 0; ; turn++) {
        yield `${turn} times answer ${n + 1}`;
        if (!buttons().length || turn > 40) break;
        (buttons()[n] ?? buttons().at(-1)).click();
      }
    }
  }

  const handles = [...explorer.querySelectorAll(".rl-handle")], start = handles.map((handle) => handle.value);
  const found = new Map(faultsOfControls().map((fault) => [fault, "always"]));
  for (const setting of explorer.matches(".rl-dialogue") ? answers() : settings(handles)) {
    await new Promise((resolve) => setTimeout(resolve)); // plotly finishes its margins a moment later
    for (const fault of faultsOfFrame()) if (!found.has(fault)) found.set(fault, setting);
  }
  handles.forEach((handle, i) => (handle.value = start[i]));
  handles.at(-1)?.oninput();
  [...explorer.querySelectorAll(".rl-back")].at(-1)?.click();
  return [...found].map(([fault, setting]) => `${fault} (${setting})`);
}
