"""Files that an option takes either by the name that docmt ships them under, or by path."""

from pathlib import Path

from docmt.errors import UserError
from docmt.files import read_lines


def read_preset(name: str, folder: str, option: str) -> str:
    shipped = {path.stem: path for path in Path(__file__).with_name(folder).iterdir()}
    if name not in shipped and not Path(name).is_file():
        raise UserError(f"{option} {name} is not a file. Give a path or one of: {', '.join(sorted(shipped))}.")
    return "\n".join(read_lines(shipped.get(name, Path(name))))
