import json
import os
import random
import shutil
import subprocess
import sys

import pytest
import transformers

from docmt.errors import UserError
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import SCRATCH_MODELS, write_scratch_model
from docmt.vocabulary.vocabulary import Vocabulary
from tests.parity import vocabulary_of

CODES = {"m2m100": ("en", "de"), "nllb": ("eng_Latn", "deu_Latn"), "mbart50": ("en_XX", "de_DE")}
PROMPTS = {"marian": ">>deu<< "} | dict.fromkeys(["t5", "flan-t5", "mt5"], "translate English to German: ")


def edited_copy(checkpoint, tmp_path, name, **changes):
    folder = shutil.copytree(checkpoint, tmp_path / "edited")
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))
    return folder


def test_the_layout_is_the_tokenizers_own(checkpoint):
    vocabulary, tokenizer = vocabulary_of(checkpoint), transformers.AutoTokenizer.from_pretrained(checkpoint)
    if checkpoint.name in CODES:
        tokenizer.src_lang, tokenizer.tgt_lang = CODES[checkpoint.name]
    expected = tokenizer(PROMPTS.get(checkpoint.name, "") + "the dog waits .", text_target="der Hund wartet .")
    layout = vocabulary.layout("en", "de")
    assert layout.source(vocabulary.encode(["the dog waits ."], "source")) == expected.input_ids
    start = tokenizer.eos_token_id if checkpoint.name in CODES else tokenizer.pad_token_id
    assert layout.target(vocabulary.encode(["der Hund wartet ."], "target")) == [start, *expected.labels]


@pytest.mark.parametrize("text", ["a </s> d", "a<sep>d <pad>", ">>deu<< a", "__de__ de_DE deu_Latn"])
def test_special_tokens_in_text_stay_text(checkpoint, text):
    vocabulary = vocabulary_of(checkpoint, add_separator=True)
    [tokens] = vocabulary.encode([text], "source")
    assert vocabulary.reserved.isdisjoint(tokens)
    assert vocabulary.decode(tokens).replace(" ", "") == text.replace(" ", "")


def test_the_separator_never_takes_a_language_id(checkpoints, tmp_path):
    bare = {"extra_special_tokens": [], "additional_special_tokens": [], "added_tokens_decoder": {}}
    folder = edited_copy(checkpoints["m2m100"], tmp_path, "tokenizer_config.json", **bare)
    (folder / "added_tokens.json").unlink(missing_ok=True)
    listed, unlisted = (vocabulary_of(model, add_separator=True) for model in (checkpoints["m2m100"], folder))
    assert unlisted.layout("af", "zu") == listed.layout("af", "zu")


@pytest.mark.parametrize(
    ("family", "source", "target", "message"),
    [
        ("m2m100", "en", "gsw", r"lacks Swiss German \(gsw\)\. The nearest it has: German \(de\)"),
        ("nllb", "tlh", "de", "lacks Klingon"),
        ("mbart50", "en", "nb", "lacks Norwegian"),
        ("marian", "en", "es", "lacks Spanish"),
        ("marian-pair", "fr", "de", r"lacks French \(fr\) as a source.*English"),
        ("marian-pair", "en", "fr", "as a target"),
        ("t5", "en", "zh", "cannot spell"),
    ],
)
def test_a_missing_language_is_refused(checkpoints, family, source, target, message):
    with pytest.raises(UserError, match=message):
        vocabulary_of(checkpoints[family]).layout(source, target)


@pytest.mark.parametrize(
    ("name", "changes"),
    [("config.json", {"model_type": "bart"}), ("tokenizer_config.json", {"tokenizer_class": "MBartTokenizer"})],
)
def test_another_architecture_is_refused(checkpoints, tmp_path, name, changes):
    with pytest.raises(UserError, match=r"which docmt lacks.*M2M100, NLLB"):
        vocabulary_of(edited_copy(checkpoints["mbart50"], tmp_path, name, **changes))


def test_a_marian_with_a_vocabulary_for_each_side_is_refused(checkpoints, tmp_path):
    folder = edited_copy(checkpoints["marian-pair"], tmp_path, "tokenizer_config.json", separate_vocabs=True)
    shutil.copy(folder / "vocab.json", folder / "target_vocab.json")
    with pytest.raises(UserError, match="separate vocabularies"):
        vocabulary_of(folder)


def test_a_scratch_model_can_write_its_training_text(tmp_path):
    texts = ["你好，世界！", "Vraiment\u00a0? Eh bien…", "10 m² (１０)"]
    write_scratch_model(SCRATCH_MODELS["scratch:tiny"], texts, ["zh", "fr"], tmp_path / "model")
    vocabulary = vocabulary_of(tmp_path / "model")
    assert [*map(vocabulary.decode, vocabulary.encode(texts, "target"))] == texts


def test_a_form_that_normalisation_would_flatten_counts_as_lacking(tmp_path):
    write_scratch_model(SCRATCH_MODELS["scratch:tiny"], ["any text"], ["en"], tmp_path / "model")
    assert "".join(filter(vocabulary_of(tmp_path / "model").lacks, "m2²₂½㎡①ℝé，ﬁ")) == "²₂½㎡①ℝ"


def test_a_mirrors_endless_timeout_does_not_stop_a_download(hub, tmp_path):
    environment = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_CACHE": str(tmp_path)}
    script = "from docmt.vocabulary.location import locate_model; locate_model('google/flan-t5-small')"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert [*tmp_path.glob("*/snapshots/*/config.json")]


@pytest.mark.parametrize("add_separator", [False, True])
def test_a_cached_vocabulary_reads_and_writes_as_transformers_does(checkpoint, add_separator, tmp_path, monkeypatch):
    location, draw = locate_model(str(checkpoint)), random.Random(0)
    fresh = Vocabulary(location, add_separator=add_separator)
    fresh.save(tmp_path)
    tokenizer = type(transformers.AutoTokenizer.from_pretrained(checkpoint)).from_pretrained(tmp_path)
    Vocabulary(location, add_separator=add_separator, cached=True)
    monkeypatch.delattr("docmt.vocabulary.tokenizer.load_tokenizer")
    cached = Vocabulary(location, add_separator=add_separator, cached=True)
    assert (cached.ids, cached.reserved, cached.separator) == (fresh.ids, fresh.reserved, fresh.separator)
    assert cached.layout("en", "de") == fresh.layout("en", "de")

    plain = sorted(set(cached.ids.values()) - cached.reserved)
    outputs = [draw.choices(plain, k=draw.randint(0, 12)) for _ in range(100)]
    texts = [tokenizer.decode(tokens, clean_up_tokenization_spaces=False).strip() for tokens in outputs]
    assert [*map(cached.decode, outputs)] == texts
    assert [*map(cached.pieces, outputs)] == [*map(tokenizer.convert_ids_to_tokens, outputs)]
    texts += ["a </s> b <sep> __de__ 雪 c"]
    assert all(cached.encode(texts, side) == fresh.encode(texts, side) for side in ("source", "target"))
    assert cached.decode([cached.unknown]) == "<unk>"


def test_the_cache_follows_a_tokenizer_that_has_changed(checkpoints, tmp_path):
    folder = shutil.copytree(checkpoints["t5"], tmp_path / "model")
    before = Vocabulary(locate_model(str(folder)), cached=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["Donaudampfschiff"])
    tokenizer.save_pretrained(folder)
    after = Vocabulary(locate_model(str(folder)), cached=True)
    assert after.encode(["Donaudampfschiff"], "source") == [[before.size]]
