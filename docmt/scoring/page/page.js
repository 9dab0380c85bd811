// Users' text enters the page only as text nodes. One page of rows exists at a time, however long the texts are.
const PAGE_ROWS = 100;
// A row that holds a whole document counts for more.
const ROW_CHARACTERS = 500;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

const byId = (id) => document.getElementById(id);
const index = JSON.parse(byId("index").textContent);
const isPaired = index.systems.length > 1;
const parsedTexts = new Map();
// The columns, the documents in their order, and all of their rows. `start` and `stop` are the rows on show.
let view;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Texts are numbered with the systems first, and then the source and references. */
function text(number) {
  if (!parsedTexts.has(number)) {
    const documents = JSON.parse(byId(`text-${number}`).textContent);
    const sample = documents.flat().slice(0, 200).join("");
    const share = (sample.match(RIGHT_TO_LEFT)?.length ?? 0) / sample.match(/\p{L}/gu)?.length;
    parsedTexts.set(number, { documents, isRightToLeft: share > 0.3 });
  }
  return parsedTexts.get(number);
}

function chosenColumns() {
  const given = index.given.map((name, row) => ({ name, ...text(index.systems.length + row) }));
  const systems = (isPaired ? ["baseline", "system"] : ["system"]).map((id) => byId(id).selectedIndex);
  return [...given, ...systems.map((row) => ({ name: index.systems[row], ...text(row) }))];
}

/** A lone system has no gains, so its documents are ranked by score. */
function rankedDocuments() {
  const { scores, lowerIsBetter } = index.measures[byId("metric").selectedIndex];
  const documents = index.titles.map((title, number) => {
    const [before, after] = ["baseline", "system"].map((id) => scores[byId(id).selectedIndex][number]);
    const change = before === null || after === null ? 0 : after - before;
    const gain = lowerIsBetter ? -change : change;
    return { title, number, before, after, value: isPaired ? gain : (after ?? 0) };
  });
  const direction = { best: -1, worst: 1, file: 0 }[byId("order").value] * (!isPaired && lowerIsBetter ? -1 : 1);
  return documents.sort((first, second) => direction * (first.value - second.value));
}

/** A row for each segment, or one for the whole document where the columns' segments do not line up. */
function rowsOf(entry, position, columns) {
  const sides = columns.map((column) => column.documents[entry.number]);
  const linedUp = sides.every((side) => side.length === sides[0].length);
  const rows = linedUp ? sides[0].map((_, row) => sides.map((side) => side[row])) : [sides.map((side) => side.join(" "))];
  const wanted = (cells) => !byId("changed").checked || cells.at(-1) !== cells.at(-2);
  return rows.filter(wanted).map((cells) => ({ position, cells }));
}

function rebuild() {
  const columns = chosenColumns();
  const documents = rankedDocuments();
  view = { columns, documents, rows: documents.flatMap((entry, position) => rowsOf(entry, position, columns)) };
  drawPlot();
  showFrom(0);
}

function drawPlot() {
  const values = view.documents.map((entry) => entry.value);
  const top = values.reduce((most, value) => Math.max(most, value), 0);
  const bottom = values.reduce((least, value) => Math.min(least, value), 0);
  const gap = values.length > 300 ? 0 : 0.1;
  const bar = (value, x) => `M${x + gap} 0V${-value}h${1 - 2 * gap}V0z`;
  const bars = (sign) => values.map((value, x) => (Math.sign(value) === sign ? bar(value, x) : "")).join("");
  byId("plot").setAttribute("viewBox", top > bottom ? `0 ${-top} ${values.length} ${top - bottom}` : `0 -1 ${values.length} 2`);
  byId("plot").querySelector(".gain").setAttribute("d", bars(1));
  byId("plot").querySelector(".loss").setAttribute("d", bars(-1));
  byId("zero").setAttribute("d", `M0 0H${values.length}`);
  [top, bottom].forEach((value, row) => (byId("scale").children[row].textContent = figure(value, isPaired)));
  const count = (sign) => values.filter((value) => Math.sign(value) === sign).length.toLocaleString("en");
  const tally = `: ${count(1)} better, ${count(-1)} worse, ${count(0)} level`;
  const subject = `${byId("metric").value} for each ${index.unit}`;
  byId("summary").textContent = `${isPaired ? `Gain in ${subject}${tally}` : subject}. Click a bar to read it.`;
}

