"""The tokens of one language, and what the vocabulary lacks of it."""

from collections import Counter
from collections.abc import Iterable
from filecmp import cmp
from pathlib import Path

import numpy as np

from docmt.corpus.dataset import ColumnName, write_column
from docmt.corpus.spool import Spool, in_blocks
from docmt.corpus.words import TOKEN_BYTES, WordEncoder
from docmt.vocabulary.vocabulary import Side, Vocabulary
from docmt.windows import Integers


class Tokenised:
    """The tokens of all the blocks' segments, in order, on disk."""

    def __init__(self, blocks: Iterable[list[str]], vocabulary: Vocabulary, side: Side, folder: Path) -> None:
        self._spool, self.unknown_tokens = Spool(folder), 0
        encoder = WordEncoder(vocabulary, side)
        suspects: Counter[str] = Counter()
        for texts in blocks:
            tokens, lengths = encoder.encode(texts)
            self._spool.append(tokens.tobytes(), lengths * TOKEN_BYTES)
            unknown = np.flatnonzero(tokens == vocabulary.unknown)
            self.unknown_tokens += len(unknown)
            rows = np.unique(np.searchsorted(np.cumsum(lengths), unknown, side="right"))
            suspects.update("".join(texts[row] for row in rows))
        self.lengths = self._spool.lengths() // TOKEN_BYTES
        characters = [character for character, _ in suspects.most_common()]
        alone = zip(characters, vocabulary.encode(characters, side), strict=True)
        # How often the text has each character that the vocabulary lacks, the most frequent first.
        self.lacking = {character: suspects[character] for character, tokens in alone if vocabulary.unknown in tokens}

    def write(self, folder: Path, name: ColumnName, rows: Integers) -> None:
        write_column(folder, name, self.lengths[rows], map(self._spool.take, in_blocks(rows)))


def sides_differ(vocabulary: Vocabulary) -> bool:
    """Whether a text has other tokens as a source than as a target, as with Marian's two SentencePiece models."""
    source, target = (vocabulary.location.folder / f"{side}.spm" for side in ("source", "target"))
    return source.exists() and not cmp(source, target, shallow=False)
