"""`report.json`: what `prepare` kept and dropped."""

from pydantic import BaseModel

from docmt.document import ParallelDocument
from docmt.stored import Record

REPORT_FILE = "report.json"
_MOST_IDS = 10_000


class SplitReport(BaseModel):
    documents: int
    sentences: int
    ids: list[str]
    # For each auxiliary language, the segments that have it.
    aux: dict[str, int]
    # For each language. The test split is not tokenised.
    tokens: dict[str, int] = {}


class Report(Record):
    splits: dict[str, SplitReport]
    # Training segments, by the reason that they were dropped for.
    dropped: dict[str, int]


def report_split(documents: list[ParallelDocument], auxiliaries: list[str]) -> SplitReport:
    return SplitReport(
        documents=len(documents),
        sentences=sum(map(len, documents)),
        ids=[document.id or "" for document in documents[:_MOST_IDS]],
        aux={
            language: sum(bool(segment) for document in documents for segment in document.sides.get(language, ()))
            for language in auxiliaries
        },
    )
