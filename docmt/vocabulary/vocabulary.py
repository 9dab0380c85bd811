"""A model's tokenizer, with its language tags and the sentence separator."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from docmt.errors import UserError
from docmt.languages import (
    describe,
    english_name,
    find_language,
    is_single_language,
    nearest_languages,
    own_name,
)
from docmt.vocabulary.codec import Codec, Side, remembered_codec
from docmt.vocabulary.layout import Layout, Tokens
from docmt.vocabulary.location import ModelLocation

SEPARATOR = "<sep>"
# Unicode's names for the forms of ², ₂, ½, ㎡, ① and ℝ, whose meaning a tokenizer's NFKC loses.
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>", "<square>", "<circle>", "<font>")


class Vocabulary:
    def __init__(self, location: ModelLocation, *, add_separator: bool = False, cached: bool = False) -> None:
        """A `cached` one starts sooner, but can be saved only while its location's files stay."""
        self.location, self.family, self._add_separator = location, location.family, add_separator
        if cached:
            self._codec = remembered_codec(location, add_separator, lambda: Codec.of(self._tokenizer))
        else:
            self._codec = Codec.of(self._tokenizer)
        listing = self._codec.listing
        self._lacking: dict[str, bool] = {}
        self.ids, self.end, self.pad, self.unknown = listing.ids, listing.end, listing.pad, listing.unknown
        self.size = max(self.ids.values()) + 1
        self.separator = self.ids.get(SEPARATOR)
        # A bare word boundary, the one token that spells nothing.
        self.space = self.ids.get("▁")
        start = location.config.get("decoder_start_token_id")
        self.start: int = self.pad if self.family.pad_is_last or start is None else start
        tags = filter(None, map(re.compile(self.family.tag_pattern).fullmatch, self.ids))
        self._tag_ids = {tag[1]: self.ids[tag[0]] for tag in tags}
        # Ids that stand for no text.
        self.reserved = {*listing.special, *self._tag_ids.values()}
        if self.separator is not None:
            self.reserved.add(self.separator)

    def without_memory(self) -> "Vocabulary":
        """Itself or, if its model has a memory, that of the sentence model, which serves every other context."""
        return Vocabulary(self.location.without_memory()) if self.location.memory else self

    def encode(self, texts: Sequence[str], side: Side) -> list[Tokens]:
        """Each text's tokens, without tags or an end token. A literal `</s>` or tag stays text."""
        if not texts:
            return []
        encoded = self._codec.encode(texts, side)
        control = self.reserved - {self.unknown}
        return [ids if control.isdisjoint(ids) else self._spell_out(ids, control) for ids in encoded]

    def lacks(self, character: str) -> bool:
        """Whether the model cannot read a character as itself: it is unknown, or flattened as x² is to x2."""
        if character not in self._lacking:
            flattened = unicodedata.decomposition(character).startswith(_MEANINGFUL_FORMS)
            unknown = not character.isspace() and self.unknown in self.encode([character], "source")[0]
            self._lacking[character] = flattened or unknown
        return self._lacking[character]

    def decode(self, tokens: Tokens) -> str:
        return self._codec.decode(tokens)

    def pieces(self, tokens: Tokens) -> list[str]:
        return self._codec.pieces(tokens)

    def layout(self, source: str, target: str) -> Layout:
        """Refuses a language that the model lacks."""
        prefix: Tokens = []
        suffix, target_prefix = [self.end], [self.start]
        if self.family.tagging == "both":
            (suffix if self._codec.listing.code_follows_text else prefix).append(self._tag(source))
            target_prefix.append(self._tag(target))
        elif self._tag_ids:
            self._check_stated(source, "source")
            if self.family.tagging == "prompt" and self.space is not None:
                prefix.append(self.space)  # MADLAD's tag is a plain piece, so a word boundary precedes it.
            prefix.append(self._tag(target))
        elif self.family.tagging == "target":
            self._check_stated(source, "source")
            self._check_stated(target, "target")
        else:
            self._check_script(source)
            self._check_script(target)
            prefix = self.encode([f"translate {english_name(source)} to {english_name(target)}:"], "source")[0]
        return Layout(prefix, suffix, target_prefix, self.separator, self.end)

    def stated_language(self, side: Side) -> str | None:
        """The one language that a Marian checkpoint says it reads, or writes."""
        language = find_language(self._codec.listing.languages[side] or "")
        return language if language and is_single_language(language) else None

    @property
    def is_multilingual(self) -> bool:
        """Whether an auxiliary language can be both read and written."""
        return self.family.tagging != "target" or (bool(self._tag_ids) and not self.stated_language("source"))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for models that give text the same ids, with or without the separator."""
        pieces = sorted((index, piece) for piece, index in self.ids.items() if index not in self.reserved)
        return hashlib.sha256(json.dumps(pieces).encode()).hexdigest()

    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(folder)

    @cached_property
    def _tokenizer(self) -> Any:
        from docmt.vocabulary.tokenizer import load_tokenizer, with_token

        tokenizer = load_tokenizer(self.location)
        if self._add_separator and SEPARATOR not in tokenizer.get_vocab():
            return with_token(tokenizer, SEPARATOR, self.family.pad_is_last)
        return tokenizer

    @cached_property
    def _tags(self) -> dict[str, int]:
        # Reversed, so that of `pt` and `pt_BR` the shorter code stands for the language.
        codes = sorted(self._tag_ids, key=lambda code: (len(code), code), reverse=True)
        return {language: self._tag_ids[code] for code in codes if (language := find_language(code))}

    def _tag(self, language: str) -> int:
        if language in self._tags:
            return self._tags[language]
        # A model may know a language only in a script that is not its usual one.
        variants = [tag for known, tag in self._tags.items() if known.partition("-")[0] == language]
        return variants[0] if len(variants) == 1 else self._refuse(language, self._tags)

    def _check_stated(self, language: str, side: Side) -> None:
        stated = self.stated_language(side)
        if stated and stated != language.partition("-")[0]:
            self._refuse(language, [stated], role=f" as a {side}")

    def _check_script(self, language: str) -> None:
        letters = [letter for letter in own_name(language) if letter.isalpha()]
        if sum(map(self.lacks, letters)) * 2 > len(letters):
            raise UserError(
                f"{self.location.name} lacks {describe(language)}: its vocabulary cannot spell "
                f'"{own_name(language)}". Use a multilingual model, such as facebook/m2m100_418M.'
            )

    def _refuse(self, language: str, known: Iterable[str], role: str = "") -> NoReturn:
        nearest = ", ".join(map(describe, nearest_languages(language, known)))
        raise UserError(
            f"{self.location.name} lacks {describe(language)}{role}. The nearest it has: {nearest}. "
            "Choose one of those, or another model."
        )

    def _spell_out(self, ids: Tokens, control: set[int]) -> Tokens:
        spelt = []
        for index in ids:
            if index in control:
                spelt += [self.ids.get(character, self.unknown) for character in self.pieces([index])[0]]
            else:
                spelt.append(index)
        return spelt
