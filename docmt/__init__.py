"""Document-level machine translation: prepare, train, translate and score."""

from typing import TYPE_CHECKING

from docmt.errors import UserError

if TYPE_CHECKING:
    from docmt.translation.translator import Translator
else:

    def __getattr__(name: str) -> type:
        """Imported on first use, so that `docmt --help` stays instant."""
        if name != "Translator":
            raise AttributeError(f"module 'docmt' has no attribute {name!r}")
        from docmt.translation.translator import Translator

        return Translator


__all__ = ["Translator", "UserError"]
