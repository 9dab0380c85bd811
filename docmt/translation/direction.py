"""Which languages a model translates between in this call."""

from docmt.errors import UserError
from docmt.languages import parse_language
from docmt.vocabulary.vocabulary import Vocabulary


def choose_direction(
    vocabulary: Vocabulary, source: str | None, target: str | None, any_direction: bool
) -> tuple[str, str]:
    """What the user asked for, or else the model's own main pair."""
    name, card = vocabulary.location.name, vocabulary.location.card
    source = parse_language(source) if source else card.source if card else vocabulary.stated_language("source")
    target = parse_language(target) if target else card.target if card else vocabulary.stated_language("target")
    if source is None or target is None:
        missing = " and ".join(option for option, given in (("--src", source), ("--tgt", target)) if not given)
        raise UserError(f"{name} translates between several languages. Choose with {missing}.")
    if source == target:
        raise UserError(f"The source and the target are both {source}. Choose two languages with --src and --tgt.")
    vocabulary.layout(source, target)
    if (directions := vocabulary.location.directions) and (source, target) not in directions and not any_direction:
        trained = ", ".join(map(" to ".join, directions))
        raise UserError(f"{name} has learnt {trained}, not {source} to {target}. Add --any-direction to try it anyway.")
    return source, target
