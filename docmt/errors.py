"""The one exception that users see without a traceback."""


class UserError(Exception):
    """Bad input or usage. The message names the place, the cause and the remedy."""


def explain(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    return (
        f"{error.filename or 'Cannot read or write'}: {error.strerror}. Check the path, its permissions and the disk."
    )


def first_line(error: object) -> str:
    """Of a library's error, whose further lines are advice to its own users."""
    return str(error).strip().partition("\n")[0]
