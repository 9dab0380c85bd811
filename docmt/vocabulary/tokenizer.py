"""A model's tokenizer as transformers reads and writes it."""

import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import transformers

from docmt.errors import UserError
from docmt.vocabulary.location import ModelLocation

# Marian's tokenizer asks for a punctuation normaliser that its encoding never calls.
warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")


def load_tokenizer(location: ModelLocation) -> Any:
    # By class, since AutoTokenizer imports torch and may run code that the folder names.
    tokenizer_class = getattr(transformers, location.family.tokenizers[0])
    remedy = "Save the model's tokenizer into the folder with `save_pretrained`."
    if not any((location.folder / name).exists() for name in tokenizer_class.vocab_files_names.values()):
        raise UserError(f"{location.name} has no tokenizer. {remedy}")
    try:
        tokenizer = tokenizer_class.from_pretrained(location.folder)
    except Exception as error:  # `tokenizers` raises plain Exception for a damaged file.
        raise UserError(f"The tokenizer of {location.name} does not load ({error}). {remedy}") from error
    if getattr(tokenizer, "separate_vocabs", False):
        raise UserError(f"{location.name} has separate vocabularies for source and target. Use a model that has one.")
    # M2M100 numbers its tags after the vocabulary without always listing them, so a new token would
    # take the first one's id.
    if tags := list(getattr(tokenizer, "lang_token_to_id", [])):
        tokenizer.add_tokens(tags, special_tokens=True)
    return tokenizer


def with_token(tokenizer: Any, token: str, pad_is_last: bool) -> Any:
    """The tokenizer with one more special token. Where <pad> must stay last, the token takes its id."""
    if pad_is_last:
        pieces = tokenizer.get_vocab() | {token: tokenizer.pad_token_id, tokenizer.pad_token: len(tokenizer)}
        languages = {"source_lang": tokenizer.source_lang, "target_lang": tokenizer.target_lang}
        with TemporaryDirectory() as scratch:
            listing = Path(scratch, "vocab.json")
            listing.write_text(json.dumps(pieces))
            tokenizer = type(tokenizer)(*tokenizer.spm_files, str(listing), **languages)
    tokenizer.add_tokens([token], special_tokens=True)
    return tokenizer
