"""`deltalm:SOURCE`: finding its files, and the tokenizer folder that stands for its vocabulary.

DeltaLM splits text with SentencePiece and numbers the pieces by a separate list. Marian's tokenizer does the same.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor

from docmt.cache import cache_path
from docmt.errors import UserError
from docmt.files import read_bytes, read_lines
from docmt.staging import staged

PREFIX = "deltalm:"
LANGUAGES_FILE = "languages.txt"
POSITIONS = 512
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
# The languages that XLM-R's vocabulary was learnt from. They get tags where SOURCE lists none.
_LANGUAGES = (
    "af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi hr hu hy id is "
    "it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my ne nl no om or pa pl ps pt ro ru sa sd si sk sl "
    "so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh"
)


def find_checkpoint(source: Path) -> Path:
    """The fairseq file that SOURCE is, or holds."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Give {PREFIX} the path of a checkpoint.")
    found = [source] if source.is_file() else sorted(source.glob("*.pt"))
    if len(found) != 1:
        held = ", ".join(path.name for path in found) or "neither a .pt file nor config.json"
        raise UserError(f"{source} holds {held}. Give {PREFIX} one checkpoint file, or an XLM-R style encoder.")
    return found[0]


def checkpoint_folder(checkpoint: Path) -> Path:
    """For a fairseq file, from the vocabulary files beside it."""
    dictionary = checkpoint.with_name("dict.txt")
    if not dictionary.exists():
        raise UserError(f"{dictionary} is missing. Put the checkpoint's fairseq dictionary there.")
    # A line is a piece and its count. Some pieces are spaces to Python, such as U+0085.
    pieces = [line.partition(" ")[0] for line in read_lines(dictionary) if line]
    return _tokenizer_folder(checkpoint.parent, _read_sentencepiece(checkpoint.parent), pieces, {})


def encoder_folder(name: str, folder: Path, config: dict[str, Any]) -> Path:
    """For a transformers encoder, whose `config` is in `folder`."""
    if config.get("model_type") != "xlm-roberta":
        raise UserError(
            f'{name} has the architecture "{config.get("model_type")}". '
            f"Give {PREFIX} a DeltaLM checkpoint, or an XLM-R style encoder such as FacebookAI/xlm-roberta-base."
        )
    processor = _read_sentencepiece(folder)
    pieces = [processor.id_to_piece(index) for index in range(len(processor))]
    shape = {name: config[name] for name in ("num_attention_heads", "layer_norm_eps")}
    return _tokenizer_folder(folder, processor, pieces, shape)


def _read_sentencepiece(folder: Path) -> SentencePieceProcessor:
    found = sorted(folder.glob("*.model"))
    if len(found) != 1:
        raise UserError(f"{folder} has {len(found)} .model files. Put one there: the model's SentencePiece model.")
    try:
        return SentencePieceProcessor(model_proto=read_bytes(found[0]))
    except RuntimeError as error:
        raise UserError(f"{found[0]} is not a SentencePiece model. Copy or download it again.") from error


def _tokenizer_folder(source: Path, processor: SentencePieceProcessor, pieces: list[str], shape: dict) -> Path:
    """In the user's cache, under a name that follows from its content."""
    listing = source / LANGUAGES_FILE
    languages = " ".join(read_lines(listing)).replace(",", " ") if listing.exists() else _LANGUAGES
    tokens = dict.fromkeys([*_SPECIAL, *pieces, *(f"__{language}__" for language in languages.split())])
    config = {"model_type": "deltalm", "max_position_embeddings": POSITIONS, "decoder_start_token_id": 2} | shape
    records = {
        "config.json": config,
        "tokenizer_config.json": {"tokenizer_class": "MarianTokenizer", "bos_token": "<s>"},
        "vocab.json": {token: index for index, token in enumerate(tokens)},
    }
    files = {name: json.dumps(record).encode() for name, record in records.items()}
    files |= dict.fromkeys(["source.spm", "target.spm"], processor.serialized_model_proto())
    folder = cache_path("deltalm", [hashlib.sha256(content).hexdigest() for content in files.values()])
    for name, content in files.items():
        if not (folder / name).exists():  # File by file, since other ranks may be writing and reading them too.
            with staged(folder / name) as draft:
                draft.write_bytes(content)
    return folder
