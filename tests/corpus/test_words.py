import random
from itertools import chain

import pytest
from sentencepiece import SentencePieceTrainer

from docmt.corpus.words import WordEncoder
from docmt.vocabulary.scratch import SCRATCH_MODELS, write_scratch_model
from tests.parity import vocabulary_of

PARTS = ["the", "dog", "Tür", "ist", ".", " ", " ", " ", "  ", "</s>", "<sep>", *"\u00a0\t\n☃…\u200b▁"]
# Each of these makes one grapheme with a space beside it.
PARTS += "\u0301\u200d\u0600"


def odd_texts(count):
    """After the sentences on which the encoder decides to go by words."""
    draw = random.Random(0)
    odd = [("".join(draw.choices(PARTS, k=draw.randrange(8))) + ".").strip() for _ in range(count)]
    return ["the dog is here ."] * 200 + odd


def assert_same_tokens(vocabulary, texts, side="source"):
    tokens, lengths = WordEncoder(vocabulary, side).encode(texts)
    expected = vocabulary.encode(texts, side)
    assert (tokens.tolist(), lengths.tolist()) == (list(chain(*expected)), [*map(len, expected)])


@pytest.mark.parametrize("side", ["source", "target"])
def test_words_give_the_tokens_of_their_sentence(checkpoint, side):
    assert_same_tokens(vocabulary_of(checkpoint), odd_texts(500), side)


def test_pieces_that_span_words_are_kept(tmp_path):
    texts = ["the dog is here", "the cat is there"] * 50
    write_scratch_model(SCRATCH_MODELS["scratch:tiny"], texts, ["en", "de"], tmp_path / "model")
    for side in ("source", "target"):
        with (tmp_path / f"model/{side}.spm").open("wb") as stream:
            options = {"model_type": "bpe", "vocab_size": 30, "split_by_whitespace": False, "minloglevel": 2}
            SentencePieceTrainer.train(sentence_iterator=iter(texts), model_writer=stream, **options)
    assert_same_tokens(vocabulary_of(tmp_path / "model"), texts)


@pytest.mark.parametrize("model", ["google-t5/t5-small", "deltalm:FacebookAI/xlm-roberta-base"])
def test_real_text_with_a_real_tokenizer(corpora, hub, model):
    texts = [
        line.strip() for path in sorted(corpora.glob("ntrex/news*")) for line in path.read_text("utf-8").split("\n")
    ]
    assert_same_tokens(vocabulary_of(model), odd_texts(5_000) + texts)
