"""What is scored: references and systems' outputs, cut into the same documents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Text:
    """A source, a reference or a system's output."""

    name: str
    documents: list[list[str]]

    @property
    def segments(self) -> list[str]:
        return [segment for document in self.documents for segment in document]


@dataclass(frozen=True)
class Comparison:
    # A title for each document.
    titles: list[str]
    references: list[Text]
    systems: list[Text]
    source: Text | None = None
    language: str | None = None
    # Whether the reference has document boundaries. If not, each segment stands as a document.
    marked: bool = True

    @property
    def unit(self) -> str:
        return "document" if self.marked else "segment"

    @property
    def misalignment(self) -> str | None:
        """The first place where a text's segments are not those of the first reference."""
        reference = self.references[0]
        for text in (*self.references, *self.systems):
            for title, ours, theirs in zip(self.titles, reference.documents, text.documents, strict=True):
                if len(ours) != len(theirs):
                    return f'"{title}" has {len(theirs):,} segments in {text.name} but {len(ours):,} in the reference'
        return None
