import random

import pytest

from docmt.errors import UserError
from docmt.translation.pieces import cut_to_fit
from docmt.translation.requests import Hypothesis
from docmt.translation.translator import Translator
from tests.toy_task import toy_document

CONTEXTS = ["none", "window", "chunk"]


class EchoEngine:
    """A model that copies its source, so that lost or misplaced text shows."""

    def __init__(self, layout, spoil):
        self.layout, self.spoil, self.requests = layout, spoil, []

    def search(self, requests, advance):
        self.requests += requests
        return [self.spoil(request) or self._echo(request) for request in requests]

    def _echo(self, request):
        sentences = self.layout.split(request.source[1:-1])[-request.sentences :]
        return Hypothesis(self.layout.target(sentences)[2:-1], complete=True)


def echoing(checkpoints, context, spoil=lambda _: None, **options):
    translator = Translator(checkpoints["nllb"], "en", "de", context=context, **options)
    translator._engine = EchoEngine(translator.layout, spoil)
    return translator


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("seed", range(5))
def test_every_segment_comes_back_in_its_place(checkpoints, context, seed):
    draw = random.Random(seed)
    sentences = [row[0] for _ in range(5) for row in toy_document(draw)]
    awkward = ["", "  ", " it is red .\t", " ".join(sentences * 3), " ".join(["dog"] * 400), "a </s> d <sep> a"]
    documents = [draw.choices(sentences + awkward, k=draw.randrange(12)) for _ in range(6)]
    translator = echoing(checkpoints, context, context_sentences=3)
    assert translator.translate(documents) == documents
    for request in translator._engine.requests:
        assert max(len(request.source), len(request.prefix) + request.max_tokens - 1) <= 128


def test_context_is_the_earlier_draft_of_the_same_document(checkpoints):
    translator = echoing(checkpoints, "window")
    translator.translate([["the dog", "", "it is", "red"], ["the cat"]])
    spell = translator.vocabulary.decode
    second_pass = [
        (spell(request.source[1:-1]), spell(request.prefix[2:])) for request in translator._engine.requests[4:]
    ]
    assert second_pass == [("the dog<sep> it is", "the dog<sep>"), ("it is<sep> red", "it is<sep>")]


@pytest.mark.parametrize(
    ("context", "failure"),
    [("window", Hypothesis([], True)), ("window", Hypothesis([9], False)), ("chunk", Hypothesis([9], False))],
)
def test_a_failed_pass_falls_back_to_the_draft(checkpoints, context, failure):
    translator = echoing(
        checkpoints, context, lambda request: translator.layout.separator in request.source and failure
    )
    documents = [["the dog waits .", "it is red .", "it is sad ."]]
    assert translator.translate(documents) == documents
    assert translator.tally.fell_back == translator.tally.in_context == (2 if context == "window" else 3)


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_random_model_still_gives_a_segment_for_each(checkpoint, context):
    documents = [["the dog waits .", "", "it is red . " * 30], [], ["it"]]
    outputs = Translator(checkpoint, "en", "de", context=context, beam=2).translate(documents)
    assert [[*map(bool, document)] for document in outputs] == [[True, False, True], [], [True]]
    assert not any(token in str(outputs) for token in ("<sep>", "<unk>", "<pad>", "</s>"))


def test_the_direction_comes_from_the_model_where_it_has_one(checkpoints):
    translator = Translator(checkpoints["marian-pair"])
    assert (translator.source, translator.target, translator.context) == ("en", "de", "none")
    with pytest.raises(UserError, match="Choose with --tgt"):
        Translator(checkpoints["nllb"], "en")


@pytest.mark.parametrize("seed", range(30))
def test_pieces_fit_and_rejoin(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices(["word", " ", ". ", ", ", "。", "字", "x" * 50], k=draw.randrange(1, 200)))
    pieces = cut_to_fit(text, lambda piece: len(piece) <= 20)
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= 20 for piece in pieces)


def test_a_cut_prefers_the_end_of_a_sentence():
    assert cut_to_fit("One two. Three, four five six.", lambda piece: len(piece) < 25) == [
        "One two. ",
        "Three, four five six.",
    ]
