"""What a row of the redaction tables is, and how it finds its secret."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

Span = tuple[int, int]
Check = Callable[[re.Match[str]], bool]

# Stands for each character of a placeholder during a search. Folding removes it from input.
MASK = "\0"

# Not `\b`: a secret may touch an underscore, or a script that is written without spaces.
START = r"(?<![A-Za-z0-9])"
END = r"(?![A-Za-z0-9])"


@dataclass(frozen=True)
class Detector:
    """Finds one shape of secret in folded text.

    To keep the search linear, every repeat in `pattern` is bounded, or is possessive and can
    be entered only at the start of the run that it consumes. Groups are made atomic instead,
    since Python before 3.11.5 mismatches a possessive group.
    """

    type: str
    # Lower-case substrings with `|` between them, and "0" for any digit. Without one of them
    # in the text the pattern is neither compiled nor run.
    hints: str
    # Its group `secret`, or else the whole match, is what goes.
    pattern: str
    accept: Check | None = None

    @cached_property
    def _hints(self) -> list[str]:
        return [outline(hint) for hint in self.hints.split("|")]

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def find(self, text: str, outlined: str) -> Iterator[Span]:
        """The secrets in `text`, given `outline(text)`."""
        if not any(map(outlined.__contains__, self._hints)):
            return
        group = self._compiled.groupindex.get("secret", 0)
        for match in self._compiled.finditer(text):
            if self.accept is None or self.accept(match):
                yield match.span(group)


_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def outline(text: str) -> str:
    """The form of a text in which hints are looked for."""
    return text.lower().translate(_DIGITS_TO_ZERO)
