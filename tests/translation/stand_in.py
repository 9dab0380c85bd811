"""Segments go the whole way to the model and back, but the model is a function from text to text."""

from types import SimpleNamespace

from docmt.translation.contexts import Sentence
from docmt.translation.texts import Texts

MARKUP_LOOKALIKES = ["*", "**", "_", "`", "[a](b)", "![", "<i", "< script>", "&amp;", "|", "#", "1.", "-", ">", "\\"]
MARKUP_LOOKALIKES += ["$x$", "~~", "{", '"', "'", ":", "!", "(", "-->", "==="]


def translate_with(rewrite, segments, source="en", target="de"):
    def translate_each(sentences, *_, **__):
        for sentence in sentences:
            sentence.translation = rewrite(sentence.text)

    passes = SimpleNamespace(
        vocabulary=SimpleNamespace(lacks=lambda _: False),
        sentence_tokens=400,
        sentences=lambda pieces: [Sentence(piece, [*piece]) for piece in pieces],
        translate_each=translate_each,
    )
    texts = Texts(segments, source, target, passes)
    translate_each(texts.sentences)
    return texts.translations()


def translate_file(file, rewrite, source="en", target="de"):
    [document] = file.documents(source)
    return file.translated([translate_with(rewrite, document.segments, source, target)], source, target)


def careless(draw):
    """A model that moves and drops words, and writes what looks like markup."""

    def rewrite(text):
        words = [word for word in text.upper().split() if draw.random() < 0.9] + ["NEU"] * 6
        words += draw.choices(MARKUP_LOOKALIKES, k=2)
        return " ".join(draw.sample(words, len(words)))

    return rewrite
