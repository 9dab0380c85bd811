"""The attention map: one HTML file that shows what each word read in its document's memory."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from docmt.models.memory.text import Text
from docmt.pages import render_page
from docmt.translation.attention.words import Words, split_words
from docmt.translation.contexts import Sentence
from docmt.vocabulary.card import MemoryDesign
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import offsets_of

# For each word, the page holds the weights of all sentences in reach, and those of the words of so many.
_TOP_SENTENCES = 3


class AttentionMap:
    """Gathers documents as they are translated."""

    def __init__(self, vocabulary: Vocabulary, design: MemoryDesign) -> None:
        self.vocabulary, self.design = vocabulary, design
        self._documents: list[list[dict[str, Any]]] = []

    def add(
        self, sentences: Sequence[Sentence], text: Text, outputs: list[Tokens], read: Iterable[tuple[range, np.ndarray]]
    ) -> None:
        """For each sentence, `read` has the sentences in its reach, and the weights [its tokens, theirs]."""
        in_decoder = self.design.side == "decoder"
        held = [split_words(self.vocabulary, tokens) for tokens in (text.drafts if in_decoder else text.sources)]
        entries: list[dict[str, Any]] = []
        for sentence, output, own, (reach, weights) in zip(sentences, outputs, held, read, strict=True):
            asking = split_words(self.vocabulary, output) if in_decoder else own
            entry = {
                "asking": asking.texts,
                "held": own.texts,
                "beside": sentence.text if in_decoder else self.vocabulary.decode(sentence.output),
                "fellBack": sentence.fell_back,
                "before": len(entries) - reach.start,
            }
            entries.append(entry | _by_word(weights, asking, held[reach.start : reach.stop]))
        self._documents += [entries[start:stop] for start, stop in pairwise(text.bounds) if start < stop]

    def page(self) -> str:
        return render_page(__name__, design=self.design, documents=self._documents)


def _by_word(weights: np.ndarray, asking: Words, held: list[Words]) -> dict[str, Any]:
    """A word asks with the mean of its tokens, and is read with their sum.

    For each asking word, `sentences` has each sentence's share in thousandths, and `top` the places of the
    best sentences, with each word's share of its sentence in hundredths.
    """
    weights = np.add.reduceat(weights, offsets_of(asking.lengths)[:-1]) / np.array(asking.lengths)[:, None]
    by_word = np.add.reduceat(weights, offsets_of([n for words in held for n in words.lengths])[:-1], axis=1)
    offsets = offsets_of([len(words.lengths) for words in held])
    by_sentence = np.add.reduceat(by_word, offsets[:-1], axis=1)
    top = [
        [
            [place, _whole(100 * words[offsets[place] : offsets[place + 1]] / shares[place])]
            for place in islice(np.argsort(-shares, kind="stable").tolist(), _TOP_SENTENCES)
            if shares[place] > 0
        ]
        for words, shares in zip(by_word, by_sentence, strict=True)
    ]
    return {"sentences": _whole(1000 * by_sentence), "top": top}


def _whole(values: np.ndarray) -> list:
    return values.round().astype(int).tolist()
