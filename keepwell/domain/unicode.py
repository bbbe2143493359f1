"""Unicode's normal forms."""

import re
import unicodedata
from typing import Literal

# Combining marks are no word characters, except for two that become marks under NFKC.
_PILE_OF_MARKS = re.compile(r"((?:[^\w\s]|[\uff9e\uff9f]){64})")


def normalised(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Unicode's normal form, in linear time: Python sorts a run of marks in quadratic time.

    A run longer than any language has is taken in pieces.
    """
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _PILE_OF_MARKS.split(text))
