"""d-BLEU, s-BLEU and chrF, each signed with its settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import regex
from sacrebleu.metrics import BLEU, CHRF

from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.progress import log
from docmt.scoring.inputs import Comparison, Texts

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_HAN = regex.compile(r"\p{Han}")
_OTHER_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_SAMPLE_CHARACTERS = 100_000
_NO_BOUNDARIES = (
    "the reference marks no documents, and one false document would inflate the score. "
    "Give the boundaries with --docs FILE."
)


@dataclass(frozen=True)
class Metric:
    title: str
    unit: Literal["document", "segment"]
    # Takes BLEU's tokeniser and the references.
    build: Callable[[str, list[list[str]]], BLEU | CHRF]


@dataclass(frozen=True)
class Score:
    score: float
    signature: str


def _bleu(tokenizer: str, references: list[list[str]]) -> BLEU:
    if tokenizer not in BLEU.TOKENIZERS:
        raise UserError(f'There is no tokeniser "{tokenizer}". Choose one of: {", ".join(BLEU.TOKENIZERS)}.')
    try:
        return BLEU(tokenize=tokenizer, references=references, force=tokenizer == "none")
    except (ImportError, OSError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f'The tokeniser "{tokenizer}" does not load ({cause}). Choose another.') from error


METRICS = {
    "d-bleu": Metric("d-BLEU", "document", _bleu),
    "s-bleu": Metric("s-BLEU", "segment", _bleu),
    "chrf": Metric("chrF", "segment", lambda _, references: CHRF(references=references)),
}


def score_systems(
    comparison: Comparison, metrics: Sequence[str] = (), tokenizer: str | None = None
) -> list[dict[str, Score]]:
    """Each system's scores: the given metrics, or all that the reference allows."""
    tokenizer = tokenizer or choose_tokenizer(comparison.reference)
    results: list[dict[str, Score]] = [{} for _ in comparison.systems]
    for name in dict.fromkeys(map(str.lower, metrics or METRICS)):
        if name not in METRICS:
            raise UserError(f'There is no metric "{name}". Choose from: {", ".join(METRICS)}.')
        metric = METRICS[name]
        if metric.unit == "document" and not comparison.marked:
            if metrics:
                raise UserError(f"Cannot compute {metric.title}: {_NO_BOUNDARIES}")
            log.warning("%s is left out: %s", metric.title, _NO_BOUNDARIES)
            continue
        scorer = metric.build(tokenizer, [_units(comparison.reference, metric)])
        for result, system in zip(results, comparison.systems, strict=True):
            score = scorer.corpus_score(_units(system, metric), None).score
            result[name] = Score(score, f"unit:{metric.unit}|{scorer.get_signature().format()}")
    return results


def choose_tokenizer(reference: Texts) -> str:
    """By the reference's script, so that text without spaces never gets 13a, whatever it is called."""
    text = "".join(chain.from_iterable(reference))
    sample = text[:: len(text) // _SAMPLE_CHARACTERS + 1]
    kana, han, other = (len(script.findall(sample)) for script in (_KANA, _HAN, _OTHER_UNSPACED))
    if (kana + han + other) * 4 <= sum(map(str.isalpha, sample)):
        return "13a"
    return "zh" if han > 10 * (kana + other) else "char"


def _units(texts: Texts, metric: Metric) -> list[str]:
    documents = [[clean_segment(segment) for segment in document] for document in texts]
    return [*map(" ".join, documents)] if metric.unit == "document" else [*chain.from_iterable(documents)]
