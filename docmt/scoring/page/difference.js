// Whole words are marked, so that joined scripts keep their shapes. The segmenter also finds words without spaces.
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const MOST_CELLS = 1_000_000;

/** Two texts as runs of [text, whether the other lacks it]. */
function differences(first, second) {
  const words = [first, second].map((text) => Array.from(segmenter.segment(text), (part) => part.segment));
  // Spaces would pair up at the cost of words, so they take no part.
  const solid = words.map((side) => side.filter((word) => word.trim()));
  return unshared(...solid).map((flags, side) => runs(words[side], flags));
}

/** For each word of each side, whether it is outside their longest common subsequence. */
function unshared(first, second) {
  if (first.length * second.length > MOST_CELLS) {
    // Whole documents are compared half by half, which keeps the time near linear.
    const [head, tail] = [(side) => side.slice(0, side.length >> 1), (side) => side.slice(side.length >> 1)].map(
      (half) => unshared(half(first), half(second)),
    );
    return head.map((flags, side) => flags.concat(tail[side]));
  }
  // common[i][j] is the length of the subsequence from first[i] and second[j] on.
  const common = Array.from({ length: first.length + 1 }, () => new Uint16Array(second.length + 1));
  for (let i = first.length - 1; i >= 0; i--) {
    for (let j = second.length - 1; j >= 0; j--) {
      common[i][j] = first[i] === second[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const flags = [first.map(() => true), second.map(() => true)];
  for (let i = 0, j = 0; i < first.length && j < second.length; ) {
    if (first[i] === second[j]) flags[0][i++] = flags[1][j++] = false;
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return flags;
}

/** A space is marked where the words on both sides of it are. */
function runs(words, flags) {
  const found = [];
  let passed = 0;
  for (const word of words) {
    const marked = Boolean(word.trim() ? flags[passed++] : flags[passed - 1] && flags[passed]);
    if (found.at(-1)?.[1] === marked) found.at(-1)[0] += word;
    else found.push([word, marked]);
  }
  return found;
}
