"""NIST's mteval layout, which IWSLT writes as XML and WMT as SGML: sets of `<doc>` elements that hold `<seg>`s."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.versions import Version, VersionedFile
from docmt.languages import find_language

SETS = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
SYSTEM = "docmt"


class Entry(NamedTuple):
    document: Document
    # The tag of its set, and the attributes of that and of the document.
    set_tag: str
    attributes: Mapping[str, str]


class MtevalFile(VersionedFile):
    def _hold_entries(self, entries: Sequence[Entry]) -> None:
        stated = [_stated_version(entry) for entry in entries]
        ids = {
            (version.role, version.language, entry.document.id) for version, entry in zip(stated, entries, strict=True)
        }
        # Where no document comes twice, a name says only who translated that one.
        is_named = len(ids) < len(entries) or len({version.role for version in stated}) > 1
        # The numbers of each version's entries.
        self._numbers: dict[Version, list[int]] = defaultdict(list)
        for number, version in enumerate(stated):
            self._numbers[version if is_named else version._replace(name=stated[0].name)].append(number)
        self._hold({version: [entries[n].document for n in numbers] for version, numbers in self._numbers.items()})

    def _stray_segment(self, line: int) -> UserError:
        return UserError(f"{self.name}:{line}: this <seg> is outside any <doc>. Move it into one.")


def as_output(attributes: Mapping[str, str], source: str, target: str) -> dict[str, str]:
    """The attributes of a set, once it has become a `<tstset>`."""
    kept = {key: value for key, value in attributes.items() if key != "refid"}
    return kept | {"srclang": source, "trglang": target, "sysid": SYSTEM}


def _stated_version(entry: Entry) -> Version:
    role, attributes = SETS[entry.set_tag], entry.attributes
    name = next(filter(None, map(attributes.get, ("refid", "sysid", "site"))), role)
    # WMT writes "any" for no language, which is also Anyin's code.
    language = attributes.get("srclang" if role == "src" else "trglang", "any")
    return Version(role, name, None if language.lower() == "any" else find_language(language))
