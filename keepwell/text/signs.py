"""The signs and operators of a text, which its terms leave out although they change the fact."""

import regex

from keepwell.domain import normalised

_SPELLINGS = str.maketrans({"−": "-", "–": "-", "≤": "<=", "≥": ">=", "≠": "!="})
_MINUS = regex.compile(r"(?i)\b(?:minus|negative) (?=\d)")
_SIGN = regex.compile(
    r"""
    (   (?: [\p{Sm}\p{Sc}%‰^] | !(?==) | (?<![\w!])!(?=\w) | &&
          | (?<![\w-])--?(?=[\w\p{Sc}]|\.\d)    # -18 and --force, but no hyphen or dash
          | (?<=\w)--?(?![\w-]) | -(?=>) | (?<=<)-
          | (?<=\w)\#(?!\w)
          | (?<=\d\ ?)\*(?=\ ?\d) | (?<=\w\ )[*/](?=\ \w) | (?<=\d\ )-(?=\ \d)
        )++
    )
    \ ?(\d*)
    | \d++
    """,
    regex.VERBOSE,
)


# Case tells `-d` from `-D`, and 10 Mb from 10 MB.
_CASED = regex.compile(r"(?<=(?<![\w-])-)[A-Za-z]{1,4}\b|(?<=\d ?)(?:[KMGT]i?[bB]|[mM][WVA])\b")


def signs(text: str) -> tuple[str, ...]:
    """In order, each with the digits that follow it.

    Among signs, "" stands for a number that has none: from -5 to 5 is not from 5 to -5.
    """
    plain = _MINUS.sub("-", normalised("NFKC", text).translate(_SPELLINGS))
    found = [sign + digits for sign, digits in _SIGN.findall(plain)]
    return (*(found if any(found) else ()), *_CASED.findall(plain))
