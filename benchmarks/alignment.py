"""Measures the links of triplets on multi-parallel text whose two pairs have been cut differently.

    python -m benchmarks.alignment PATTERN [--long SENTENCES]

PATTERN holds the same documents in English, German and French, such as WMT's news test sets. Each pair's segments
are split, merged and deleted at random, and some are misspelt. The French is replaced by the numbers of the English
pieces that it stands for, so that every link can be checked. The documents lose their ids and their order.
"""

import argparse
import json
import random
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from docmt.cli.tables import print_table
from docmt.corpus.gathering import Languages, SplitFiles, gather
from docmt.corpus.triplets import add_auxiliaries

LANGUAGES = Languages("en", "de", ["fr"])


def recut(sentences, rate, draw):
    """The segments of one version, as text and as the words' numbers. Each change hits `rate` of the sentences."""
    segments, first = [], 0
    for sentence in sentences:
        words = list(enumerate(sentence.split(), start=first))
        first += len(words)
        change = int(draw.random() / rate)
        if change == 0 and len(words) > 1:
            cut = draw.randrange(1, len(words))
            segments += [words[:cut], words[cut:]]
        elif change == 1 and segments:
            segments[-1] += words
        elif change == 2:
            place = draw.randrange(len(words))
            words[place] = words[place][0], words[place][1].replace("e", "a", 1)
            segments.append(words)
        elif change != 3:
            segments.append(words)
    # Punctuation that stands alone is no difference in what a segment says.
    numbers = [" ".join(str(number) for number, word in words if any(map(str.isalnum, word))) for words in segments]
    return [" ".join(word for _, word in words) for words in segments], numbers


def measure(documents, rate, folder, seed=0):
    """Segments, those that the other version can cover, links, right links, and the seconds that linking took."""
    draw, records, possible = random.Random(seed), [], 0
    for number, sentences in enumerate(documents):
        versions = {language: recut(sentences, rate, draw) for language in ("de", "fr")}
        for language, (english, numbers) in versions.items():
            marks = [" ".join(f"{number}:{word}" for word in words.split()) or "-" for words in numbers]
            records.append({"en": english, language: marks})
        ours, theirs = ([words.split() for words in numbers if words] for _, numbers in versions.values())
        starts, ends = ({words[edge] for words in theirs} for edge in (0, -1))
        held = {word: place for place, word in enumerate(word for words in theirs for word in words)}
        possible += sum(
            words[0] in starts
            and words[-1] in ends
            and held.keys() >= set(words)
            and held[words[-1]] - held[words[0]] < len(words)
            for words in ours
        )
    draw.shuffle(records)
    (folder / "train.jsonl").write_text("\n".join(map(json.dumps, records)))
    corpus = gather("train", SplitFiles([str(folder / "train.jsonl")]), LANGUAGES, folder)
    started = time.perf_counter()
    add_auxiliaries(corpus, np.ones(len(corpus), bool))
    seconds = time.perf_counter() - started
    rows = np.flatnonzero(corpus.spread(corpus.is_main))
    pairs = zip(corpus.sides["de"].take(rows), corpus.sides["fr"].take(rows), strict=True)
    right = [german.replace("-", "").split() == french.replace("-", "").split() for german, french in pairs if french]
    return len(rows), possible, len(right), sum(right), seconds


def read_english(pattern, folder):
    corpus = gather("news", SplitFiles([pattern]), LANGUAGES, folder)
    return [corpus.document(number).sides["en"] for number in range(len(corpus.lengths))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern")
    parser.add_argument("--long", type=int, default=50_000, help="the sentences, repeated as needed, of one document")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        documents = read_english(arguments.pattern, Path(scratch))
        long = [list(islice(cycle(sentence for document in documents for sentence in document), arguments.long))]
        table = []
        for name, texts, rate in [("as given", documents, 0.05), ("as given", documents, 0.15), ("one", long, 0.05)]:
            segments, possible, links, right, seconds = measure(texts, rate, Path(scratch))
            figures = f"{rate:.0%}", f"{segments:,}", f"{links:,}", f"{right / links:.2%}", f"{right / possible:.1%}"
            table.append([name, *figures, f"{seconds:.1f}"])
    print_table(["Documents", "Each change", "Segments", "Links", "Precision", "Recall", "Seconds"], table)
