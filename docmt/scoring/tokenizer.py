"""Choosing and running the tokeniser that BLEU counts words with. The tokenisers are sacreBLEU's."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import regex
from sacrebleu.metrics import BLEU

from docmt.errors import UserError
from docmt.languages import UNSPACED_SCRIPTS

_HAN, _UNSPACED = regex.compile(r"\p{Han}"), regex.compile(rf"[{UNSPACED_SCRIPTS}\p{{Tibetan}}]")
_CHINESE = regex.compile("([\u4e00-\u9fa5，。、：；！？（）《》]+)")
# Most words are like this, and 13a only takes their last mark off.
_PLAIN_WORD = regex.compile(r"([\p{L}'’-]+)([.,]?)")
_SAMPLE_CHARACTERS = 20_000
# For the languages that are written without spaces. sacreBLEU's own choice for Japanese needs MeCab.
_BY_LANGUAGE = dict.fromkeys(("zh", "yue"), "zh") | dict.fromkeys(("ja", "th", "lo", "km", "my", "bo"), "char")


class Tokenizer:
    def __init__(self, name: str | None, language: str | None, reference: Sequence[str]) -> None:
        """Without a name it follows the language, or else the reference's script."""
        usual = _BY_LANGUAGE.get((language or "").partition("-")[0]) or _by_script(reference)
        self.name, self.unspaced = name or usual, usual != "13a"
        if self.name not in BLEU.TOKENIZERS:
            raise UserError(f'There is no tokeniser "{name}". Choose one of: {", ".join(BLEU.TOKENIZERS)}.')
        try:
            self._tokenize = BLEU(tokenize=self.name).tokenizer
        except (ImportError, OSError, RuntimeError) as error:
            cause = " ".join(str(error).split())
            raise UserError(f'The tokeniser "{self.name}" does not load ({cause}). Choose another.') from error
        self.signature: str = self._tokenize.signature()
        self._split_once = cache(self._split_by_13a)

    def words(self, text: str) -> list[str]:
        if self.name == "13a":  # Its rules never look across a space, so each distinct word is split once.
            return [*chain.from_iterable(map(self._split_once, text.split(" ")))]
        if self.name == "zh":  # It is slow, and only needed between the usual characters, each of which is a word.
            words, parts = list[str](), _CHINESE.split(text.strip())
            for row, part in enumerate(parts):
                words += part if row % 2 else self._split_between(part, row > 0, row < len(parts) - 1)
            return words
        return self._tokenize(text.rstrip()).split()

    def _split_between(self, text: str, follows: bool, precedes: bool) -> list[str]:
        """Text that has a Chinese character before or after it, which decides how a mark at that edge is split."""
        words = self._tokenize(f"{'一' * follows}{text}{'一' * precedes}").split() if text else []
        return words[follows : len(words) - precedes]

    def _split_by_13a(self, word: str) -> list[str]:
        plain = _PLAIN_WORD.fullmatch(word)
        return [*filter(None, plain.groups())] if plain else self._tokenize(word).split()


def _by_script(segments: Sequence[str]) -> str:
    text = "".join(segments)
    sample = text[:: len(text) // _SAMPLE_CHARACTERS + 1]
    han, unspaced = (len(script.findall(sample)) for script in (_HAN, _UNSPACED))
    if unspaced * 4 <= sum(map(str.isalpha, sample)):
        return "13a"
    return "zh" if han > 10 * (unspaced - han) else "char"
