"""The table of metrics."""

from functools import partial

from docmt.scoring.metrics import bleu, blonde, chrf, ter
from docmt.scoring.metrics.base import Metric

METRICS = {
    "d-bleu": Metric("d-BLEU", "document", bleu.count, bleu.formula),
    "d-chrf": Metric("d-chrF", "document", chrf.count, chrf.formula),
    "s-bleu": Metric("s-BLEU", "segment", bleu.count, bleu.formula),
    "chrf": Metric("chrF", "segment", chrf.count, chrf.formula),
    "chrf++": Metric("chrF++", "segment", partial(chrf.count, word_orders=2), chrf.formula),
    "ter": Metric("TER", "segment", ter.count, ter.formula, lower_is_better=True, obstacle=ter.obstacle),
    "blonde": Metric(
        "BlonDe", "segment", blonde.count, blonde.formula, components=blonde.COMPONENTS, obstacle=blonde.obstacle
    ),
}
