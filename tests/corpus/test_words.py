import random
from itertools import chain

import pytest
from sentencepiece import SentencePieceTrainer

from docmt.corpus.words import WordEncoder
from docmt.vocabulary.scratch import SCRATCH_MODELS, write_scratch_model
from tests.parity import vocabulary_of

PARTS = [
    "the",
    "dog",
    "Tür",
    "ist",
    ".",
    " ",
    " ",
    " ",
    "  ",
    "\u00a0",
    "\t",
    "\n",
    "☃",
    "</s>",
    "<sep>",
    "…",
    "\u200b",
    "▁",
]


def assert_same_tokens(vocabulary, texts, side="source"):
    tokens, lengths = WordEncoder(vocabulary, side).encode(texts)
    expected = vocabulary.encode(texts, side)
    assert (tokens.tolist(), lengths.tolist()) == (list(chain(*expected)), [*map(len, expected)])


@pytest.mark.parametrize("side", ["source", "target"])
def test_words_give_the_tokens_of_their_sentence(checkpoint, side):
    draw = random.Random(0)
    odd = [("".join(draw.choices(PARTS, k=draw.randrange(8))) + ".").strip() for _ in range(500)]
    # After the sentences on which the encoder decides to go by words.
    assert_same_tokens(vocabulary_of(checkpoint), ["the dog is here ."] * 200 + odd, side)


def test_pieces_that_span_words_are_kept(tmp_path):
    texts = ["the dog is here", "the cat is there"] * 50
    write_scratch_model(SCRATCH_MODELS["scratch:tiny"], texts, ["en", "de"], tmp_path / "model")
    for side in ("source", "target"):
        with (tmp_path / f"model/{side}.spm").open("wb") as stream:
            options = {"model_type": "bpe", "vocab_size": 30, "split_by_whitespace": False, "minloglevel": 2}
            SentencePieceTrainer.train(sentence_iterator=iter(texts), model_writer=stream, **options)
    assert_same_tokens(vocabulary_of(tmp_path / "model"), texts)


def test_real_text_with_a_real_tokenizer(corpora, hub):
    texts = [
        line.strip() for path in sorted(corpora.glob("ntrex/news*")) for line in path.read_text("utf-8").split("\n")
    ]
    assert_same_tokens(vocabulary_of("google-t5/t5-small"), texts)
