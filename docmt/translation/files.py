"""Translating many files in one call. Each is finished on its own, and what is done is not done again."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import chain, islice
from pathlib import Path

from docmt.cache import digest, file_digest
from docmt.document import Document
from docmt.endings import ending, is_unread_prose, remedy_if_unread
from docmt.errors import UserError, explain
from docmt.files import stream_lines
from docmt.formats.base import CorpusFile
from docmt.formats.content import output_bytes
from docmt.progress import counted, log
from docmt.translation.findings import Findings
from docmt.translation.outputs import Output, Receipt, receipt_for
from docmt.translation.reading import Reading, read_input
from docmt.translation.streaming import STDIN, translate_stream
from docmt.translation.tasks import Task
from docmt.translation.translator import Translator

# Short files are translated together until they have this many segments, as one alone would fill no batch.
_SEGMENTS_PER_GROUP = 1_000


@dataclass(frozen=True)
class _Pending:
    file: CorpusFile
    documents: list[Document]
    output: Output
    job: str | None


class FileTranslation:
    def __init__(self, translator: Translator, reading: Reading, findings: Findings, overwrite: bool = False) -> None:
        self.translator, self.reading, self.findings, self.overwrite = translator, reading, findings, overwrite
        self._failures: list[str] = []
        self._unread: dict[str, list[Path]] = defaultdict(list)
        self._skipped = self._copied = self._left_out = 0

    def run(self, tasks: Sequence[Task]) -> list[str]:
        """Returns what is wrong with each file that failed."""
        group: list[_Pending] = []
        segments = 0
        for task in tasks:
            if task.input is None and self.reading.can_stream and not str(task.output).lower().endswith(".gz"):
                self._stream(task)
            elif pending := self._open(task):
                group.append(pending)
                segments += sum(len(document.segments) for document in pending.documents)
            if segments >= _SEGMENTS_PER_GROUP:
                self._translate(group)
                group, segments = [], 0
        self._translate(group)
        if self._skipped:
            log.info("Skipped %s, done already. --overwrite translates anew.", counted(self._skipped, "file"))
        if self._copied:
            log.info("Copied %s unchanged.", counted(self._copied, "other file"))
        for suffix, (first, *others) in self._unread.items():
            more = f", like {counted(len(others), f'more {suffix} file')}" * bool(others)
            log.warning("%s is not translated%s. %s", first, more, remedy_if_unread(first))
        if self._left_out == len(tasks):
            raise UserError(
                f"Every file is docmt's own translation into another language than {self.translator.source}. "
                "Give the folder of the originals, or the files by name."
            )
        if self._left_out:
            log.info("Left out %s that docmt wrote for another language.", counted(self._left_out, "file"))
        return self._failures

    def _stream(self, task: Task) -> None:
        # Not `sys.stdin`, whose lock Python takes at exit, while the reading thread may still hold it.
        stdin = open(0, "rb", closefd=False)  # noqa: SIM115
        with Output(task.output, self.overwrite).open() as stream:
            translate_stream(self.translator, stream_lines(stdin, STDIN), stream, self.findings)

    def _open(self, task: Task) -> _Pending | None:
        """None where there is nothing to translate."""
        source, target = self.translator.source, self.translator.target
        try:
            content = file_digest(task.input) if task.input and task.output and task.input.is_file() else ""
            # A folder may hold earlier translations of itself, such as site/de.
            if task.found and task.input and (receipt := receipt_for(task.input, content)) and receipt.target != source:
                self._left_out += 1
                return None
            output, job = Output(task.output, self.overwrite), self._job(task, content)
            if job and output.earlier and output.earlier.job == job:
                self.findings.add_doubts(output.earlier.doubts)
                self._skipped += 1
            elif read := read_input(task, self.reading, source):
                return _Pending(*read, output, job)
            elif task.input and task.output:
                with task.input.open("rb") as original, output.open(Receipt(job=job, target=target)) as copy:
                    shutil.copyfileobj(original, copy)
                shutil.copymode(task.input, task.output)
                self._copied += 1
                if is_unread_prose(task.input):
                    self._unread[ending(task.input)].append(task.input)
        except (UserError, OSError) as error:
            self._failures.append(explain(error))
        return None

    def _job(self, task: Task, content: str) -> str | None:
        """`content` is the input's digest, if it has one."""
        docs = [self.reading.docs] if self.reading.docs else []
        # A file that is skipped would be missing from an attention map.
        if self.translator.attention_map or not (content and all(map(Path.is_file, docs))):
            return None
        return digest(
            [self.translator.fingerprint, task.found, astuple(self.reading), content, *map(file_digest, docs)]
        )

    def _translate(self, group: list[_Pending]) -> None:
        translator = self.translator
        translation = translator.translate([document.segments for pending in group for document in pending.documents])
        all_outputs, all_readings = iter(translation.documents), iter(translation.readings)
        for pending in group:
            outputs = [*islice(all_outputs, len(pending.documents))]
            lines = [line for document in pending.documents for line in document.segment_lines]
            sources = chain.from_iterable(document.segments for document in pending.documents)
            readings = [*islice(all_readings, len(lines))]
            doubts = self.findings.add_segments(pending.file.name, lines, sources, chain(*outputs), readings)
            try:
                content = pending.file.translated(outputs, translator.source, translator.target)
                with pending.output.open(Receipt(job=pending.job, target=translator.target, doubts=doubts)) as stream:
                    stream.write(output_bytes(content, pending.output.path))
            except BrokenPipeError:
                raise
            except (UserError, OSError) as error:
                self._failures.append(explain(error))
