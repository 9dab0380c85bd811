import random
import re
from functools import partial

import pytest

from docmt import Translator, UserError
from docmt.engines.requests import Hypothesis
from tests.toy_task import toy_document
from tests.translation.echo import echoing

CONTEXTS = ["none", "window", "chunk"]


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("seed", range(5))
def test_every_segment_comes_back_in_its_place(checkpoints, context, seed):
    draw = random.Random(seed)
    sentences = [row[0] for _ in range(5) for row in toy_document(draw)]
    awkward = ["", "  ", " it is red .\t", " ".join(sentences * 3), " ".join(["dog"] * 400), "a </s> d <sep> a"]
    awkward += ["***", "12", "<b>it is</b> {red} 🙂", "see www.x.org/a, Señor Łukasz.\u2028it is\x0c"]
    documents = [draw.choices(sentences + awkward, k=draw.randrange(12)) for _ in range(6)]
    translator = echoing(checkpoints, context, context_sentences=3)
    assert translator.translate(documents).documents == documents
    for request in translator._engine.requests:
        assert max(len(request.source), len(request.prefix) + request.max_tokens - 1) <= 128


def test_context_is_the_earlier_draft_of_the_same_document(checkpoints):
    translator = echoing(checkpoints, "window")
    translator.translate([["the dog", "", "it is", "red"], ["the cat"]])
    spell = translator.vocabulary.decode
    second_pass = [
        (spell(request.source[1:-1]), spell(request.prefix[2:])) for request in translator._engine.requests[3:5]
    ]
    assert second_pass == [("the dog<sep> it is", "the dog<sep>"), ("it is<sep> red", "it is<sep>")]
    # Drafts are greedy, and every output has had the full beam.
    assert translator._engine.beams == [1, 1, 1, 4, 4, 4, 4]


def test_a_repeated_sentence_is_searched_once(checkpoints):
    translator, documents = echoing(checkpoints, "none"), [["the dog", "it", "the dog"], ["it"]]
    assert translator.translate(iter(documents)).documents == documents and len(translator._engine.requests) == 2


@pytest.mark.parametrize("text", ["", "\n", "it", " it \n\n<d>\nit\u2028is\x85red\x0cit\ris\n"])
def test_text_comes_back_line_for_line(checkpoints, text):
    assert echoing(checkpoints, "window").translate_text(text) == re.sub("[\u2028\x85\x0c\r]", " ", text)


@pytest.mark.parametrize("documents", ["the dog", ["the dog"]])
def test_a_string_is_not_taken_for_a_list_of_letters(checkpoints, documents):
    with pytest.raises(TypeError, match="translate_text"):
        echoing(checkpoints, "none").translate(documents)


def test_an_ensemble_needs_one_vocabulary(checkpoints):
    with pytest.raises(UserError, match="another vocabulary"):
        Translator(checkpoints["t5"], "en", "de", ensemble=[checkpoints["marian"]])
    first = partial(Translator, checkpoints["mt5"], "en", "de", engine="torch")
    alone = first().translate_text("the dog")
    assert first(ensemble=[checkpoints["mt5"]]).translate_text("the dog") == alone
    assert first(ensemble=[checkpoints["t5"]]).translate_text("the dog") != alone


@pytest.mark.parametrize(
    ("context", "failure"),
    [("window", Hypothesis([], True)), ("window", Hypothesis([9], False)), ("chunk", Hypothesis([9], False))],
)
def test_a_failed_pass_falls_back_to_the_draft(checkpoints, context, failure):
    translator = echoing(
        checkpoints, context, lambda request: translator.layout.separator in request.source and failure
    )
    documents = [["the dog waits .", "it is red .", "it is sad ."]]
    translation = translator.translate(documents)
    assert (translation.documents, translation.doubts) == (documents, {})
    assert [sentence.fell_back for sentence in translation.sentences] == [context == "chunk", True, True]


