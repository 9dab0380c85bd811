"""What every format offers to `prepare`, `translate` and `score`."""

from abc import ABC, abstractmethod

from docmt.document import Document
from docmt.errors import UserError
from docmt.languages import describe


class NotACorpusError(UserError):
    """A file that has a corpus format's ending but holds something else, such as a table of scores."""


class CorpusFile(ABC):
    # Whether a blank segment says that there is no translation, and not that the translation is empty.
    blank_is_missing = False

    def __init__(self, name: str) -> None:
        self.name = name
        # The languages that the markup states. Plain text states none.
        self.languages: list[str] = []
        # Whether the file says where its documents end. If not, it reads as a single run of segments.
        self.marked = True
        # Whether, in such a run, each segment names a document of its own, so that none is context for another.
        self.segments_stand_apart = False
        # The languages that a record has more than once, each with its names there, such as pt-BR and pt-PT.
        self.rivals: dict[str, list[str]] = {}

    def check_holds(self, language: str | None, remedy: str) -> None:
        """Refuse a file whose markup states other languages, or several where none is chosen."""
        if language not in self.languages and len(self.languages) > (language is None):
            held = ", ".join(map(describe, self.languages))
            lack = f", but no {describe(language)}" if language else ""
            raise UserError(f"{self.name} holds {held}{lack}. {remedy}")
        self.check_single(language)

    def check_single(self, language: str | None) -> None:
        """Refuse to pick one of two texts in the language."""
        if language in self.rivals:
            raise UserError(
                f"{self.name} has {describe(language)} more than once: {', '.join(self.rivals[language])}. "
                f'Give the language with its region, call the one to use "{language}", or remove the others.'
            )

    def file_order(self, language: str | None) -> list[int] | None:
        """Where documents take turns in the file: the numbers of the segments of `documents`, as they stand there."""
        return None

    def references(self) -> dict[str, "CorpusFile"]:
        """Each reference by its name, where the file holds named ones."""
        return {}

    def systems(self) -> dict[str, "CorpusFile"]:
        """Each system's output by its name, where the file holds named ones."""
        return {}

    @abstractmethod
    def documents(self, language: str | None) -> list[Document]:
        """The text, with each segment as it stands. `language` chooses among several in one file."""

    @abstractmethod
    def translated(self, translations: list[list[str]], source: str, target: str) -> str | bytes:
        """The file with a translation for each segment of `documents(source)`, and all else kept."""