function figure(value, signed = false) {
  return value === null ? "–" : (signed && value > 0 ? "+" : "") + value.toFixed(2);
}

function describe({ before, after, value }) {
  return isPaired ? `${figure(before)} → ${figure(after)}, gain ${figure(value, true)}` : figure(after);
}

/** Where a page ends that starts at `edge` and runs forward (1) or backward (-1). */
function pageEdge(edge, step) {
  for (let weight = 0, row; weight < PAGE_ROWS && (row = view.rows[step > 0 ? edge : edge - 1]); edge += step) {
    weight += Math.max(1, row.cells.at(-1).length / ROW_CHARACTERS);
  }
  return edge;
}

function showFrom(start) {
  const stop = pageEdge(start, 1);
  const rows = view.rows.slice(start, stop);
  Object.assign(view, { start, stop });
  const headings = view.columns.map(({ name }) => element("th", {}, element("bdi", {}, name)));
  const body = rows.flatMap((row, at) => [...(row.position === rows[at - 1]?.position ? [] : [titleRow(row)]), textRow(row)]);
  byId("documents").replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...body));
  byId("previous").disabled = start === 0;
  byId("next").disabled = stop === view.rows.length;
  const [first, last, all] = [start + 1, stop, view.rows.length].map((number) => number.toLocaleString("en"));
  byId("place").textContent = rows.length ? `Rows ${first} to ${last} of ${all}` : "No lines differ.";
  byId("shown").setAttribute("d", rows.length ? `M${rows[0].position} -1000V1000H${rows.at(-1).position + 1}V-1000z` : "");
  if (byId("documents").getBoundingClientRect().top < 0) byId("plot").scrollIntoView();
}

function titleRow({ position }) {
  const entry = view.documents[position];
  const className = isPaired && entry.value ? (entry.value > 0 ? "gain" : "loss") : "";
  const content = [element("bdi", {}, entry.title), element("span", { className }, describe(entry))];
  return element("tr", { className: "title" }, element("th", { colSpan: view.columns.length }, ...content));
}

function textRow({ cells }) {
  const contents = cells.map((cell) => [cell]);
  if (isPaired) {
    const marked = differences(...cells.slice(-2)).map((found, side) =>
      found.map(([run, differs]) => (differs ? element(side ? "ins" : "del", {}, run) : run)),
    );
    contents.splice(-2, 2, ...marked);
  }
  const textCell = (content, column) => {
    // The first letter alone would misjudge an Arabic sentence that opens with a Latin name.
    const dir = view.columns[column].isRightToLeft && cells[column].match(RIGHT_TO_LEFT) ? "rtl" : "auto";
    return element("td", { dir, lang: index.hasSource && column === 0 ? "" : (index.language ?? "") }, ...content);
  };
  return element("tr", {}, ...contents.map(textCell));
}

function pointedAt(event) {
  const { left, width } = byId("plot").getBoundingClientRect();
  const position = Math.floor(((event.clientX - left) / width) * view.documents.length);
  return Math.min(Math.max(position, 0), view.documents.length - 1);
}

const titles = index.measures.map((measure) => measure.title);
for (const [id, names] of Object.entries({ baseline: index.systems, system: index.systems, metric: titles })) {
  byId(id).append(...names.map((name) => new Option(name)));
}
byId("baseline").selectedIndex = index.opening[0];
byId("system").selectedIndex = index.opening.at(-1);
// BLEU is zero for most single segments.
if (index.unit === "segment" && titles.includes("chrF")) byId("metric").value = "chrF";
for (const control of document.querySelectorAll(".paired")) control.hidden = !isPaired;
byId("controls").onchange = rebuild;
byId("previous").onclick = () => showFrom(pageEdge(view.start, -1));
byId("next").onclick = () => showFrom(view.stop);
byId("plot").onmousemove = (event) => {
  const entry = view.documents[pointedAt(event)];
  byId("pointed").replaceChildren(element("bdi", {}, entry.title), `: ${describe(entry)}`);
};
byId("plot").onclick = (event) => {
  const position = pointedAt(event);
  const row = view.rows.findIndex((row) => row.position >= position);
  if (row >= 0) showFrom(row);
};
rebuild();
