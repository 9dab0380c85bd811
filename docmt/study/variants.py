"""Variants: the rows of a study, as users name them and as the two papers have them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, get_args

from docmt.choices import Context, Grid
from docmt.errors import UserError
from docmt.training.objectives import OBJECTIVES

AUTHENTIC, SYNTHETIC = "tpd+mkl", "tpd+mkl,synthetic"
# In the order of paper 1's table, and then each leg of TPD alone.
_ABLATIONS = ["main", AUTHENTIC, SYNTHETIC, "tpd", "mkl", "td1+mkl", "td2+mkl", "tpd+kl1", "tpd+kl2", "tpd+csw", "csw"]
_ABLATIONS += ["td1", "td2"]
_ENSEMBLES = ("ensemble", "ensemble-avg")


@dataclass(frozen=True)
class Variant:
    name: str
    # Options of `train`, by the names of its parameters. They override the study's own.
    options: dict[str, Any] = field(default_factory=dict)
    # Whether the auxiliary languages are the starting model's translations of the target.
    synthetic: bool = False
    # The variant whose run of the same seed it starts from.
    after: "Variant | None" = None
    # The variant whose seeds it joins in an ensemble.
    ensemble_of: "Variant | None" = None
    averages_memory: bool = False


# The starting model as it is.
START = Variant("start")
# Stage 1 of paper 2.
SENTENCE = Variant("sentence", {"context": "none", "objective": "main"})


def choose_variants(
    grid: Grid | None, names: Sequence[str], train_options: Collection[str], seeds: int, has_auxiliary: bool
) -> list[Variant]:
    """The grid's, and then the named ones."""
    if not (grid or names):
        names = ["main,none", "main", *[AUTHENTIC] * has_auxiliary]
    variants = _memory_grid(with_ensembles=seeds > 1) if grid == "memory" else []
    variants += [_parse(name, train_options) for name in (*(_ABLATIONS if grid == "ablation" else ()), *names)]
    return list({variant.name: variant for variant in variants}.values())


def _parse(name: str, train_options: Collection[str]) -> Variant:
    """Such as `tpd+mkl,chunk,mkl-weight=1`."""
    words = [word.strip() if "=" in word else word.strip().lower() for word in name.split(",")]
    name, options = ",".join(words), dict[str, Any]()
    if words == [START.name]:
        return START
    if words[-1] in _ENSEMBLES and len(words) > 1:
        return _ensemble(_parse(",".join(words[:-1]), train_options), words[-1])
    for word in words:
        key, _, value = word.partition("=")
        key = key.strip(" -").lower().replace("-", "_")
        if word in OBJECTIVES or word in get_args(Context):
            key, value = "objective" if word in OBJECTIVES else "context", word
        elif word == "synthetic":
            continue
        elif not value:
            raise UserError(
                f'--variant {name}: "{word}" is no objective ({", ".join(OBJECTIVES)}) and no context '
                f"({', '.join(get_args(Context))}). Write other options of `train` as in main,none,dropout=0.2."
            )
        elif key not in train_options:
            [nearest] = get_close_matches(key, train_options, n=1, cutoff=0)
            raise UserError(f'--variant {name}: `train` has no option "{key}". Did you mean "{nearest}"?')
        if key in options or key == "seed":
            raise UserError(f"--variant {name}: the {key} is set twice. Leave one out; --seeds sets the seeds.")
        options[key] = value.strip()
    return Variant(name, options, synthetic="synthetic" in words)


def _memory_grid(with_ensembles: bool) -> list[Variant]:
    """Paper 2's models, after the control that it lacks: the sentence model, trained for as long again."""
    rows = [SENTENCE, replace(SENTENCE, name="control", after=SENTENCE)]
    for side in ("encoder", "decoder"):
        for attention in ("sentence", "sparse-soft", "sparse-sparse"):
            options = {"context": "memory", "objective": "main", "memory_side": side, "memory_attention": attention}
            rows.append(Variant(f"{side}-{attention}", options, after=SENTENCE))
    variants = []
    for row in rows:
        kinds = _ENSEMBLES if row.options["context"] == "memory" else _ENSEMBLES[:1]
        variants += [row, *(_ensemble(row, kind) for kind in kinds if with_ensembles)]
    return variants


def _ensemble(member: Variant, kind: str) -> Variant:
    if member is START or member.ensemble_of:
        raise UserError(f"--variant {member.name},{kind}: an ensemble joins the seeds of a variant that is trained.")
    return Variant(f"{member.name},{kind}", ensemble_of=member, averages_memory=kind == "ensemble-avg")
