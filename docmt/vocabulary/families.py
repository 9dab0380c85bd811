"""The model families that docmt knows, and how each marks languages."""

from dataclasses import dataclass
from typing import Literal

from docmt.errors import UserError

_LONG_RUN_UPDATES = 3_000


@dataclass(frozen=True)
class Family:
    name: str
    model_types: tuple[str, ...]
    # Class names as checkpoints state them; the first is the class to load. "" matches no statement.
    tokenizers: tuple[str, ...]
    # both: `src X </s>` and `</s> tgt Y`.  target: `>>tgt<< X </s>`.  prompt: `translate A to B: X </s>`.
    tagging: Literal["both", "target", "prompt"]
    # Matches the language tokens; the group is the language.
    tag_pattern: str
    # The peak learning rate of a long run, and of a very short one.
    rates: tuple[float, float] = (1e-4, 1e-4)
    query_rate: float = 1.0
    label_smoothing: float = 0.1
    overflows_fp16: bool = False
    # Embedding rows that the CTranslate2 converter expects beyond the tokenizer's tokens.
    spare_rows: int = 0
    # Marian decodes from a zero vector, which its checkpoints keep as the last row, named <pad>.
    pad_is_last: bool = False

    def learning_rate(self, updates: int) -> float:
        lowest, highest = self.rates
        return min(lowest * max(_LONG_RUN_UPDATES / updates, 1) ** 0.5, highest)


DELTALM = Family("DeltaLM", ("deltalm",), ("MarianTokenizer",), "target", r"__([a-z]{2,3}(?:[-_][A-Za-z]+)?)__")
FAMILIES = (
    Family("M2M100", ("m2m_100",), ("M2M100Tokenizer", ""), "both", r"__([a-z]{2,3})__", spare_rows=8),
    Family("NLLB", ("m2m_100",), ("NllbTokenizer",), "both", r"([a-z]{3}_[A-Z][a-z]{3})"),
    Family("mBART-50", ("mbart",), ("MBart50Tokenizer",), "both", r"([a-z]{2}_[A-Z]{2})"),
    Family("Marian", ("marian",), ("MarianTokenizer", ""), "target", r">>([\w-]+)<<", pad_is_last=True),
    Family(
        "T5",
        ("t5", "mt5"),
        ("T5Tokenizer", "MT5Tokenizer", ""),
        "prompt",
        r"<2([a-z]{2,3}(?:[-_]\w+)?)>",  # MADLAD has tags where other T5s have a prompt.
        rates=(3e-4, 1e-3),
        query_rate=1 / 8,  # T5 has the attention's 1/√64 in its query weights, which makes them that much smaller.
        label_smoothing=0,  # As in its pretraining. Otherwise the first updates go into lifting unused tokens.
        overflows_fp16=True,
    ),
    DELTALM,
)


def find_family(model: str, model_type: str, tokenizer_class: str) -> Family:
    for family in FAMILIES:
        if model_type in family.model_types and tokenizer_class.removesuffix("Fast") in family.tokenizers:
            return family
    found = f'"{model_type}"' + (f" with {tokenizer_class}" if tokenizer_class else "")
    names = ", ".join(family.name for family in FAMILIES)
    raise UserError(f"{model} has the architecture {found}, which docmt lacks. Use a model of: {names}.")