@pytest.mark.parametrize(
    ("last", "second_pass", "is_kept"),
    [
        ("it is red .", "the dog waits here .", False),
        ("it is red .", "it is red , it is red .", False),
        # The context has mended a term.
        ("it is red .", "the dog is red .", True),
        # The source says it again too.
        ("the dog waits here too .", "the dog waits here .", True),
    ],
)
def test_a_second_pass_may_not_say_things_again(checkpoints, last, second_pass, is_kept):
    translator = echoing(
        checkpoints, "window", lambda request: answers.get(translator.vocabulary.decode(request.prefix[2:]))
    )
    [tokens] = translator.vocabulary.encode([second_pass], "target")
    answers = {"the dog waits here .<sep>": Hypothesis(tokens, True)}
    [[*_, output]] = translator.translate([["the cat is sad .", "the dog waits here .", last]]).documents
    assert output == (second_pass if is_kept else last)


@pytest.mark.parametrize(
    ("second_pass", "score", "is_kept"),
    [("the moon was calm .", -1, False), ("the moon was calm .", 0, True), ("it is red and calm .", -1, True)],
)
def test_a_rewritten_sentence_must_be_likelier_than_it_is_alone(checkpoints, second_pass, score, is_kept):
    translator = echoing(
        checkpoints, "window", lambda request: request.may_be_empty and Hypothesis(tokens, True, score)
    )
    [tokens] = translator.vocabulary.encode([second_pass], "target")
    [[_, output]] = translator.translate([["the dog waits .", "it is red and sad ."]]).documents
    assert output == (second_pass if is_kept else "it is red and sad .")


def test_chunks_are_short_for_a_model_that_was_not_trained_on_them(checkpoints):
    translator = echoing(checkpoints, "chunk")
    translator.translate([[" ".join(["it"] * count) for count in range(1, 11)]])
    assert [request.sentences for request in translator._engine.requests] == [4, 4, 2]


def test_each_sentence_of_a_line_is_translated_and_wordless_lines_are_not(checkpoints):
    translator = echoing(checkpoints, "none")
    translation = translator.translate([["Hund is red. Hund wartet!", "***", "1,024", "https://x.org/a", "a@b.org"]])
    assert [sentence.text for sentence in translation.sentences] == ["Hund is red.", "Hund wartet!"]


LONG = "the dog is here and the cat is there, the moon is sad and the house is calm"


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("share_that_works", [1, 0.5])
@pytest.mark.parametrize("failure", [Hypothesis([9], True), Hypothesis([9, 8] * 20, True), Hypothesis([9] * 9, False)])
def test_a_doubtful_output_is_retried(checkpoints, context, share_that_works, failure):
    translator = echoing(checkpoints, context, lambda request: len(request.source) > size and failure)
    size = len(translator.vocabulary.encode([LONG], "source")[0]) * share_that_works
    translation = translator.translate([[LONG]])
    assert (translation.documents, translation.doubts) == ([[LONG]], {})


def test_what_stays_doubtful_is_listed_and_is_no_context(checkpoints, caplog):
    def fails_on_the_moon(request):
        return "moon" in translator.vocabulary.decode(request.source) and Hypothesis([9] * 9, False)

    translator = echoing(checkpoints, "window", fails_on_the_moon)
    output = translator.translate_text("<d>\nthe dog\nthe moon\nit is\nred\n")
    assert output.endswith("\nit is\nred\n")
    assert "Line 3: the translation does not end." in caplog.text
    assert not any(request.prefix[2:11] == [9] * 9 for request in translator._engine.requests)


@pytest.mark.parametrize(("beam", "searches"), [(1, [1, 4]), (3, [3, 1])])
def test_an_output_without_words_is_searched_again_and_else_is_the_source(checkpoints, beam, searches):
    translator = echoing(checkpoints, "none", lambda _: Hypothesis(marks, True), beam=beam)
    [marks] = translator.vocabulary.encode(["! X1 ?"], "target")
    translation = translator.translate([["dog {a}"]])
    assert (translation.documents, translation.doubts) == ([["dog {a}"]], {0: "is empty"})
    assert translator._engine.beams == searches


