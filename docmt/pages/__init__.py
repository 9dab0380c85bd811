"""HTML pages that are one file each, and load nothing from anywhere."""

from typing import Any


def render_page(package: str, **values: Any) -> str:
    """Fill the `page.html` of `package`, which extends `frame.html` and has a `page.css` beside it."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined  # Late, as most calls make no page.

    loader = ChoiceLoader([PackageLoader(name, ".") for name in (package, __name__)])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return templates.get_template("page.html").render(values)
