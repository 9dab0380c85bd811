"""The end of `train`: translating dev before and after, to choose the context and never to keep a worse model."""

import random
from pathlib import Path

from docmt.choices import Context
from docmt.corpus.dataset import Dataset
from docmt.formats import read_file
from docmt.progress import log
from docmt.scoring.comparison import Comparison, Text
from docmt.scoring.measures import measure
from docmt.training.checkpoints import Standing
from docmt.training.run import Run
from docmt.training.settings import Settings
from docmt.translation.translator import Translator
from docmt.vocabulary.card import CARD_FILE, ModelCard, Trial
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import SCRATCH_MODELS
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import WINDOW_SENTENCES

# In d-BLEU. A smaller difference is noise, and context mends pronouns that BLEU hardly sees.
_CLEAR_DIFFERENCE = 0.3
# With fewer, the noise is larger.
_STEADY_SEGMENTS = 1_000
# A short run is judged on part of dev, so that the verdict takes at most as long as the training.
_TRAINED_TOKENS_PER_SEGMENT, _FEWEST_SEGMENTS, _MOST_SEGMENTS = 70, 100, 2_000
_PASSAGE_SEGMENTS = 16


def judge(dataset: Dataset, out: Path, standing: Standing) -> ModelCard:
    """The card of the model that the finished run in `out` keeps. A model is judged once."""
    with (run := Run(out)).held():
        card = ModelCard.read(run.model / CARD_FILE)
        return card if card.trials else _judge(dataset, run, card, standing)


def _judge(dataset: Dataset, run: Run, card: ModelCard, standing: Standing) -> ModelCard:
    settings = Settings(**card.settings)
    segments = standing.update * settings.batch_tokens // _TRAINED_TOKENS_PER_SEGMENT
    dev = _Dev(dataset, min(max(segments, _FEWEST_SEGMENTS), _MOST_SEGMENTS), settings.beam)
    start = _starting_model(run, settings)
    before = dev.trial(start, "starting") if start else None
    tried = _try_contexts(dev, run.model, settings, has_time=segments >= 2 * dev.segments)
    loss_has_risen = standing.starting_loss is not None and card.dev_loss > standing.starting_loss
    contenders = tried if settings.keep_trained or not before else no_worse_than(before, tried, loss_has_risen)
    kept = choose_context(contenders, dev.segments)
    card = card.model_copy(
        update={
            "context": kept.context,
            "context_sentences": kept.sentences,
            "trials": [*filter(None, [before]), *tried],
        }
    )
    kept.is_kept = True
    if kept is before:
        return _go_back(run, settings, card, standing)
    card.write(run.model / CARD_FILE)
    return card


def no_worse_than(start: Trial, trials: list[Trial], loss_has_risen: bool) -> list[Trial]:
    """Or else the start itself. Where d-BLEU cannot tell two apart, as when both score nothing, the loss does."""
    return [trial for trial in trials if (trial.d_bleu, not loss_has_risen) > (start.d_bleu, False)] or [start]


def choose_context(trials: list[Trial], segments: int) -> Trial:
    """The first, unless another is clearly better than the choice so far."""
    chosen, *others = trials
    for trial in others:
        # More sentences double the time of every later translation, so they need twice the lead.
        if trial.d_bleu > chosen.d_bleu + _margin(segments) * (2 if trial.sentences > 1 else 1):
            chosen = trial
    return chosen


def _margin(segments: int) -> float:
    return _CLEAR_DIFFERENCE * max(_STEADY_SEGMENTS / segments, 1) ** 0.5


def openings(lengths: list[int], segments: int) -> list[int]:
    """How much to take from the start of each document, so that `segments` come from many and keep their context."""
    taken, order = [0] * len(lengths), random.Random(0).sample(range(len(lengths)), len(lengths))
    while segments and (order := [number for number in order if taken[number] < lengths[number]]):
        for number in order:
            more = min(_PASSAGE_SEGMENTS, lengths[number] - taken[number], segments)
            taken[number], segments = taken[number] + more, segments - more
    return taken


class _Dev:
    def __init__(self, dataset: Dataset, segments: int, beam: int) -> None:
        """At most so many of its segments."""
        self.languages, self.beam = (dataset.info.source, dataset.info.target), beam
        sides = [*map(read_file(dataset.folder / "dev.jsonl").documents, self.languages)]
        lengths = openings([len(document.segments) for document in sides[0]], segments)
        self.segments = sum(lengths)
        self.sources, self.references = (
            [document.segments[:length] for document, length in zip(side, lengths, strict=True) if length]
            for side in sides
        )

    def trial(
        self, model: str | Path, name: str, context: Context | None = None, sentences: int | None = None
    ) -> Trial:
        translator = Translator(
            model, *self.languages, context=context, context_sentences=sentences, beam=self.beam, any_direction=True
        )
        trial = Trial(
            model=name,
            context=translator.context,
            sentences=translator.context_sentences,
            d_bleu=0,
            segments=self.segments,
        )
        log.info("Translating dev with the %s model, context %s.", name, trial.way)
        output, titles = translator.translate(self.sources).documents, [""] * len(self.sources)
        comparison = Comparison(titles, [Text("", self.references)], [Text("", output)], language=self.languages[1])
        [bleu] = measure(comparison, ["d-bleu"])
        trial.d_bleu = float(bleu.formula(bleu.statistics.sum(1))[0])
        return trial


def _starting_model(run: Run, settings: Settings) -> str | Path | None:
    if settings.memory:
        return run.sentence_model
    return None if settings.model in SCRATCH_MODELS else settings.model


def _try_contexts(dev: _Dev, model: Path, settings: Settings, has_time: bool) -> list[Trial]:
    """In order of preference."""
    trials = [dev.trial(model, "trained", settings.context, 1)]
    if settings.context == "window" and settings.choose_context:
        trials.append(dev.trial(model, "trained", "none", 1))
        # The last trial doubles the verdict's time, so it needs a hope of winning.
        if trials[0].d_bleu - trials[1].d_bleu > _margin(dev.segments) * (-1 if has_time else 1):
            trials.append(dev.trial(model, "trained", "window", max(WINDOW_SENTENCES) - 1))
    return trials


def _go_back(run: Run, settings: Settings, card: ModelCard, standing: Standing) -> ModelCard:
    """Make the run translate as its starting model does."""
    if settings.memory:  # Its folder holds the starting model, which serves every other context.
        card.write(run.model / CARD_FILE)
        remedy = "--context memory uses the trained one"
    else:
        card = card.model_copy(update={"update": 0, "dev_loss": standing.starting_loss})
        run.replace_model(Vocabulary(locate_model(settings.model), add_separator=True), card)
        remedy = f"the trained one is {run.rejected}"
    log.warning(
        "Training made dev worse, so %s translates as the starting model does; %s. "
        "Try a lower --learning-rate, more updates or more data.",
        run.folder,
        remedy,
    )
    return card
