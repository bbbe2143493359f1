"""Text as a reader sees it, so that invisible and look-alike characters hide nothing."""

import re
import unicodedata
from functools import lru_cache

_ASCII_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
# Characters that draw nothing although Unicode files them as letters, marks or symbols.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_PUNCTUATION = {"‘": "'", "’": "'", "“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "−": "-"}


def fold(text: str) -> str:
    """Drop invisible characters and give each other character its plain form, one for one."""
    if text.isascii() and not _ASCII_CONTROLS.search(text):
        return text
    return text.translate({ord(char): _plain(char) for char in set(text)})


def origins(text: str) -> list[int]:
    """For each character of `fold(text)`, its index in `text`."""
    invisible = {char for char in set(text) if not _plain(char)}
    return [index for index, char in enumerate(text) if char not in invisible]


@lru_cache(maxsize=4096)
def _plain(char: str) -> str:
    category = unicodedata.category(char)
    if char in "\t\n\r":
        return char
    if char in "\v\f\x85\u2028\u2029":
        return "\n"
    if category in ("Cc", "Cf") or _BLANKS.match(char):
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(char))
    if category == "Pd":
        return "-"
    compatible = unicodedata.normalize("NFKC", char)
    return _PUNCTUATION.get(char) or (compatible if len(compatible) == 1 else char)