def test_a_sentence_that_comes_back_untranslated_is_doubtful_but_names_are_not(checkpoints, monkeypatch):
    monkeypatch.undo()  # Elsewhere the echo stands for a translation.
    lines = ["the dog is here and it is red", "Der Hund Die Katze Der Mond Das Haus 12", "it is red"]
    translation = echoing(checkpoints, "window").translate([lines])
    assert (translation.documents, translation.doubts) == ([lines], {0: "is still in the source language"})


def test_an_output_without_its_stand_in_is_searched_again(checkpoints):
    def drops_it_once(_):
        return len(translator._engine.requests) == 1 and Hypothesis(without, True)

    translator = echoing(checkpoints, "none", drops_it_once)
    [without] = translator.vocabulary.encode(["the dog"], "target")
    translation = translator.translate([["the dog is {a} here"]])
    assert (translation.documents, translation.doubts) == ([["the dog is {a} here"]], {})


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_doubtful_outputs_the_less_spoilt_stands(checkpoints, order):
    translator = echoing(checkpoints, "none", lambda _: next(answers))
    [without] = translator.vocabulary.encode(["the dog"], "target")
    answers = iter([Hypothesis(without, True), Hypothesis([9] * 20, False)][::order])
    translation = translator.translate([["dog {a}"]])
    assert translation.documents == [["the dog {a}"]] and "has no place" in translation.doubts[0]


def test_a_repetition_that_the_source_has_is_no_loop(checkpoints):
    translation = echoing(checkpoints, "none").translate([["no, " * 9 + "no"]])
    assert not translation.doubts and not translation.sentences[0].retried


@pytest.mark.parametrize(("context", "engine"), [("none", "torch"), ("window", "ctranslate2"), ("chunk", "auto")])
def test_a_random_model_still_gives_a_segment_for_each(checkpoint, context, engine):
    documents = [["the dog waits .", "", "it is red , " * 30], [], ["it"]]
    outputs = Translator(checkpoint, "en", "de", context=context, beam=2, engine=engine).translate(documents).documents
    assert [[*map(bool, document)] for document in outputs] == [[True, False, True], [], [True]]
    assert not any(token in str(outputs) for token in ("<sep>", "<unk>", "<pad>", "</s>"))


def test_the_direction_comes_from_the_model_where_it_has_one(checkpoints):
    translator = Translator(checkpoints["marian-pair"])
    assert (translator.source, translator.target, translator.context) == ("en", "de", "none")
    with pytest.raises(UserError, match="Choose with --tgt"):
        Translator(checkpoints["nllb"], "en")


def test_t5_small_carries_what_it_cannot_spell(hub):
    lines = ["Señor Łukasz lives in Kraków.", "Write to help@example.org, {name}! We read 北京 news 🙂"]
    [[first, second]] = Translator("google-t5/t5-small", "en", "de").translate([lines]).documents
    assert "Señor Łukasz" in first
    assert [second.count(span) for span in ("help@example.org", "{name}", "北京", "🙂")] == [1, 1, 1, 1]


def test_the_first_t5_is_refused_a_direction_that_it_would_answer_in_german(hub):
    with pytest.raises(UserError, match="has learnt en to de, en to fr, en to ro, not en to it"):
        Translator("google-t5/t5-small", "en", "it")
    assert Translator("google-t5/t5-small", "de", "en", any_direction=True).target == "en"
    assert Translator("google/flan-t5-small", "de", "en").target == "en"


def test_what_is_no_text_is_named(checkpoints):
    with pytest.raises(TypeError, match="must be a string, not nan"):
        echoing(checkpoints, "none").translate([["the dog", float("nan")]])
    with pytest.raises(TypeError, match="takes a string"):
        echoing(checkpoints, "none").translate_text(["the dog"])
