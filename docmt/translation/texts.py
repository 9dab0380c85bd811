"""From segments to the sentences that the model reads, and from their outputs back to text."""

from collections.abc import Iterable
from itertools import pairwise

from docmt.translation.contexts import Passes, Sentence
from docmt.translation.segments import Segment
from docmt.translation.spans import says_nothing
from docmt.translation.tags import Tagged
from docmt.windows import offsets_of


class Texts:
    def __init__(self, texts: Iterable[str], source: str, target: str, passes: Passes) -> None:
        self._languages, self._passes = (source, target), passes
        self._tagged = [*map(Tagged, texts)]
        lacks = passes.vocabulary.lacks
        self._segments = [Segment(tagged.bare, source, target, lacks, passes.fits) for tagged in self._tagged]
        self.sentences = passes.sentences([piece for segment in self._segments for piece in segment.pieces])
        # For each segment, and for the end.
        self.first_sentences = offsets_of([len(segment.pieces) for segment in self._segments])

    def readings(self) -> list[list[Sentence]]:
        return [self.sentences[start:stop] for start, stop in pairwise(self.first_sentences)]

    def translations(self) -> list[str]:
        """Of each segment, once the passes have given the sentences their outputs."""
        outputs = map(self._output, self.sentences)
        in_parts = [
            (tagged, segment.parts(outputs)) for tagged, segment in zip(self._tagged, self._segments, strict=True)
        ]
        answers = self._answers([question for tagged, parts in in_parts for question in tagged.questions(parts)])
        return [tagged.restore(parts, answers) for tagged, parts in in_parts]

    def _output(self, sentence: Sentence) -> str:
        # A model with byte tokens can write a line break, which would add a segment to plain text.
        text = " ".join(self._passes.vocabulary.decode(sentence.output).splitlines())
        # Where every try gave nothing, the source is better than a gap.
        return sentence.text if says_nothing(text) else text

    def _answers(self, questions: list[str]) -> dict[str, str]:
        if not questions:
            return {}
        asked = Texts(questions, *self._languages, self._passes)
        self._passes.translate_each(asked.sentences, "Placing tags", beams=1)
        return dict(zip(questions, asked.translations(), strict=True))
