"""A task that needs the previous sentence: "it" is er, sie or es by the gender of the noun before it."""

import random

NOUNS = [
    ("the dog", "der Hund", "le chien", "er", "il"),
    ("the moon", "der Mond", "la lune", "er", "elle"),
    ("the cat", "die Katze", "le chat", "sie", "il"),
    ("the door", "die Tür", "la porte", "sie", "elle"),
    ("the book", "das Buch", "le livre", "es", "il"),
    ("the house", "das Haus", "la maison", "es", "elle"),
]
PLACES = [("is here", "ist hier", "est ici"), ("is there", "ist dort", "est là"), ("waits", "wartet", "attend")]
QUALITIES = [
    ("red", "rot", "rouge"),
    ("young", "jung", "jeune"),
    ("calm", "ruhig", "calme"),
    ("sad", "traurig", "triste"),
]
LANGUAGES = ("en", "de", "fr")


def toy_document(draw):
    """Rows of English, German and French. The odd rows hold the pronouns."""
    rows = []
    for _ in range(2):
        *nouns, german, french = draw.choice(NOUNS)
        rows.append([f"{noun} {place} ." for noun, place in zip(nouns, draw.choice(PLACES), strict=True)])
        subjects = "it is", f"{german} ist", f"{french} est"
        rows.append([f"{subject} {word} ." for subject, word in zip(subjects, draw.choice(QUALITIES), strict=True)])
    return rows


def write_toy_corpus(folder):
    draw = random.Random(0)
    distinct = list({str(document): document for document in (toy_document(draw) for _ in range(500))}.values())
    for split, documents in {"test": distinct[:30], "dev": distinct[30:50], "train": distinct[50:350]}.items():
        for column, language in enumerate(LANGUAGES):
            text = "\n".join("".join(f"{row[column]}\n" for row in document) for document in documents)
            (folder / f"{split}.{language}").write_text(text, encoding="utf-8")
    return folder
