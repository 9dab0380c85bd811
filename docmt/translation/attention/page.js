// A document is a list of sentences, as AttentionMap.add describes them. Text reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const stored = document.querySelectorAll("script.document");
const list = byId("sentences");
let sentences = [];
let picked = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function heat(target, value, most) {
  target.classList.add("heated");
  target.style.setProperty("--level", most ? value / most : 0);
  return target;
}

const percent = (thousandths) => `${(thousandths / 10).toFixed(1)}%`;

// `dress` gets each word's element and place.
function paragraph(words, dress) {
  const parts = words.flatMap((text, place) => {
    const word = element("span", { className: "word" }, text.trim());
    dress(word, place);
    return text.startsWith(" ") ? [" ", word] : [word];
  });
  return element("p", { dir: "auto" }, ...parts);
}

function showDocument() {
  sentences = JSON.parse(stored[byId("choice").selectedIndex].textContent);
  list.replaceChildren();
  sentences.forEach((sentence, row) => {
    const words = paragraph(sentence.asking, (word, place) => (word.onclick = () => pick(row, place)));
    const beside = element("p", { className: "beside", dir: "auto" }, sentence.beside);
    list.append(element("li", {}, words, element("span", { className: "share" }), beside));
  });
  pick(0, 0);
}

function pick(row, place) {
  picked = { row, place };
  const sentence = sentences[row];
  const first = row - sentence.before;
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const word = list.children[row].querySelectorAll(".word")[place];
  word.ariaCurrent = "true";
  word.scrollIntoView({ block: "nearest" });
  byId("picked").textContent = `“${word.textContent}” in sentence ${row + 1}`;
  byId("remark").textContent = remark(sentence, place);
  showShares(sentence.sentences[place], first);
  byId("top").replaceChildren(...sentence.top[place].map(([at, words]) => topSentence(first + at, sentence.sentences[place][at], words)));
  showMatrix(sentence, first);
}

function remark(sentence, place) {
  if (sentence.fellBack) return "With this memory the translation was doubtful, so the one shown was made without it.";
  if (!sentence.top[place].length) return "This sentence has no other to read.";
  return document.body.dataset.attention === "sentence"
    ? "It read these sentences most. This model reads a sentence as a whole."
    : "It read these sentences most, and in them the shaded words.";
}

function showShares(shares, first) {
  for (const cell of list.querySelectorAll(".share.heated")) {
    cell.classList.remove("heated");
    cell.textContent = "";
  }
  const most = Math.max(...shares);
  shares.forEach((share, at) => {
    if (share) heat(list.children[first + at].querySelector(".share"), share, most).textContent = percent(share);
  });
}

function topSentence(row, share, weights) {
  const most = Math.max(...weights);
  const words = paragraph(sentences[row].held, (word, place) => {
    if (document.body.dataset.attention !== "sentence") heat(word, weights[place], most).title = `${weights[place]}% of this sentence`;
  });
  const reveal = () => list.children[row].scrollIntoView({ block: "center" });
  return element("section", {}, element("h3", { onclick: reveal }, `Sentence ${row + 1}: ${percent(share)}`), words);
}

function showMatrix(sentence, first) {
  const { row } = picked;
  const most = Math.max(...sentence.sentences.map((shares) => Math.max(...shares)));
  const rows = sentence.sentences.flatMap((shares, place) => {
    const cells = shares.map((share, at) => {
      const cell = element("span", { title: `Sentence ${first + at + 1}: ${percent(share)}` });
      return at === sentence.before ? Object.assign(cell, { className: "own" }) : heat(cell, share, most);
    });
    const onclick = () => pick(row, place);
    const ariaCurrent = place === picked.place ? "true" : null;
    return [element("span", { onclick }, sentence.asking[place]), element("div", { onclick, ariaCurrent }, ...cells)];
  });
  const ends = [first + 1, first + sentence.sentences[0].length].map((number) => element("small", {}, String(number)));
  byId("matrix").replaceChildren(...rows, element("div", { className: "axis" }, ...ends));
  byId("figure").hidden = !most;
}

function move(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || event.target === byId("choice")) return;
  event.preventDefault();
  const within = (value, items) => Math.min(Math.max(value, 0), items.length - 1);
  const row = within(picked.row + step[0], sentences);
  pick(row, within(picked.place + step[1], sentences[row].asking));
}

if (stored.length) {
  byId("choice").onchange = showDocument;
  addEventListener("keydown", move);
  showDocument();
}
