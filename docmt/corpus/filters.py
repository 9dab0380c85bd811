"""The rules by which training text is dropped. Dev and test are never filtered."""

from dataclasses import dataclass

import numpy as np

from docmt.choices import DEFAULT_MAX_RATIO, DEFAULT_MAX_TOKENS
from docmt.corpus.matching import TELLING_SEGMENT
from docmt.corpus.repeats import stock_rows
from docmt.corpus.segments import Mask
from docmt.corpus.selection import Selection
from docmt.corpus.store import Corpus
from docmt.errors import UserError
from docmt.windows import Integers

EMPTY = "empty side"
# In bytes: SentencePiece's pieces have up to 16 characters.
_MOST_LETTERS_OF_TOKEN = 64


@dataclass(frozen=True)
class Filters:
    min_sentences: int = 1
    max_sentences: int | None = None
    max_words: int | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    max_ratio: float = DEFAULT_MAX_RATIO
    keep_duplicates: bool = False
    keep_boilerplate: bool = False
    drop_whole_documents: bool = False


def filter_text(train: Selection, filters: Filters) -> None:
    """The filters that need no vocabulary."""
    corpus = train.corpus
    if not filters.keep_boilerplate:
        train.drop("boilerplate", _boilerplate_rows(corpus, train.kept))
    sizes = corpus.spread(corpus.totals(train.kept))
    train.drop(f"document under {filters.min_sentences:,} sentences", sizes < filters.min_sentences)
    if filters.max_sentences:
        train.drop(f"document over {filters.max_sentences:,} sentences", sizes > filters.max_sentences)
    _drop_bad(train, filters, EMPTY, ~corpus.complete)
    if filters.max_words:
        _drop_bad(train, filters, f"over {filters.max_words:,} words", _words(corpus, train.kept) > filters.max_words)
    lopsided = _ratios(corpus, train.kept) > filters.max_ratio
    _drop_bad(train, filters, f"length ratio over {filters.max_ratio:g}", lopsided)
    # A whole file on one line would cost a tokenizer a hundred times its size in memory.
    letters = np.maximum(*(corpus.sides[language].facts["size"] for language in corpus.languages.pair))
    _drop_bad(train, filters, _over_tokens(filters), letters // _MOST_LETTERS_OF_TOKEN > filters.max_tokens)


def filter_tokens(train: Selection, filters: Filters, lengths: list[Integers]) -> None:
    """`lengths` has the kept rows' tokens, for the source and the target."""
    empty, too_long = np.zeros((2, len(train.kept)), bool)
    empty[train.kept], too_long[train.kept] = np.minimum(*lengths) == 0, np.maximum(*lengths) > filters.max_tokens
    _drop_bad(train, filters, EMPTY, empty)  # The tokenizer drops all of its characters.
    _drop_bad(train, filters, _over_tokens(filters), too_long)


def _over_tokens(filters: Filters) -> str:
    return f"over {filters.max_tokens:,} tokens"


def _drop_bad(train: Selection, filters: Filters, reason: str, rows: Mask) -> None:
    train.drop(reason, rows)
    if filters.drop_whole_documents:
        train.drop("in a document with a bad sentence", train.corpus.spread(train.corpus.totals(rows) > 0))
    if not train.kept.any():
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in (+train.dropped).items())
        raise UserError(f"The filters leave no training sentence ({reasons}). Loosen them.")


def _boilerplate_rows(corpus: Corpus, kept: Mask) -> Mask:
    """Runs at a document's start or end, of segments that many documents have."""
    repeated = stock_rows(corpus, corpus.pair_keys(), kept & corpus.spread(corpus.lengths > 1))
    own = kept & ~repeated
    own_totals = corpus.totals(own)
    own_so_far = np.cumsum(own) - corpus.spread(np.cumsum(own_totals) - own_totals)
    sizes = corpus.sides[corpus.languages.source].facts["size"]
    # Where most sentences recur, as in forms or toy tasks, those are the text itself.
    has_own_text = 2 * corpus.totals(own) >= corpus.totals(repeated)
    boilerplate = np.zeros(len(corpus), bool)
    for at_edge in (own_so_far == 0, own_so_far == corpus.spread(own_totals)):
        run = repeated & at_edge
        boilerplate |= run & corpus.spread(has_own_text & (corpus.totals(sizes * run) >= TELLING_SEGMENT))
    return boilerplate


def _words(corpus: Corpus, kept: Mask) -> Integers:
    """On each kept row's longer side."""
    words = np.zeros(len(corpus), np.int64)
    for language in corpus.languages.pair:
        texts = corpus.sides[language].stream(np.flatnonzero(kept))
        words[kept] = np.maximum(words[kept], np.fromiter((len(text.split()) for text in texts), np.int64))
    return words


def _ratios(corpus: Corpus, kept: Mask) -> np.ndarray:
    """The longer side over the shorter, allowing for one language being the longer throughout."""
    source, target = (
        corpus.sides[language].facts["size"][kept].astype(np.float32) for language in corpus.languages.pair
    )
    target *= np.median(source / target)
    ratios = np.ones(len(corpus), np.float32)
    # "No." may well become "Auf gar keinen Fall.", so a very short side counts as a little longer.
    ratios[kept] = np.maximum(source, target) / np.minimum(source, target).clip(TELLING_SEGMENT)
    return ratios
