"""Comparisons made in memory, from documents given as lists of segments."""

from docmt.scoring.comparison import Comparison, Text
from docmt.scoring.measures import measure
from docmt.scoring.scoreboard import compare


def comparison_of(systems, references, **fields):
    def named(kind, texts):
        return [Text(f"{kind} {number}", documents) for number, documents in enumerate(texts, start=1)]

    titles = [f"talk {number}" for number in range(1, len(references[0]) + 1)]
    return Comparison(titles, named("reference", references), named("system", systems), **fields)


def board_of(comparison, metrics=(), tokenizer=None, test="bootstrap"):
    systems = {system.name: [row] for row, system in enumerate(comparison.systems)}
    return compare(measure(comparison, metrics, tokenizer), systems, test)


def scores_of(output, *references, metrics=(), tokenizer=None, language=None):
    """One system's Score for each measure."""
    return board_of(comparison_of([output], references, language=language), metrics, tokenizer).scores["system 1"]
