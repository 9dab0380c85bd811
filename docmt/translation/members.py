"""Checking the models of a call against its options, and against each other."""

from collections.abc import Sequence

from docmt.choices import Context
from docmt.errors import UserError
from docmt.progress import log
from docmt.vocabulary.location import ModelLocation
from docmt.vocabulary.vocabulary import Vocabulary


def check_members(members: Sequence[Vocabulary], context: Context) -> None:
    for member in members:
        name, first = member.location.name, members[0].location.name
        if member.ids != members[0].ids:
            raise UserError(
                f"{name} has another vocabulary than {first}, so their probabilities "
                "cannot be averaged. Give --ensemble models that were trained from one starting model."
            )
        if context == "memory":
            if not member.location.memory:
                raise UserError(f"{name} has no memory. Train one with --context memory, or use another --context.")
            continue
        if member.location.memory:
            log.info("With --context %s, %s translates without its memory, as its sentence model.", context, name)
        card = member.location.without_memory().card
        if context != "none" and (card is None or card.context == "none"):
            has_tried = card and any(trial.context != "none" for trial in card.trials)
            cause = "did better on dev without context" if has_tried else "was not trained with context"
            log.warning("%s %s; expect --context none to do better.", name, cause)


def check_memories_alike(locations: Sequence[ModelLocation]) -> None:
    """Memories can be averaged if they hold the same sentences in the same form."""
    if len(locations) < 2:
        raise UserError("--average-memory averages the memories of an ensemble. Add --ensemble, or leave it out.")
    from docmt.models.checkpoint import peek_architecture  # Late, as it loads torch.

    forms = {
        (place.memory.side, place.memory.scope, place.memory.reach, peek_architecture(place).width)
        for place in locations
        if place.memory
    }
    if len(forms) > 1:
        raise UserError(
            "The models differ in width, or in their memories' side, scope or reach. Leave out --average-memory."
        )
