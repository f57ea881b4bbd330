// The numbers behind a figure: one table, with headings, for each trace that is data and not decoration.

const cellText = (value) => (typeof value === "number" ? String(+value.toPrecision(6)).replace("-", "−") : String(value ?? ""));
const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

function addRow(table, headings, cells, scope) {
  const row = make("tr", table);
  for (const heading of headings) writeText(make("th", row, { scope }), cellText(heading));
  for (const cell of cells) writeText(make("td", row), cellText(cell));
}

// What a trace's x or y is called, or null if it is only a place in a drawing.
function axisHeading(plot, trace, letter) {
  const name = trace[`${letter}axis`]?.replace(letter, `${letter}axis`), axis = plot.layout[name];
  if (axis?.title?.text) return axis.title.text;
  if (axis?.visible === false) return null;
  const isCategory = plot._fullLayout[name]?.type === "category";
  return isCategory ? "Name" : letter;
}

// The text on a tick, if the axis has one of its own at this value.
function tickText(plot, trace, letter, value) {
  const axis = plot.layout[trace[`${letter}axis`]?.replace(letter, `${letter}axis`)];
  return axis?.ticktext?.[axis.tickvals?.indexOf(value)] ?? value;
}

function gridRows(plot, trace) {
  const along = (letter, i) => tickText(plot, trace, letter, trace[letter]?.[i] ?? i);
  const corner = `${axisHeading(plot, trace, "y") ?? "row"} ↓, ${axisHeading(plot, trace, "x") ?? "column"} →`;
  const rows = Array.from(trace.z, (row, i) => [along("y", i), ...row]);
  return { headings: [corner, ...Array.from(trace.z[0], (_, i) => along("x", i))], rows, rowHeadings: 1 };
}

function listRows(plot, trace) {
  const columns = [];
  for (const letter of ["x", "y"].filter((letter) => isList(trace[letter]))) {
    const heading = axisHeading(plot, trace, letter);
    if (heading) columns.push([heading, Array.from(trace[letter], (value) => tickText(plot, trace, letter, value))]);
  }
  const words = isList(trace.hovertext) ? { hovertext: "Description" } : { text: "Label" };
  for (const [field, heading] of Object.entries({ labels: "Name", values: "Value", z: "z", ...words }))
    if (isList(trace[field])) columns.push([heading, Array.from(trace[field])]);
  const rows = (columns[0]?.[1] ?? []).map((_, i) => columns.map(([, cells]) => cells[i]));
  return { headings: columns.map(([heading]) => heading), rows: rows.filter((row) => row.some((cell) => cell != null && cell !== "")), rowHeadings: 0 };
}

function fillTables(box, plot, panels) {
  box.replaceChildren();
  for (const trace of plot._fullData.filter((trace) => trace._input.hoverinfo !== "skip")) {
    const { headings, rows, rowHeadings } = (isList(trace.z?.[0]) ? gridRows : listRows)(plot, trace);
    if (!rows.length) continue;
    const table = make("table", box), panel = panels[(trace.xaxis?.slice(1) || 1) - 1];
    const caption = [panel?.title, trace._input.name].filter(Boolean).join(": ");
    if (caption) writeText(make("caption", table), caption);
    addRow(table, headings, [], "col");
    for (const row of rows) addRow(table, row.slice(0, rowHeadings), row.slice(rowHeadings), "row");
  }
  if (!box.children.length) make("p", box, { textContent: "This figure has no table of numbers." });
}
