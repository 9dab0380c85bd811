"""Sequences laid end to end, without padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from docmt.windows import Integers, offsets_of, ranges


@dataclass(frozen=True)
class Packed:
    tokens: Tensor  # [T]
    positions: Tensor  # [T], from 0 in each sequence
    lengths: Integers  # [B], on the host so that reading it never waits for the device


def pack(sequences: Sequence[Sequence[int]], device: torch.device) -> Packed:
    lengths = np.array([len(sequence) for sequence in sequences], dtype=np.int64)
    tokens = np.fromiter(chain.from_iterable(sequences), np.int64)
    return Packed(to_device(tokens, device), to_device(ranges(0, lengths), device), lengths)


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Only from pinned memory does a copy not wait for the GPU's earlier work."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def padded_slots(lengths: Integers, rows: Integers | slice = slice(None)) -> tuple[Integers, np.ndarray]:
    """For the chosen sequences, padded to [B, L]: each slot's packed index, and whether it is a token."""
    steps = np.arange(lengths[rows].max())
    filled = steps < lengths[rows, None]
    return np.where(filled, offsets_of(lengths)[:-1][rows, None] + steps, 0), filled


def length_classes(lengths: Integers, short: int, ratio: float) -> np.ndarray:
    """A number for each sequence, shared by those that are all `short` or whose lengths are within `ratio`."""
    return np.ceil(np.log(lengths.clip(min=short) / short) / np.log(ratio))
