"""Half an emoji in JSON, as JavaScript leaves where it cuts a text short."""

import re

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(
    r"\\\\|\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}"
    r"|(?P<half>\\u[dD][89a-fA-F][\da-fA-F]{2})"
)


def mend_surrogates(json: str) -> str:
    """Puts U+FFFD for each lone half, at which parsers would stop. The length stays the same."""
    if not _SURROGATE.search(json):
        return json
    return _ESCAPE.sub(lambda found: r"\ufffd" if found["half"] else found[0], json)
