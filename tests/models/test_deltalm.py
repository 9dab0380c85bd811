"""DeltaLM against a naive version, from each kind of SOURCE."""

import json
from argparse import Namespace

import pytest
import torch
import torch.nn.functional as F
import transformers

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.checkpoint import load_model
from docmt.models.packing import pack
from docmt.training.loop import train
from tests import parity
from tests.checkpoints import learn_pieces
from tests.commands import docmt, read_jsonl
from tests.parity import CPU, vocabulary_of
from tests.training.processes import assert_same_training

WIDTH, HEADS, INNER, SPARE_ROWS = 128, 2, 48, 7
ATTENTION = [f"{part}_proj" for part in ("q", "k", "v", "out")]


def random_weights(rows, embedding_norm):
    """Under the names of a fine-tuned fairseq file: 4 encoder layers and 2 decoder layers."""
    torch.manual_seed(0)
    square, shapes = (WIDTH, WIDTH), {}
    for stack, layers in (("encoder", 4), ("decoder", 2)):
        modules = {f"self_attn.{name}": square for name in ATTENTION} | {"fc1": (INNER, WIDTH), "fc2": (WIDTH, INNER)}
        modules |= {"self_attn_layer_norm": (WIDTH,), "final_layer_norm": (WIDTH,)}
        if stack == "decoder":
            modules |= {f"encoder_attn.{name}": square for name in ATTENTION}
            modules |= {"fc3": (INNER, WIDTH), "fc4": (WIDTH, INNER)}
            modules |= {"encoder_attn_layer_norm": (WIDTH,), "ffn_layer_norm": (WIDTH,)}
        shapes |= {f"{stack}.layers.{layer}.{name}": modules[name] for layer in range(layers) for name in modules}
        if embedding_norm:
            shapes[f"{stack}.layernorm_embedding"] = (WIDTH,)
    weights = {f"{name}.weight": 0.1 * torch.randn(shape) + (len(shape) == 1) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": 0.1 * torch.randn(shape[0]) for name, shape in shapes.items()}
    shared = 0.1 * torch.randn(rows, WIDTH)
    for stack in ("encoder", "decoder"):
        weights[f"{stack}.embed_tokens.weight"] = shared
        weights[f"{stack}.embed_positions.weight"] = 0.1 * torch.randn(514, WIDTH)
    return weights


def released_name(name):
    stack, rest = name.split(".", 1)
    if not rest.startswith("layers."):
        side = "src" if stack == "encoder" else "tgt"
        return f"{side}_embedding.{rest.replace('layernorm_embedding', 'emb_layer_norm')}"
    last = "ffn" if stack == "encoder" else "ffn_2"
    places = {"fc1": f"{last}.fc1", "fc2": f"{last}.fc2", "fc3": "ffn_1.fc1", "fc4": "ffn_1.fc2"}
    return ".".join(places.get(part, part) for part in name.split("."))


def write_checkpoint(folder, layout, embedding_norm=True, **extras):
    """Returns the weights. The dictionary orders the pieces otherwise than SentencePiece does."""
    pieces = learn_pieces(folder / "spm.model")[::-1]
    (folder / "dict.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), encoding="utf-8")
    weights = random_weights(4 + len(pieces) + SPARE_ROWS, embedding_norm)
    if layout == "released":
        content = {"weights": {released_name(name): weight for name, weight in weights.items()}}
    else:
        (folder / "languages.txt").write_text("fr\nen\nde\n")
        added = {"decoder.output_projection.weight": weights["encoder.embed_tokens.weight"]}
        added |= {f"{stack}.version": torch.tensor([3.0]) for stack in ("encoder", "decoder")}
        content = {"model": weights | added, "args": Namespace(arch="deltalm_base")}
    torch.save(content | extras, folder / "deltalm.pt", _use_new_zipfile_serialization=layout != "old fine-tuned")
    return weights


def naive_logits(weights, source, inputs):
    def linear(name, states):
        return states @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, states):
        return F.layer_norm(states, [WIDTH], weights[f"{name}.weight"], weights[f"{name}.bias"], 1e-5)

    def embed(stack, tokens):
        states = weights["encoder.embed_tokens.weight"][tokens]
        states = states + weights[f"{stack}.embed_positions.weight"][2 : 2 + len(tokens)]
        has_norm = f"{stack}.layernorm_embedding.weight" in weights
        return norm(f"{stack}.layernorm_embedding", states) if has_norm else states

    def attention(name, states, read, causal=False):
        projected = linear(f"{name}.q_proj", states), linear(f"{name}.k_proj", read), linear(f"{name}.v_proj", read)
        heads = []
        for query, key, value in zip(*(part.chunk(HEADS, dim=1) for part in projected), strict=True):
            scores = query @ key.T / (WIDTH / HEADS) ** 0.5
            future = torch.ones_like(scores, dtype=torch.bool).triu(1) & causal
            heads.append(scores.masked_fill(future, -torch.inf).softmax(1) @ value)
        return norm(f"{name}_layer_norm", states + linear(f"{name}.out_proj", torch.cat(heads, dim=1)))

    def feed_forward(layer, first, second, last, states):
        return norm(f"{layer}.{last}", states + linear(f"{layer}.{second}", F.gelu(linear(f"{layer}.{first}", states))))

    encoded, states = embed("encoder", source), embed("decoder", inputs)
    for layer in (f"encoder.layers.{index}" for index in range(4)):
        encoded = attention(f"{layer}.self_attn", encoded, encoded)
        encoded = feed_forward(layer, "fc1", "fc2", "final_layer_norm", encoded)
    for layer in (f"decoder.layers.{index}" for index in range(2)):
        states = attention(f"{layer}.self_attn", states, states, causal=True)
        states = feed_forward(layer, "fc3", "fc4", "ffn_layer_norm", states)
        states = attention(f"{layer}.encoder_attn", states, encoded)
        states = feed_forward(layer, "fc1", "fc2", "final_layer_norm", states)
    return states @ weights["encoder.embed_tokens.weight"].T


def as_transformers_model(weights, rows):
    """Enough of one for `parity`. New tags start as the average token."""
    table = weights["encoder.embed_tokens.weight"]
    grown = weights | {"encoder.embed_tokens.weight": torch.cat([table, table.mean(0).expand(rows - len(table), -1)])}
    return lambda input_ids, decoder_input_ids: Namespace(
        logits=naive_logits(grown, input_ids[0], decoder_input_ids[0])[None]
    )


@pytest.mark.parametrize(
    ("layout", "embedding_norm"),
    [("released", True), ("released", False), ("fine-tuned", True), ("fine-tuned", False)],
)
def test_a_checkpoint_computes_what_the_naive_version_does(layout, embedding_norm, tmp_path):
    weights = write_checkpoint(tmp_path, layout, embedding_norm)
    vocabulary = vocabulary_of(f"deltalm:{tmp_path / 'deltalm.pt'}")
    naive = as_transformers_model(weights, load_model(vocabulary).architecture.vocabulary_size)
    parity.assert_packed_logits_match(vocabulary, naive)
    parity.assert_cached_logits_match(vocabulary, naive)


def test_torchs_old_format_is_refused_with_a_conversion_that_works(tmp_path):
    write_checkpoint(tmp_path, "old fine-tuned")
    path = tmp_path / "deltalm.pt"
    with pytest.raises(UserError, match=r"before 1\.6.*convert it"):
        load_model(vocabulary_of(f"deltalm:{path}"))
    torch.save(torch.load(path, weights_only=False), path)
    assert load_model(vocabulary_of(f"deltalm:{path}")).architecture.interleaved


def test_ids_follow_the_dictionary_and_then_the_languages(tmp_path):
    write_checkpoint(tmp_path, "fine-tuned")
    listed = [line.split()[0] for line in (tmp_path / "dict.txt").read_text(encoding="utf-8").splitlines()]
    vocabulary = vocabulary_of(f"deltalm:{tmp_path}")
    [tokens] = vocabulary.encode(["the dog waits ."], "source")
    assert "".join(listed[token - 4] for token in tokens) == "▁the▁dog▁waits▁."
    assert vocabulary.decode(tokens) == "the dog waits ."
    layout = vocabulary.layout("en", "de")
    assert layout.source([tokens]) == [4 + len(listed) + 2, *tokens, 2]
    assert layout.target([tokens]) == [2, *tokens, 2]
    assert vocabulary.reserved == {0, 1, 2, 3, *range(4 + len(listed), 7 + len(listed))}

    (tmp_path / "languages.txt").write_text("")
    assert vocabulary_of(f"deltalm:{tmp_path}").layout("en", "de").source([tokens]) == [*tokens, 2]


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    write_checkpoint(tmp_path, "fine-tuned", cfg=Payload())
    load_model(vocabulary_of(f"deltalm:{tmp_path}"))
    write_checkpoint(tmp_path, "old fine-tuned", cfg=Payload())
    with pytest.raises(UserError, match="cannot be read safely"):
        load_model(vocabulary_of(f"deltalm:{tmp_path}"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoder.layer_norm.weight": torch.ones(WIDTH)}, "has no use for the weight model.encoder.layer_norm"),
        ({"decoder.layers.1.fc3.bias": None}, "lacks the weight model.decoder.layers.1.fc3.bias"),
        ({"decoder.embed_tokens.weight": None}, "lacks the weight model.decoder.embed_tokens"),
        ({"encoder.embed_tokens.weight": torch.ones(9, WIDTH)}, "separate embeddings"),
        ("languages.txt", "language tags are unknown"),
        ("dict.txt", "dict.txt is missing"),
        ("spm.model", "0 .model files"),
        ("deltalm.pt", "neither a .pt file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_source_is_refused(change, message, tmp_path):
    weights = write_checkpoint(tmp_path, "fine-tuned")
    if isinstance(change, str):
        (tmp_path / change).unlink()
    else:
        changed = {name: weight for name, weight in (weights | change).items() if weight is not None}
        torch.save({"model": changed}, tmp_path / "deltalm.pt")
    with pytest.raises(UserError, match=message):
        load_model(vocabulary_of(f"deltalm:{tmp_path}"))


def test_an_encoders_layers_go_to_the_decoder_in_pairs(tmp_path):
    size = {"hidden_size": 32, "num_attention_heads": 4, "intermediate_size": INNER, "num_hidden_layers": 4}
    rows = 4 + len(learn_pieces(tmp_path / "sentencepiece.bpe.model"))
    config = transformers.XLMRobertaConfig(vocab_size=rows, max_position_embeddings=514, type_vocab_size=1, **size)
    original = transformers.XLMRobertaForMaskedLM(config)
    for weight in original.parameters():
        torch.nn.init.normal_(weight)
    original.save_pretrained(tmp_path)
    model = load_model(vocabulary_of(f"deltalm:{tmp_path}"))
    assert model.architecture.decoder.heads == 4
    for index, layer in enumerate(model.decoder.layers):
        even, odd = model.encoder.layers[2 * index : 2 * index + 2]
        source = layer.source_attention.state_dict()
        for kind in ("weight", "bias"):
            source[f"query_key_value.{kind}"] = torch.cat(
                [source.pop(f"query.{kind}"), source.pop(f"key_value.{kind}")]
            )
        torch.testing.assert_close(layer.self_attention.state_dict(), even.self_attention.state_dict())
        torch.testing.assert_close(layer.first_feed_forward.state_dict(), even.feed_forward.state_dict())
        torch.testing.assert_close(source, dict(odd.self_attention.state_dict()))
        torch.testing.assert_close(layer.feed_forward.state_dict(), odd.feed_forward.state_dict())
    torch.testing.assert_close(model.decoder.positions.weight, model.encoder.positions.weight)
    torch.testing.assert_close(model.decoder.embedding_norm.weight, original.roberta.embeddings.LayerNorm.weight)


@torch.no_grad()
def test_the_encoder_equals_xlm_r_on_real_weights(hub):
    name, texts = "FacebookAI/xlm-roberta-base", ["The house is small.", "Über den Wolken, 云之上: 3 €."]
    vocabulary, tokenizer = vocabulary_of(f"deltalm:{name}"), transformers.AutoTokenizer.from_pretrained(name)
    rows = tokenizer(texts).input_ids
    assert vocabulary.encode(texts, "source") == [row[1:-1] for row in rows]
    found = load_model(vocabulary).encoder_states(pack(rows, CPU))
    original = transformers.AutoModel.from_pretrained(name)
    expected = torch.cat([original(torch.tensor([row])).last_hidden_state[0] for row in rows])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_it_trains_resumes_and_translates(toy_corpus, tmp_path):
    write_checkpoint(tmp_path, "released")
    data, run = tmp_path / "data", tmp_path / "run"
    files = ["--train", toy_corpus / "train.*", "--dev", toy_corpus / "dev.*"]
    docmt("prepare", "--out", data, "--src=en", "--tgt=de", "--aux=fr", f"--model=deltalm:{tmp_path}", *files)
    settings = {"batch_tokens": 60, "warmup_updates": 2, "validate_every": 2, "learning_rate": 1e-3}
    train(Dataset(data), tmp_path / "whole", settings | {"max_updates": 4})
    train(Dataset(data), run, settings | {"max_updates": 2})
    docmt("train", data, "--out", run, "--max-updates=4")
    assert_same_training(run, tmp_path / "whole", exactly=True)
    losses = [entry["dev"] for entry in read_jsonl(run / "log.jsonl") if "dev" in entry]
    assert losses == sorted(losses, reverse=True)
    assert json.loads((run / "model/config.json").read_text())["model_type"] == "deltalm"

    (tmp_path / "deltalm.pt").unlink()
    output = docmt("translate", run, "--beam=2", stdin="the dog waits .\nit is red .\n").stdout
    assert [*map(bool, output.splitlines())] == [True, True]
