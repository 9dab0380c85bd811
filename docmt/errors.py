"""The one exception that users see without a traceback."""


class UserError(Exception):
    """Bad input or usage. The message names the place, the cause and the remedy."""
