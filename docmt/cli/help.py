"""A command's `--help`: its options under headings, without Python's type names."""

from typing import Any

from typer.core import TyperCommand


class SectionedCommand(TyperCommand):
    """An option with `rich_help_panel` opens a section, which runs until the next one does."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        parameters: list[Any] = self.params
        arguments = [each.metavar for each in parameters if _is_argument(each)]
        required = [f"{each.opts[0]} {each.metavar}" for each in parameters if each.required and not _is_argument(each)]
        return [*arguments, *required, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        heading = "Options"
        parameters: list[Any] = self.params
        for each in parameters:
            if _is_argument(each):
                sections.setdefault("Arguments", []).append((each.metavar, each.help or ""))
            elif not each.hidden:
                heading = each.rich_help_panel or heading
                name, _ = each.get_help_record(ctx)
                sections.setdefault(heading, []).append((name.replace("<", "").replace(">", ""), _describe(each)))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=24)


def _is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def _describe(option: Any) -> str:
    has_default = option.default is not None and not option.is_flag and not option.required
    return f"{option.help} [default: {option.default}]" if has_default else option.help
