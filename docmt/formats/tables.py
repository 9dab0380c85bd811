"""TSV and CSV: a segment per row and a language per column."""

import csv
import io
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice

from docmt.errors import UserError
from docmt.formats.fields import language_field, rival_names
from docmt.formats.records import Record, RecordFile
from docmt.formats.table_dialects import Header, find_header, is_quoted

_FORMULA_STARTS = ("=", "+", "-", "@")


class Table(RecordFile):
    def records(self) -> Iterator[Record]:
        header, width = self._header, len(self._header.names)
        self.languages, self.rivals = [*header.columns], rival_names(header.columns, header.names)
        # Without a header there is no document column, and empty rows end documents as they do in plain text.
        runs = groupby(self._rows(), lambda row: _is_empty(row[1]))
        by_empty_rows = not header.line and self._has_inner_empty_line()
        for document, rows in enumerate((rows for empty, rows in runs if not empty), start=1):
            for line, cells in rows:
                if len(cells) > width and not self._ends_in_spare_separators(cells):
                    raise UserError(
                        f"{self.name}:{line}: the row has {len(cells)} cells, and the table has {width} columns. "
                        f"Put quotation marks around a cell that has {header.separator!r} in it."
                    )
                cells += [""] * (width - len(cells))
                texts = {language: [cells[columns[0]]] for language, columns in header.columns.items()}
                fields = {"document": document} if by_empty_rows else dict(zip(header.names, cells, strict=False))
                yield Record(line, texts, fields)

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        header, dealt = self._header, iter(self._deal(translations, source))
        columns = [] if target in self.rivals else header.columns.get(target, [])
        present = {header.names[number]: number for number in columns}
        name = self._target_field(target, [*present], language_field(target))
        is_new = name not in present
        column, names = present.get(name, len(header.names)), header.names + [name] * is_new
        rows = [names] if header.line else []
        for _, cells in self._rows():
            if not _is_empty(cells):
                cells += [""] * (len(names) - len(cells))
                [translation], original = next(dealt), cells[header.columns[source][0]]
                if original.strip():
                    cells[column] = _as_text(translation, original)
            rows.append(cells)
        text = io.StringIO()
        with self._content.open() as stream:  # Excel reads UTF-8 only after a BOM.
            text.write("\ufeff" * stream.peek(3).startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)))
        text.writelines(f"{title}\n" for title in islice(self._content.lines(), max(header.line - 1, 0)))
        if self._is_quoted:
            csv.writer(text, delimiter=header.separator, lineterminator="\n").writerows(rows)
        else:
            text.writelines("\t".join(re.sub("[\t\n]", " ", cell) for cell in cells) + "\n" for cells in rows)
        return text.getvalue()

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row below the header, with the line that it starts on."""
        line = self._header.line + 1
        lines = islice(self._content.lines(), self._header.line, None)
        if not self._is_quoted:
            yield from enumerate((text.split("\t") for text in lines), start=line)
            return
        ended = (f"{text}\n" for text in lines)
        reader = csv.reader(
            ended, delimiter=self._header.separator, skipinitialspace=self._header.is_padded, strict=True
        )
        try:
            for cells in reader:
                yield line, cells
                line = self._header.line + reader.line_num + 1
        except csv.Error as error:
            raise UserError(
                f"{self.name}:{line}: the row cannot be read ({error}). "
                "Close each quoted cell, and double the quotation marks in it."
            ) from error

    @cached_property
    def _header(self) -> Header:
        return find_header(self._content, self._regions)

    @cached_property
    def _is_quoted(self) -> bool:
        return is_quoted(self._content, self._header)

    def _ends_in_spare_separators(self, cells: list[str]) -> bool:
        """Some programs end every row so. In a single row, it is rather a comma in the text that has shifted cells."""
        header = self._header
        is_cut_sentence = not header.is_padded and any(cell.startswith(" ") and cell.strip() for cell in cells[1:])
        return _is_empty(cells[len(header.names) :]) and (
            header.separator == "\t" or (not is_cut_sentence and len(cells) <= self._fewest_cells)
        )

    @cached_property
    def _fewest_cells(self) -> int:
        return min(len(cells) for _, cells in self._rows() if not _is_empty(cells))

    def _has_inner_empty_line(self) -> bool:
        runs = groupby(self._content.lines(), lambda line: bool(line.strip()))
        return len(list(islice((run for filled, run in runs if filled), 2))) == 2


def _is_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _as_text(translation: str, original: str) -> str:
    """A spreadsheet must not take for a formula what the model made of plain text."""
    is_new_formula = translation.startswith(_FORMULA_STARTS) and not original.startswith(translation[0])
    return f"'{translation}" if is_new_formula else translation
