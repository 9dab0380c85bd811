"""Parquet: an object per row. Where a message names a line, it is the row's number."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docmt.errors import UserError
from docmt.formats.base import NotACorpusError
from docmt.formats.objects import ObjectFile, may_hold_text
from docmt.formats.records import Record

_ROWS_AT_ONCE = 1_024


class Parquet(ObjectFile):
    def records(self) -> Iterator[Record]:
        with self._open() as file:
            # Other columns may be large, as audio is, or of a type that Python lacks.
            names = file.schema_arrow.names
            if not (texts := [name for name in names if may_hold_text(name, self.name)]):
                raise NotACorpusError(
                    f"{self.name}: no column is a language ({', '.join(names)}). Name each by its language's code."
                )
            wanted = [name for name in names if name in (*texts, self._field.find(names))]
            batches = file.iter_batches(_ROWS_AT_ONCE, columns=wanted, use_threads=False)
            rows = (dict.fromkeys(names) | fields for batch in batches for fields in batch.to_pylist())
            for number, fields in enumerate(rows, start=1):
                yield self._record(number, fields, is_first=number == 1)

    def translated(self, translations: list[list[str]], source: str, target: str) -> bytes:
        import pyarrow
        import pyarrow.parquet

        objects = self._translated_objects(translations, source, target)
        with self._open() as file:
            table = file.read()
        columns = dict(zip(table.column_names, table.columns, strict=True))
        for name in dict.fromkeys(name for fields in objects for name in fields if may_hold_text(name, self.name)):
            # A column that has not changed keeps its type.
            if (values := [fields.get(name) for fields in objects]) != (name in columns and columns[name].to_pylist()):
                columns[name] = values
        written = pyarrow.BufferOutputStream()
        pyarrow.parquet.write_table(pyarrow.table(columns), written)
        return written.getvalue().to_pybytes()

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet

        with self._content.open() as stream:
            try:
                yield pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
                raise UserError(f"{self.name} is not readable Parquet ({error}). Copy or download it again.") from error
