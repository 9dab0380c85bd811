"""Objectives as rows of a table: which pairs get a cross-entropy, and which KL directions are on.

With source x, target y, auxiliary z and code-switched source x̄, the pairs are:

    main x→y      auxiliary z→y      transitive x→z      switched x̄→y

kl1 is KL(main‖switched) and kl2 the reverse.
"""

from dataclasses import dataclass

from docmt.errors import UserError

# The two pairs that read x stand together, so that they share its encoding. They can where the target
# language is marked in the decoder; a prompt or a source-side tag makes them two different inputs.
PAIRS = ("main", "transitive", "auxiliary", "switched")
DIVERGENCES = ("kl1", "kl2")


@dataclass(frozen=True)
class Objective:
    extra_pairs: tuple[str, ...] = ()
    divergences: tuple[str, ...] = ()

    @property
    def cross_entropies(self) -> tuple[str, ...]:
        return ("main", *self.extra_pairs)

    @property
    def pairs(self) -> list[str]:
        """Those that go through the model. KL needs x̄ even where x̄ gets no cross-entropy."""
        return [pair for pair in PAIRS if pair in self.cross_entropies or (pair == "switched" and self.divergences)]

    def directions(self, source: str, target: str, auxiliaries: list[str]) -> list[tuple[str, str]]:
        into_target = [(aux, target) for aux in auxiliaries if "auxiliary" in self.extra_pairs]
        from_source = [(source, aux) for aux in auxiliaries if "transitive" in self.extra_pairs]
        return [(source, target), *into_target, *from_source]


_TPD = ("auxiliary", "transitive")
OBJECTIVES = {
    "main": Objective(),
    "tpd": Objective(_TPD),
    "mkl": Objective((), DIVERGENCES),
    "tpd+mkl": Objective(_TPD, DIVERGENCES),
    "td1": Objective(("auxiliary",)),
    "td2": Objective(("transitive",)),
    "td1+mkl": Objective(("auxiliary",), DIVERGENCES),
    "td2+mkl": Objective(("transitive",), DIVERGENCES),
    "tpd+kl1": Objective(_TPD, ("kl1",)),
    "tpd+kl2": Objective(_TPD, ("kl2",)),
    "csw": Objective(("switched",)),
    "tpd+csw": Objective((*_TPD, "switched")),
}


def find_objective(name: str) -> Objective:
    if name not in OBJECTIVES:
        raise UserError(f'There is no objective "{name}". Choose one of: {", ".join(OBJECTIVES)}.')
    return OBJECTIVES[name]
