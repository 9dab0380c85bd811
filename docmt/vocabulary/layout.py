"""How the sentences of a window become the encoder's and the decoder's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

Tokens = list[int]


@dataclass(frozen=True)
class Layout:
    """The tokens around the text, for one direction of one model."""

    source_prefix: Tokens
    source_suffix: Tokens
    # The decoder's start token, then any language tag. These are forced and never scored.
    target_prefix: Tokens
    separator: int | None
    end: int

    @property
    def overhead(self) -> int:
        """The most tokens that either side adds to its sentences and their separators."""
        return max(len(self.source_prefix) + len(self.source_suffix), len(self.target_prefix) + 1) - 1

    def source(self, sentences: Sequence[Tokens]) -> Tokens:
        return [*self.source_prefix, *self._join(sentences), *self.source_suffix]

    def target(self, sentences: Sequence[Tokens]) -> Tokens:
        return [*self.target_prefix, *self._join(sentences), self.end]

    def forced_prefix(self, earlier: Sequence[Tokens]) -> Tokens:
        """What the decoder reads before it writes the sentence that follows `earlier`."""
        return [*self.target_prefix, *self._join([*earlier, []])]

    def split(self, tokens: Tokens) -> list[Tokens]:
        sentences: list[Tokens] = [[]]
        for token in tokens:
            if token == self.separator:
                sentences.append([])
            else:
                sentences[-1].append(token)
        return sentences

    def _join(self, sentences: Sequence[Tokens]) -> Tokens:
        # Joined as ids, since tokenizers disagree on the spaces around a special token in text.
        joined = list(sentences[0])
        for sentence in sentences[1:]:
            assert self.separator is not None, "several sentences need a vocabulary with a separator"
            joined += [self.separator, *sentence]
        return joined
