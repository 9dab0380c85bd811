"""A copy of DATA whose training auxiliaries are all synthetic, to compare with the authentic ones."""

import shutil
from itertools import batched
from pathlib import Path

import numpy as np

from docmt.corpus.checks import check_replaceable
from docmt.corpus.dataset import INFO_FILE, SCRATCH_FOLDER, SIDES, Dataset, fingerprint
from docmt.corpus.report import REPORT_FILE, Report, histogram
from docmt.corpus.segments import Segments
from docmt.corpus.spool import BLOCK_ROWS, in_blocks
from docmt.corpus.store import Languages
from docmt.corpus.synthesis import Synthesis
from docmt.corpus.tokenising import Tokenised
from docmt.staging import staged
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary


def with_synthetic_auxiliaries(data: Path, out: Path, model: str) -> None:
    """`model` translates. The main pair stays as it is."""
    check_replaceable(out)
    dataset, report = Dataset(data), Report.read(data / REPORT_FILE)
    info, train = dataset.info, report.splits["train"]
    synthesis = Synthesis(model, Languages(info.source, info.target, info.auxiliaries), out)
    vocabulary = Vocabulary(
        locate_model(str(data / SCRATCH_FOLDER) if (data / SCRATCH_FOLDER).exists() else info.model)
    )
    targets, rows = dataset.train.columns[info.target, "target"], np.arange(dataset.train.bounds[-1])
    with staged(out) as folder:
        shutil.copytree(data, folder)
        for language in info.auxiliaries:
            known = ([token for token in targets[row] if token != vocabulary.unknown] for row in range(len(rows)))
            translations = synthesis.translate(map(vocabulary.decode, known), len(rows), language)
            text = Segments(folder)
            for block in batched(translations, BLOCK_ROWS):
                text.extend(list(block))
            for side in SIDES:
                column = Tokenised(map(text.take, in_blocks(rows)), vocabulary, side, folder)
                column.write(folder / "train", (language, side), rows)
            train.aux[language] = train.synthetic[language] = int(np.count_nonzero(column.lengths))
            train.tokens[language], train.lengths[language] = int(column.lengths.sum()), histogram(column.lengths)
        info.content = fingerprint(folder)
        info.write(folder / INFO_FILE)
        report.write(folder / REPORT_FILE)
    synthesis.clear()
