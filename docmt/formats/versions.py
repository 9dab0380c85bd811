"""Formats that hold versions of the same documents: a source, its references and systems' outputs."""

from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

from docmt.document import Document
from docmt.formats.base import CorpusFile

ROLES = ("src", "ref", "hyp")


class Version(NamedTuple):
    role: str
    # Its translator or system.
    name: str
    language: str | None


class VersionedFile(CorpusFile):
    """A language stands for the source, or else its first reference, or else its first system."""

    def references(self) -> dict[str, CorpusFile]:
        return self._each("ref")

    def systems(self) -> dict[str, CorpusFile]:
        return self._each("hyp")

    def documents(self, language: str | None) -> list[Document]:
        return self._versions[self._version(language)]

    def _hold(self, versions: Mapping[Version, list[Document]]) -> None:
        self._versions = dict(sorted(versions.items(), key=lambda entry: ROLES.index(entry[0].role)))
        self.languages = list(dict.fromkeys(version.language for version in self._versions if version.language))

    def _version(self, language: str | None) -> Version:
        """One that states no language serves for any, and so does a file of one language that the user labels."""
        fitting = [version for version in self._versions if language in (None, version.language)]
        fitting += [version for version in self._versions if not version.language or len(self.languages) == 1]
        if not fitting:
            self.check_holds(language, "Give a file that has it.")
        return fitting[0]

    def _each(self, role: str) -> dict[str, CorpusFile]:
        """A file with a single version goes by its own name."""
        named: dict[str, dict[Version, list[Document]]] = {}
        for version, documents in self._versions.items() if len(self._versions) > 1 else ():
            if version.role == role:
                named.setdefault(version.name, {})[version] = documents
        views: dict[str, CorpusFile] = {}
        for name, versions in named.items():
            views[name] = view = copy(self)
            view.name = f"{self.name} ({role} {name})"
            view._hold(versions)
        return views
