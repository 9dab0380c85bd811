"""Text to ids and back, by the libraries beneath transformers, which takes a second or two to load a tokenizer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from docmt.cache import cache_path, file_digest
from docmt.staging import staged
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.location import ModelLocation

Side = Literal["source", "target"]
_LISTING, _PIPELINE = "listing.json", "pipeline.json"
# Raised when a codec comes out differently, so that earlier ones are not used.
_FORMAT = 1
_TOKENIZER_FILES = (".json", ".model", ".spm")


class Listing(BaseModel):
    """A tokenizer's tokens, and what it says of its languages."""

    ids: dict[str, int]
    end: int
    pad: int
    unknown: int
    special: set[int]
    code_follows_text: bool
    languages: dict[Side, str | None]


@dataclass(frozen=True)
class Codec:
    listing: Listing
    # Marian has a SentencePiece model for each side. The ids are the listing's, and not the models' own.
    cutter: Tokenizer | dict[Side, SentencePieceProcessor]

    def __post_init__(self) -> None:
        if isinstance(self.cutter, Tokenizer):
            self.cutter.no_padding()
            self.cutter.no_truncation()
            self.cutter.encode_special_tokens = True  # That is, as text.

    @classmethod
    def of(cls, tokenizer: Any) -> "Codec":
        """From one of transformers'."""
        listing = Listing(
            ids=tokenizer.get_vocab(),
            end=tokenizer.eos_token_id,
            pad=tokenizer.pad_token_id,
            unknown=tokenizer.unk_token_id,
            special=tokenizer.all_special_ids,
            code_follows_text=getattr(tokenizer, "legacy_behaviour", False),
            languages={side: getattr(tokenizer, f"{side}_lang", None) for side in get_args(Side)},
        )
        if pipeline := getattr(tokenizer, "backend_tokenizer", None):
            return cls(listing, pipeline)
        models = {side: getattr(tokenizer, f"spm_{side}", None) or tokenizer.sp_model for side in get_args(Side)}
        return cls(listing, models)

    @classmethod
    def read(cls, folder: Path) -> "Codec":
        listing = Listing.model_validate_json((folder / _LISTING).read_bytes())
        if (folder / _PIPELINE).exists():
            return cls(listing, Tokenizer.from_buffer((folder / _PIPELINE).read_bytes()))
        load = cache(lambda proto: SentencePieceProcessor(model_proto=proto))  # Most have one model for both sides.
        return cls(listing, {side: load((folder / side).read_bytes()) for side in get_args(Side)})

    def write(self, folder: Path) -> None:
        (folder / _LISTING).write_bytes(self.listing.model_dump_json().encode())
        if isinstance(self.cutter, Tokenizer):
            (folder / _PIPELINE).write_bytes(self.cutter.to_str().encode())
        else:
            for side, model in self.cutter.items():
                (folder / side).write_bytes(model.serialized_model_proto())

    def encode(self, texts: Sequence[str], side: Side) -> list[Tokens]:
        """On all cores, and without transformers' search for special tokens."""
        if isinstance(self.cutter, Tokenizer):
            return [encoding.ids for encoding in self.cutter.encode_batch_fast(texts, add_special_tokens=False)]
        ids, unknown = self.listing.ids, self.listing.unknown
        cut = self.cutter[side].encode(list(texts), out_type=str)
        return [[ids.get(piece, unknown) for piece in pieces] for pieces in cut]

    def decode(self, tokens: Tokens) -> str:
        if isinstance(self.cutter, Tokenizer):
            return self.cutter.decode(tokens, skip_special_tokens=False).strip()
        text = ""
        for is_special, run in groupby(tokens, self.listing.special.__contains__):
            pieces = self.pieces(list(run))
            text += " ".join(pieces) + " " if is_special else self.cutter["source"].decode(pieces)
        return text.replace("▁", " ").strip()  # A piece that only the other side's model has keeps its mark.

    def pieces(self, tokens: Tokens) -> list[str]:
        return [self._piece_of.get(token, self._piece_of[self.listing.unknown]) for token in tokens]

    @cached_property
    def _piece_of(self) -> dict[int, str]:
        return {index: piece for piece, index in self.listing.ids.items()}


def remembered_codec(location: ModelLocation, add_separator: bool, make: Callable[[], Codec]) -> Codec:
    """From the user's cache, where it is made once for each tokenizer."""
    digests = [(path.name, file_digest(path)) for path in location.files(_TOKENIZER_FILES)]
    folder = cache_path("codecs", [_FORMAT, version("transformers"), version("tokenizers"), digests, add_separator])
    with suppress(OSError):
        return Codec.read(folder)
    codec = make()
    with suppress(OSError), staged(folder) as draft:  # A read-only cache only costs time.
        draft.mkdir()
        codec.write(draft)
    return codec
