"""What BlonDe counts in a sentence. spaCy gives the tokens, tags and entities."""

from collections.abc import Collection, Sequence
from typing import Any

from docmt.progress import track

PIPELINE = "en_core_web_sm"
DISCOURSE = ("tense", "pronoun", "entity", "marker")

# For each of DISCOURSE and for "words": what a sentence has of it.
Features = dict[str, list[str]]

_TENSES = {"VBD", "VBN", "VBP", "VBZ", "VBG", "VB", "MD"}
# BlonDe gives no weight to "it" and "they", nor to entities other than people.
_PRONOUNS = {
    spelling: forms[0]
    for forms in (("he", "his", "him", "himself"), ("she", "her", "hers", "herself"))
    for form in forms
    for spelling in (form, form.capitalize())
}
_RELATIONS = {
    "comparison": "but, while, however, although, though, still, yet, whereas, on the other hand, in contrast, "
    "by contrast, by comparison, conversely",
    "cause": "if, because, so, since, thus, hence, as a result, therefore, thereby, accordingly, consequently, "
    "in consequence, for this reason",
    "conjunction": "also, in addition, moreover, additionally, besides, plus",
    "asynchronous": "when, after, then, before, until, later, once, afterward, next",
    "synchronous": "meantime, meanwhile, simultaneously",
}
_MARKERS = {tuple(marker.split()): name for name, markers in _RELATIONS.items() for marker in markers.split(", ")}
_LONGEST_MARKER = max(map(len, _MARKERS))
# About half of the words of English prose are stop words, and under a tenth of those of its neighbours.
_LEAST_STOP_WORD_SHARE = 0.2


def reads_as_english(segments: Sequence[str]) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    words = " ".join(segments).lower().split()
    return sum(word in STOP_WORDS for word in words) >= _LEAST_STOP_WORD_SHARE * len(words)


def load_pipeline() -> Any:
    import spacy

    return spacy.load(PIPELINE, exclude=["parser", "senter", "lemmatizer"])


def find_features(pipeline: Any, segments: Collection[str]) -> dict[str, Features]:
    found = {}
    with track("BlonDe", len(segments), "segments", summary=False) as advance:
        for segment, tagged in zip(segments, pipeline.pipe(segments), strict=True):
            found[segment] = _features(tagged)
            advance(1)
    return found


def _features(tagged: Any) -> Features:
    words = [token.text for token in tagged]
    lowered = tuple(word.lower() for word in words)
    phrases = (
        lowered[start : start + length]
        for length in range(1, _LONGEST_MARKER + 1)
        for start in range(len(words) - length + 1)
    )
    people = (entity.text for entity in tagged.ents if entity.label_ == "PERSON")
    return {
        "tense": [token.tag_ for token in tagged if token.tag_ in _TENSES],
        "pronoun": [_PRONOUNS[word] for word in words if word in _PRONOUNS],
        "entity": [name.removesuffix("'s").removesuffix("’s").strip() for name in people],
        "marker": [_MARKERS[phrase] for phrase in phrases if phrase in _MARKERS],
        "words": words,
    }
