"""The base of every JSON record that docmt stores: typed, and marked with a format number."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from docmt.errors import UserError
from docmt.files import read_bytes
from docmt.staging import write_text


class Record(BaseModel):
    """A subclass raises its default `format` when what it describes changes shape."""

    format: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        known = cls.model_fields["format"].default
        try:
            fields = json.loads(read_bytes(path))
            if fields["format"] > known:
                raise UserError(
                    f"{path} has format {fields['format']}, and this docmt reads up to {known}. Upgrade docmt."
                )
            return cls.model_validate(fields)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged. Restore it or create it again. ({error})") from error

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2) + "\n")
