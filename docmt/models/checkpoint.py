"""Reading a transformers checkpoint into the Transformer, and writing one that transformers reads."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from docmt.errors import UserError
from docmt.kernels.expansion import ACTIVATIONS
from docmt.models.architecture import Architecture, read_architecture
from docmt.models.deltalm import read_deltalm
from docmt.models.memory.layer import ContextLayer
from docmt.models.pretrained import WEIGHTS_FILE, load_pretrained, unloadable
from docmt.models.transformer import Transformer
from docmt.models.weight_names import checkpoint_names
from docmt.vocabulary.card import MemoryDesign
from docmt.vocabulary.families import DELTALM
from docmt.vocabulary.location import ModelLocation, read_settings
from docmt.vocabulary.vocabulary import Vocabulary

# A context layer, which transformers lacks, is stored beside the other weights under its own names.
_CONTEXT = "context."
_INDEXED_BY_TOKEN = ("embedding.weight", "head.weight", "logits_bias")


def load_model(
    vocabulary: Vocabulary, *, untrained: bool = False, dropout: float | None = None, query_rate: float = 1.0
) -> Transformer:
    """The vocabulary's model in fp32, with a row for each token. `untrained` draws the weights instead."""
    location = vocabulary.location
    is_deltalm = location.family is DELTALM
    architecture, theirs = _read_deltalm(vocabulary) if is_deltalm else _read_transformers(location.name, untrained)
    weights = {
        name: torch.cat(
            _scale_queries(name, [theirs[part] for part in _parts(name, vocabulary, architecture)], 1 / query_rate)
        )
        for name in _weight_names(architecture)
    }
    rows = max(architecture.vocabulary_size, vocabulary.size + vocabulary.family.spare_rows)
    for name in weights.keys() & _INDEXED_BY_TOKEN:
        weights[name] = _grow(weights[name].squeeze(0), rows, vocabulary)
    frozen_row = vocabulary.pad if vocabulary.family.pad_is_last else None
    architecture = replace(architecture, vocabulary_size=rows, frozen_row=frozen_row, query_rate=query_rate)
    if dropout is not None:
        architecture = architecture.with_dropout(dropout)
    with torch.device("meta"):
        model = Transformer(architecture)
    model.load_state_dict(weights, assign=True)
    return model.eval()


def load_context_layer(folder: Path, architecture: Architecture, design: MemoryDesign) -> ContextLayer:
    layer = ContextLayer(architecture, design)
    try:
        with safe_open(folder / WEIGHTS_FILE, "pt") as file:
            layer.load_state_dict({name: file.get_tensor(_CONTEXT + name) for name in layer.state_dict()})
    except (SafetensorError, RuntimeError) as error:
        raise unloadable(str(folder), error) from error
    return layer.eval()


def peek_architecture(location: ModelLocation) -> Architecture:
    """From the config alone, for estimates. Only the weights can say for sure whether the head is tied."""
    if location.family is DELTALM:  # Its weights are its only description.
        return read_deltalm(location)[0]
    config = transformers.AutoConfig.from_pretrained(location.folder, trust_remote_code=False)
    return read_architecture(config, tied_head=location.config.get("tie_word_embeddings", True))


def serialize_weights(weights: Mapping[str, Tensor], vocabulary: Vocabulary, architecture: Architecture) -> bytes:
    """The content of WEIGHTS_FILE for the Transformer's state dict, and any context layer's."""
    theirs: dict[str, Tensor] = {}
    for name, weight in weights.items():
        parts = [name] if name.startswith(_CONTEXT) else _parts(name, vocabulary, architecture)
        stacked = weight[None] if name == "logits_bias" else weight
        pieces = _scale_queries(name, stacked.float().cpu().chunk(len(parts)), architecture.query_rate)
        theirs |= dict(zip(parts, pieces, strict=True))
    return save({name: part.clone() for name, part in theirs.items()}, {"format": "pt"})


def write_model(folder: Path, model: Transformer, vocabulary: Vocabulary) -> None:
    folder.mkdir(exist_ok=True)
    write_settings(folder, vocabulary, model.architecture)
    (folder / WEIGHTS_FILE).write_bytes(serialize_weights(model.state_dict(), vocabulary, model.architecture))


