"""The log-probability that a model gives to translations of a sentence, in each context mode."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.models.checkpoint import load_model
from docmt.models.memory.model import MemoryModel
from docmt.models.memory.text import Text
from docmt.models.packing import pack, to_device
from docmt.progress import track
from docmt.translation.translator import Translator
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Side
from docmt.windows import WINDOW_TOKENS, offsets_of, ranges

_BATCH_TOKENS = 4096
_LOGIT_ROWS = 256
_MOST_SENTENCE_TOKENS = 2048

Sentence = tuple[int, ...]


class _Prompt(NamedTuple):
    """What the model reads before a translation. `sources` ends with the sentence itself."""

    sources: tuple[Sentence, ...]
    targets: tuple[Sentence, ...]


# A prompt with its translations.
_Group = tuple[_Prompt, list[Sentence]]


class Likelihood:
    """Reads context as the translator does, but with given translations in place of its drafts."""

    def __init__(self, translator: Translator) -> None:
        self.vocabulary, self.layout = translator.vocabulary, translator.layout
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        has_memory = translator.context == "memory"
        self.memory = MemoryModel(self.vocabulary, self.layout).to(self.device).eval() if has_memory else None
        model = self.memory.transformer if self.memory else load_model(self.vocabulary.without_memory())
        self.model = model.to(self.device)
        # The other modes read as many as fit.
        self.most_earlier = {"none": 0, "window": translator.context_sentences}.get(translator.context)

    @torch.inference_mode()
    def __call__(self, cases: Sequence[tuple[Sequence[tuple[str, str]], str, str]]) -> list[float]:
        """A case is earlier sentences with their translations, a sentence, and the translation to score.

        Cases that come to the same tokens are computed once, so that they tie exactly.
        """
        earlier = [pair for pairs, _, _ in cases for pair in pairs]
        sources = self._encode([*(text for text, _ in earlier), *(case[1] for case in cases)], "source")
        targets = self._encode([*(text for _, text in earlier), *(case[2] for case in cases)], "target")
        keys = [
            (self._prompt([(sources[x], targets[y]) for x, y in pairs], sources[sentence]), targets[translation])
            for pairs, sentence, translation in cases
        ]
        groups: dict[_Prompt, list[Sentence]] = {}
        for prompt, translation in dict.fromkeys(keys):
            groups.setdefault(prompt, []).append(translation)
        found: dict[tuple[_Prompt, Sentence], float] = {}
        with track("Scoring", len(set(keys)), "translations") as advance:
            for batch in _batches(groups):
                scored = [(prompt, translation) for prompt, translations in batch for translation in translations]
                found.update(zip(scored, self._log_probabilities(batch), strict=True))
                advance(len(scored))
        return [found[key] for key in keys]

    def _encode(self, texts: list[str], side: Side) -> dict[str, Sentence]:
        texts = list(dict.fromkeys(texts))
        encoded = dict(zip(texts, map(tuple, self.vocabulary.encode([*map(clean_segment, texts)], side)), strict=True))
        limit = min(self.vocabulary.location.positions - self.layout.overhead - 1, _MOST_SENTENCE_TOKENS)
        for text, tokens in encoded.items():
            if len(tokens) > limit:
                raise UserError(f'"{text[:40]}…" has {len(tokens):,} tokens, and the limit is {limit:,}. Shorten it.')
        return encoded

    def _prompt(self, earlier: list[tuple[Sentence, Sentence]], sentence: Sentence) -> _Prompt:
        """With as much context as the mode reads. The translation has no say, so all get the same."""
        earlier = earlier[::-1][: self.most_earlier]
        if not self.memory:
            budget = min(WINDOW_TOKENS, self.vocabulary.location.positions) - self.layout.overhead
            # Twice the sentence's length leaves its translation room.
            spent = np.cumsum([max(map(len, pair)) + 1 for pair in earlier]) + 2 * len(sentence) + 1
            earlier = earlier[: np.sum(spent <= budget)]
        return _Prompt((*(x for x, _ in earlier[::-1]), sentence), tuple(y for _, y in earlier[::-1]))

    def _log_probabilities(self, batch: list[_Group]) -> list[float]:
        """Of each translation's own tokens and its end token."""
        inputs, labels = [], []
        for prompt, translations in batch:
            prefix = self.layout.forced_prefix([] if self.memory else _lists(prompt.targets))
            inputs += [[*prefix, *translation] for translation in translations]
            labels += [[*translation, self.layout.end] for translation in translations]
        states = self._states(batch, inputs)  # [input tokens, d]
        wanted = pack(labels, self.device)
        first_scored = offsets_of([*map(len, inputs)])[1:] - wanted.lengths
        rows = to_device(ranges(first_scored, wanted.lengths), self.device)
        slices = zip(states[rows].split(_LOGIT_ROWS), wanted.tokens.split(_LOGIT_ROWS), strict=True)
        losses = torch.cat([F.cross_entropy(self.model.logits(part), ids, reduction="none") for part, ids in slices])
        return (-np.add.reduceat(losses.cpu().double().numpy(), offsets_of(wanted.lengths)[:-1])).tolist()

    def _states(self, batch: list[_Group], inputs: list[Tokens]) -> Tensor:
        prompts, counts = [prompt for prompt, _ in batch], [len(translations) for _, translations in batch]
        if self.memory:  # Each prompt is a document. No sentence reads itself, so the last needs no translation.
            text = Text(
                sources=[source for prompt in prompts for source in _lists(prompt.sources)],
                drafts=[target for prompt in prompts for target in (*_lists(prompt.targets), [])],
                bounds=offsets_of([len(prompt.sources) for prompt in prompts]),
            )
            return self.memory(text, np.repeat(text.bounds[1:] - 1, counts), inputs)
        sources = pack([self.layout.source(_lists(prompt.sources)) for prompt in prompts], self.device)
        targets = pack(inputs, self.device)
        return self.model(sources, targets, np.add.reduceat(targets.lengths, offsets_of(counts)[:-1]))


def _lists(sentences: Sequence[Sentence]) -> list[Tokens]:
    return [*map(list, sentences)]


def _batches(groups: dict[_Prompt, list[Sentence]]) -> Iterator[list[_Group]]:
    """Of similar lengths, since attention pads."""

    def size(group: _Group) -> int:
        prompt, translations = group
        return sum(map(len, (*prompt.sources, *prompt.targets * len(translations), *translations))) + 1

    batch: list[_Group] = []
    tokens = 0
    for group in sorted(groups.items(), key=size, reverse=True):
        if batch and tokens + size(group) > _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
        batch.append(group)
        tokens += size(group)
    yield batch
