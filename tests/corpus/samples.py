"""Small corpora for the tests of `prepare`."""

import json
from itertools import pairwise

from docmt.corpus.dataset import Dataset
from docmt.corpus.filters import Filters, filter_text
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.splits import make_splits
from tests.parity import vocabulary_of

PAIR, TRIPLE = Languages("en", "de", []), Languages("en", "de", ["fr"])


def translated(english, name=None, languages=("de",)):
    return {"id": name, "en": english} | {code: [f"{code} {text}" for text in english] for code in languages}


def talk(name, sentences=6, languages=("de",)):
    english = [f"This is sentence {number} of the talk called {name}." for number in range(sentences)]
    return translated([*english, "Thank you."], name, languages)


DEV = [translated(["Only in dev."], "dev")]


def write_splits(folder, **splits):
    for name, documents in splits.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, documents)))
    return {name: SplitFiles([str(folder / f"{name}.jsonl")]) for name in splits}


def split(folder, languages=PAIR, seed=1, filters=None, **splits):
    """The splits, with the text filters applied."""
    result = make_splits(write_splits(folder, **splits), languages, filters or Filters(), seed, folder)
    filter_text(result.train, filters or Filters())
    return result


def kept_documents(train):
    """With the rows that stay."""
    documents = []
    for number, (start, stop) in enumerate(pairwise(train.corpus.bounds)):
        if rows := train.kept[start:stop].nonzero()[0].tolist():
            documents.append(train.corpus.document(number).select(rows))
    return documents


def stored_text(data, vocabulary=None):
    dataset, vocabulary = Dataset(data), vocabulary_of(vocabulary or data / "scratch")
    rows = range(dataset.train.bounds[-1])
    return {name: [vocabulary.decode(column[row]) for row in rows] for name, column in dataset.train.columns.items()}
