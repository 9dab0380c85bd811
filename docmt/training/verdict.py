"""The end of `train`: translating dev before and after, to choose the context and never to keep a worse model."""

import gc
import shutil
from pathlib import Path

from docmt.choices import Context
from docmt.corpus.dataset import Dataset
from docmt.formats import read_file
from docmt.models.checkpoint import load_model, serialize_weights
from docmt.progress import log
from docmt.scoring.comparison import Comparison, Text
from docmt.scoring.measures import measure
from docmt.staging import staged
from docmt.training.checkpoints import Standing
from docmt.training.run import Run
from docmt.training.settings import Settings
from docmt.translation.translator import Translator
from docmt.vocabulary.card import CARD_FILE, ModelCard, Trial
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import SCRATCH_MODELS
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import EARLIER_SENTENCES

# In d-BLEU. A smaller difference is noise, and context mends pronouns that BLEU hardly sees.
_CLEAR_DIFFERENCE = 0.3
# With fewer, the noise is larger.
_STEADY_SEGMENTS = 1_000
# A short run is judged on part of dev, so that the verdict takes much less time than the training did.
_TRAINED_TOKENS_PER_SEGMENT, _FEWEST_SEGMENTS, _MOST_SEGMENTS = 400, 100, 2_000


def judge(dataset: Dataset, out: Path, standing: Standing) -> ModelCard:
    """The card of the model that the finished run in `out` keeps. A model is judged once."""
    gc.collect()  # DeepSpeed's engine refers to itself, and would keep its device memory.
    with (run := Run(out)).held():
        card = ModelCard.read(run.model / CARD_FILE)
        return card if card.trials else _judge(dataset, run, card, standing)


def _judge(dataset: Dataset, run: Run, card: ModelCard, standing: Standing) -> ModelCard:
    settings = Settings(**card.settings)
    segments = standing.update * settings.batch_tokens // _TRAINED_TOKENS_PER_SEGMENT
    dev = _Dev(dataset, min(max(segments, _FEWEST_SEGMENTS), _MOST_SEGMENTS), settings.beam)
    start = _starting_model(run, settings)
    before = dev.trial(start, "starting") if start else None
    tried = [dev.trial(run.model, "trained", *way) for way in _ways_to_try(settings)]
    kept = choose_context(tried, sum(map(len, dev.sources)))
    # Where d-BLEU cannot tell the two apart, as when both score nothing, the loss does.
    loss_has_risen = standing.starting_loss is not None and card.dev_loss > standing.starting_loss
    is_worse = before and (kept.d_bleu < before.d_bleu or (kept.d_bleu == before.d_bleu and loss_has_risen))
    if before and is_worse and not settings.keep_trained:
        kept = before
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


def choose_context(trials: list[Trial], segments: int) -> Trial:
    """The first, unless another is clearly better than the choice so far."""
    chosen, *others = trials
    margin = _CLEAR_DIFFERENCE * max(_STEADY_SEGMENTS / segments, 1) ** 0.5
    for trial in others:
        if trial.d_bleu > chosen.d_bleu + margin:
            chosen = trial
    return chosen


class _Dev:
    def __init__(self, dataset: Dataset, segments: int, beam: int) -> None:
        """Its first `segments`."""
        self.languages, self.beam = (dataset.info.source, dataset.info.target), beam
        file = read_file(dataset.folder / "dev.jsonl")
        self.sources: list[list[str]] = []
        self.references: list[list[str]] = []
        for source, reference in zip(*map(file.documents, self.languages), strict=True):
            if segments > 0:
                self.sources.append(source.segments[:segments])
                self.references.append(reference.segments[:segments])
            segments -= len(source.segments)

    def trial(
        self, model: str | Path, name: str, context: Context | None = None, sentences: int | None = None
    ) -> Trial:
        translator = Translator(
            model, *self.languages, context=context, context_sentences=sentences, beam=self.beam, any_direction=True
        )
        log.info("Translating dev with the %s model, context %s.", name, translator.context)
        output, titles = translator.translate(self.sources).documents, [""] * len(self.sources)
        comparison = Comparison(titles, [Text("", self.references)], [Text("", output)], language=self.languages[1])
        [bleu] = measure(comparison, ["d-bleu"])
        score = float(bleu.formula(bleu.statistics.sum(1))[0])
        return Trial(model=name, context=translator.context, sentences=translator.context_sentences, d_bleu=score)


def _starting_model(run: Run, settings: Settings) -> str | Path | None:
    if settings.memory:
        return run.sentence_model
    return None if settings.model in SCRATCH_MODELS else settings.model


def _ways_to_try(settings: Settings) -> list[tuple[Context, int]]:
    """With how many earlier sentences, in order of preference."""
    if settings.context == "window" and settings.choose_context:
        return [("window", 1), ("window", max(EARLIER_SENTENCES)), ("none", 1)]
    return [(settings.context, 1)]


def _go_back(run: Run, settings: Settings, card: ModelCard, standing: Standing) -> ModelCard:
    """Make the run translate as its starting model does."""
    if settings.memory:  # Its folder holds the starting model, which serves every other context.
        card.write(run.model / CARD_FILE)
        remedy = "--context memory uses the trained one"
    else:
        with staged(run.rejected) as copy:
            shutil.copytree(run.model, copy)
        card = card.model_copy(update={"update": 0, "dev_loss": standing.starting_loss})
        vocabulary = Vocabulary(locate_model(settings.model), add_separator=True)
        model = load_model(vocabulary)
        weights = serialize_weights(model.state_dict(), vocabulary, model.architecture)
        run.save_model(weights, card, vocabulary, model.architecture)
        remedy = f"the trained one is {run.rejected}"
    log.warning(
        "Training made dev worse, so %s translates as the starting model does; %s. "
        "Try a lower --learning-rate, more updates or more data.",
        run.folder,
        remedy,
    )
    return card