def write_settings(folder: Path, vocabulary: Vocabulary, architecture: Architecture) -> None:
    """Write the tokenizer and the configs that belong beside WEIGHTS_FILE.

    The starting model's own JSON is edited, since transformers rewrites T5's `tie_word_embeddings` on the
    way through, and other readers of the folder depend on it.
    """
    vocabulary.save(folder)
    token_ids = {"pad_token_id": vocabulary.pad, "decoder_start_token_id": vocabulary.start}
    changes: dict[str, Any] = token_ids | {"vocab_size": architecture.vocabulary_size, "dtype": "float32"}
    if vocabulary.family.pad_is_last:
        changes["decoder_vocab_size"] = architecture.vocabulary_size
    config = vocabulary.location.config | changes
    generation = read_settings(vocabulary.location.folder, "generation_config.json")
    generation |= token_ids | {"eos_token_id": vocabulary.end}
    for name, settings in (("config.json", config), ("generation_config.json", generation)):
        settings.pop("torch_dtype", None)
        if "bad_words_ids" in settings and vocabulary.family.pad_is_last:
            settings["bad_words_ids"] = [[vocabulary.pad]]
        (folder / name).write_text(json.dumps(settings, indent=2) + "\n")


def _parts(name: str, vocabulary: Vocabulary, architecture: Architecture) -> list[str]:
    return checkpoint_names(name, vocabulary.location.config["model_type"], architecture.gated)


def _scale_queries(name: str, parts: Sequence[Tensor], factor: float) -> list[Tensor]:
    """In a weight that has queries, they are the first part."""
    has_queries = "_attention.query" in name and not name.startswith(_CONTEXT)
    return [parts[0] * factor if has_queries else parts[0], *parts[1:]]


def _read_transformers(name: str, untrained: bool) -> tuple[Architecture, dict[str, Tensor]]:
    loader = transformers.AutoModelForSeq2SeqLM
    if untrained:
        original = loader.from_config(transformers.AutoConfig.from_pretrained(name, trust_remote_code=False))
    else:
        original = load_pretrained(loader, name)
    tied_head = original.lm_head.weight is original.get_input_embeddings().weight
    architecture = read_architecture(original.config, tied_head)
    _check_supported(name, original, architecture)
    return architecture, original.state_dict()


def _read_deltalm(vocabulary: Vocabulary) -> tuple[Architecture, dict[str, Tensor]]:
    """Nothing has checked these weights against a model yet, as transformers does for the other families."""
    architecture, theirs = read_deltalm(vocabulary.location)
    wanted = {part for name in _weight_names(architecture) for part in _parts(name, vocabulary, architecture)}
    for name in sorted(name for name in wanted ^ theirs.keys() if not name.startswith(_CONTEXT)):
        fault = "lacks" if name in wanted else "has no use for"
        raise UserError(f"{vocabulary.location.name} {fault} the weight {name}. Give a DeltaLM checkpoint.")
    return architecture, theirs


def _weight_names(architecture: Architecture) -> list[str]:
    with torch.device("meta"):
        return list(Transformer(architecture).state_dict())


def _check_supported(name: str, original: Any, architecture: Architecture) -> None:
    tables = [original.get_encoder().embed_tokens, original.get_decoder().embed_tokens]
    if architecture.tied_head:
        tables.append(original.lm_head)
    if not all(torch.equal(table.weight, original.get_input_embeddings().weight) for table in tables):
        raise UserError(f"{name} has separate embeddings for source and target. Use a model that shares them.")
    if architecture.activation not in ACTIVATIONS:
        known = ", ".join(ACTIVATIONS)
        raise UserError(f'{name} uses the activation "{architecture.activation}". Use a model with: {known}.')


def _grow(table: Tensor, rows: int, vocabulary: Vocabulary) -> Tensor:
    """New tokens start as the average token, which leaves the model's predictions nearly as they were."""
    if rows == len(table):
        return table
    grown = torch.cat([table, table.mean(0).expand(rows - len(table), *table.shape[1:])])
    old_pad = vocabulary.location.config.get("pad_token_id", vocabulary.pad)
    if vocabulary.pad != old_pad:  # The separator took its place.
        grown[[old_pad, vocabulary.pad]] = grown[[vocabulary.pad, old_pad]]
    return grown
