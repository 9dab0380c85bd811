"""Giving the main pair's segments their auxiliary translations, through the language that both pairs share."""

from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz.distance import Indel

from docmt.corpus.matching import TextIndex, match_key
from docmt.document import ParallelDocument


def add_auxiliary(main: list[ParallelDocument], others: list[ParallelDocument], shared: str, auxiliary: str) -> None:
    """Fill in what `main` lacks of `auxiliary` from those of `others` that have it beside `shared`."""
    index = TextIndex((document for document in others if auxiliary in document.sides), shared)
    if not index.documents:
        return
    by_id = defaultdict(list)
    for number, document in enumerate(index.documents):
        if document.id is not None:
            by_id[document.id].append(number)
    for document in main:
        keys = [*map(match_key, document.sides[shared])]
        overlap = index.shared_characters(keys)
        # Without a common id, a document is the same one if most of the text is.
        namesakes = [number for number in by_id.get(document.id or "", ()) if overlap[number]]
        most = sum(map(len, keys)) / 2
        candidates = namesakes or [number for number, characters in overlap.items() if characters > most]
        if not candidates:
            continue
        partner = max(candidates, key=overlap.__getitem__)
        translations = document.sides.setdefault(auxiliary, [""] * len(document))
        for ours, theirs in align(keys, index.keys[partner]):
            translations[ours] = translations[ours] or index.documents[partner].sides[auxiliary][theirs]


def align(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int]]:
    """The positions of equal segments, in order: their longest common subsequence."""
    for block in Indel.opcodes(ours, theirs):
        if block.tag == "equal":
            yield from zip(range(block.src_start, block.src_end), range(block.dest_start, block.dest_end), strict=True)
