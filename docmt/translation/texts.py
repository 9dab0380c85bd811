"""From segments to the sentences that the model reads, and from their outputs back to text."""

from collections.abc import Iterable
from itertools import chain, islice

from docmt.translation.contexts import Passes, Sentence
from docmt.translation.messages import Message
from docmt.translation.placing import Placing
from docmt.translation.segments import Segment
from docmt.translation.tags import Tagged
from docmt.windows import offsets_of


class Texts:
    def __init__(self, texts: Iterable[str], source: str, target: str, passes: Passes) -> None:
        self._languages, self._passes = (source, target), passes
        self._messages = [*map(Message, texts)]
        self._tagged = [Tagged(text) for message in self._messages for text in message.texts]
        self._segments = [Segment(tagged.bare, source, target, passes.vocabulary.lacks) for tagged in self._tagged]
        # All are tokenised in one call, and the rare segment with too long a sentence is then cut up anew.
        found = iter(passes.sentences([piece for segment in self._segments for piece in segment.pieces]))
        uncut = [[*islice(found, len(segment.pieces))] for segment in self._segments]
        fitting = (own if all(map(self._fits, own)) else self._cut_to_fit(row) for row, own in enumerate(uncut))
        # For each segment, the sentences that the model reads.
        self.readings = [[*chain.from_iterable(islice(fitting, len(message.texts)))] for message in self._messages]
        self.sentences = [*chain.from_iterable(self.readings)]
        # For each segment, and for the end.
        self.first_sentences = offsets_of([*map(len, self.readings)])

    def translations(self) -> list[str]:
        """Of each segment, once the passes have translated the sentences."""
        outputs = (sentence.translation for sentence in self.sentences)
        pairs = zip(self._tagged, self._segments, strict=True)
        placings = [Placing(tagged, segment.parts(outputs)) for tagged, segment in pairs]
        answers = self._answers([*dict.fromkeys(question for placing in placings for question in placing.questions)])
        translated = (placing.with_tags(answers) for placing in placings)
        return [message.translation(translated) for message in self._messages]

    def _fits(self, sentence: Sentence) -> bool:
        return len(sentence.source) <= self._passes.sentence_tokens

    def _cut_to_fit(self, row: int) -> list[Sentence]:
        def fits(text: str) -> bool:
            return self._fits(*self._passes.sentences([text]))

        self._segments[row] = Segment(self._tagged[row].bare, *self._languages, self._passes.vocabulary.lacks, fits)
        return self._passes.sentences(self._segments[row].pieces)

    def _answers(self, questions: list[str]) -> dict[str, str]:
        if not questions:
            return {}
        asked = Texts(questions, *self._languages, self._passes)
        self._passes.translate_each(asked.sentences, "Placing tags", beams=1)
        return dict(zip(questions, asked.translations(), strict=True))
