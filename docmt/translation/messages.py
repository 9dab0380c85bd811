"""ICU messages, such as `You have {n, plural, one {# file} other {# files}}.`

The sentence is translated with a placeholder for the choice, and then each branch as a text of its own.
"""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import count

# Braces within a choice. Deeper ones leave it plain text.
_DEEPEST = 7
_BALANCED = reduce(lambda inner, _: rf"(?:[^{{}}]++|\{{{inner}\}})*+", range(_DEEPEST), "[^{}]*+")
_CHOICE = re.compile(rf"\{{\s*+\w++\s*+,\s*+(plural|select|selectordinal)\s*+,{_BALANCED}\}}")
_BRANCH = re.compile(rf"\{{({_BALANCED})\}}")
_NAME = re.compile(r"\{choice\d+\}")


class Message:
    def __init__(self, text: str, has_count: bool = False) -> None:
        """Within a plural, `#` stands for the count."""
        taken = set(_NAME.findall(text))
        names = (name for number in count() if (name := f"{{choice{number}}}") not in taken)
        # For each placeholder: the syntax around the branches, and those.
        self._choices: dict[str, tuple[list[str], list[Message]]] = {}

        def set_aside(choice: re.Match[str]) -> str:
            pieces, counts = _BRANCH.split(choice[0][1:-1]), has_count or choice[1] != "select"
            self._choices[name := next(names)] = pieces[::2], [Message(piece, counts) for piece in pieces[1::2]]
            return name

        outer = _CHOICE.sub(set_aside, text)
        self._count = next(names) if has_count else None
        # What is to be translated.
        self.texts = [outer.replace("#", self._count) if self._count else outer]
        self.texts += [inner for _, branches in self._choices.values() for branch in branches for inner in branch.texts]

    def translation(self, translations: Iterator[str]) -> str:
        """Takes one for each of `texts`."""
        outer = next(translations)
        whole = {self._count: "#"} if self._count else {}
        for name, (syntax, branches) in self._choices.items():
            translated = [f"{{{branch.translation(translations)}}}" for branch in branches]
            whole[name] = "{" + "".join(map(str.__add__, syntax, [*translated, ""])) + "}"
        return _NAME.sub(lambda name: whole.get(name[0], name[0]), outer)
