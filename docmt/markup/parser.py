"""CommonMark with GitHub's extensions, as a flat run of events that know their places."""

from collections.abc import Iterator
from typing import Any

import pyromark
from pyromark import Options

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_TASKLISTS | Options.ENABLE_GFM
_OPTIONS |= Options.ENABLE_FOOTNOTES | Options.ENABLE_MATH | Options.ENABLE_DEFINITION_LIST

# A node's Start or End, or a Leaf: what kind, with what value, and from which byte to which.
Event = tuple[str, str, Any, int, int]


def events(text: bytes) -> Iterator[Event]:
    for event, span in pyromark.events_with_range(text.decode(), options=_OPTIONS):
        role, (kind, value) = "Leaf", _entry(event)
        if kind in ("Start", "End"):
            role, (kind, value) = kind, _entry(value)
        yield role, kind, value, span["start"], span["end"]


def _entry(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))
