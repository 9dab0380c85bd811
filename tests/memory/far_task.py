"""A task whose answer lies several sentences away: "it" takes the gender of the document's only noun."""

import json
import random
from itertools import product

from tests.toy_task import NOUNS, PLACES, QUALITIES

SENTENCES, LEAST_DISTANCE = 7, 3
PEOPLE = [("I am", "ich bin"), ("you are", "du bist"), ("we are", "wir sind")]
FILLERS = [(f"{en} {word} .", f"{de} {wort} .") for (en, de), (word, wort, _) in product(PEOPLE, QUALITIES)]


def far_document(draw, clue_first, nouns=NOUNS):
    """A JSONL document. Its `asked` is the place of the sentence with the pronoun."""
    rows = draw.choices(FILLERS, k=SENTENCES)
    earlier = draw.randrange(SENTENCES - LEAST_DISTANCE)
    later = draw.randrange(earlier + LEAST_DISTANCE, SENTENCES)
    clue, asked = (earlier, later) if clue_first else (later, earlier)
    noun, german_noun, _, pronoun, _ = draw.choice(nouns)
    (place, german_place, _), (word, german_word, _) = draw.choice(PLACES), draw.choice(QUALITIES)
    rows[clue] = f"{noun} {place} .", f"{german_noun} {german_place} ."
    rows[asked] = f"it is {word} .", f"{pronoun} ist {german_word} ."
    english, german = map(list, zip(*rows, strict=True))
    return {"en": english, "de": german, "asked": asked}


def write_far_corpus(folder):
    """In half of the documents the noun comes first."""
    draw = random.Random(0)
    for split, count in {"train": 600, "dev": 20}.items():
        documents = (far_document(draw, clue_first=number % 2) for number in range(count))
        lines = (json.dumps({language: document[language] for language in ("en", "de")}) for document in documents)
        (folder / f"{split}.jsonl").write_text("\n".join(lines))
    return folder
