"""`scratch:` models: a vocabulary learnt from the training text, and the config of an untrained Marian."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from docmt.errors import UserError
from docmt.vocabulary.vocabulary import SEPARATOR

PREFIX = "scratch:"
_BYTE_PIECES = 256
# To learn from. The trainer holds them all in memory.
MOST_SENTENCES = 1_000_000


@dataclass(frozen=True)
class ScratchModel:
    pieces: int
    layers: int
    width: int
    heads: int
    learning_rate: float


SCRATCH_MODELS = {
    "scratch:tiny": ScratchModel(pieces=1_000, layers=2, width=64, heads=4, learning_rate=3e-3),
    "scratch:base": ScratchModel(pieces=50_000, layers=4, width=512, heads=8, learning_rate=5e-4),
}


def find_scratch_model(name: str) -> ScratchModel | None:
    if name.startswith(PREFIX) and name not in SCRATCH_MODELS:
        raise UserError(f'There is no model "{name}". Choose {" or ".join(SCRATCH_MODELS)}.')
    return SCRATCH_MODELS.get(name)


def write_scratch_model(model: ScratchModel, texts: list[str], languages: list[str], folder: Path) -> None:
    """Write a transformers folder without weights; `train` draws those from its seed."""
    tags = [f">>{language}<<" for language in languages]
    folder.mkdir(parents=True)
    learnt = _learn_pieces(texts, model.pieces - len(tags) - 2)
    processor = SentencePieceProcessor(model_proto=learnt)
    pieces = [*map(processor.id_to_piece, range(len(processor))), *tags, SEPARATOR, "<pad>"]
    config = {
        "architectures": ["MarianMTModel"],
        "model_type": "marian",
        "vocab_size": len(pieces),
        "d_model": model.width,
        "activation_function": "relu",
        "max_position_embeddings": 1024,
        "scale_embedding": True,
        "init_std": model.width**-0.5,
        "dropout": 0.1,
        "attention_dropout": 0.1,
        "activation_dropout": 0.1,
        "eos_token_id": processor.eos_id(),
        "pad_token_id": len(pieces) - 1,
        "decoder_start_token_id": len(pieces) - 1,
    }
    for stack in ("encoder", "decoder"):
        config[f"{stack}_layers"] = model.layers
        config[f"{stack}_attention_heads"] = model.heads
        config[f"{stack}_ffn_dim"] = 4 * model.width
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    (folder / "source.spm").write_bytes(learnt)
    (folder / "target.spm").write_bytes(learnt)


def _learn_pieces(texts: list[str], most_pieces: int) -> bytes:
    characters = len(set().union(*texts))
    learnt = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=learnt,
        # Unigram finds only a handful of pieces in a small or repetitive corpus; BPE fills the size.
        model_type="bpe",
        vocab_size=max(most_pieces, 2 * characters + _BYTE_PIECES),
        hard_vocab_limit=False,
        byte_fallback=True,
        # The default, NFKC, would keep the model from ever writing Chinese's "，" or French's no-break space.
        normalization_rule_name="identity",
        max_sentence_length=2**16,
        eos_id=0,
        unk_id=1,
        bos_id=-1,
        minloglevel=2,
    )
    return learnt.getvalue()
