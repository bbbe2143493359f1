"""Putting a library's failure into one line."""


def cause(error: BaseException) -> str:
    """The error's type and the start of its message."""
    lines = str(error).strip().splitlines()
    summary = lines[0][:240].rstrip(".: ") if lines else "no message"
    return f"{type(error).__name__}: {summary}".encode("utf-8", "replace").decode()
