"""A field that a person edited, while an assistant may have been changing it too."""

from dataclasses import dataclass

from keepwell.server.dashboard.forms import Form, with_plain_line_ends
from keepwell.text.differences import merged


@dataclass(frozen=True, slots=True)
class Edit:
    was: str
    """As the page showed it."""
    typed: str
    now: str
    """As it is stored."""

    @classmethod
    def none(cls, now: str) -> "Edit":
        return cls(now, now, now)

    @classmethod
    def sent(cls, form: Form, name: str, now: str) -> "Edit":
        return cls(form[f"was_{name}"], form[name], with_plain_line_ends(now))

    @property
    def changes(self) -> bool:
        return self.typed not in (self.was, self.now)

    @property
    def clashes(self) -> bool:
        return self.changes and self.now != self.was

    @property
    def value(self) -> str:
        return self.typed if self.changes else self.now

    @property
    def merged(self) -> str:
        """For a text: with both sides' changes."""
        return merged(self.was, self.typed, self.now) if self.clashes else self.value
