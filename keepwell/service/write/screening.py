"""What all text passes before it is embedded or stored, on every write path."""

import re
from collections.abc import Callable, Iterable, Sequence

from keepwell.domain import Refused, ScopeKind, Source
from keepwell.policies.safety.quarantine import hold_reason
from keepwell.policies.safety.redaction import redact
from keepwell.policies.safety.sensitivity import require_kept, sensitive_labels
from keepwell.settings import Settings

_SELF = ("i", "me", "user", "the user")


class Screen:
    """Screens the text fields of one item, and gathers what it found in them."""

    def __init__(
        self,
        settings: Settings,
        source: Source,
        into: ScopeKind | None = None,
        harmless: Callable[[str], bool] | None = None,
    ) -> None:
        """Text that is bound for a team is refused if it is sensitive.

        `harmless` gives a second opinion on text that is worded like an attempt to steer.
        """
        self._harmless = harmless
        self._shared = into == "team"
        self._settings = settings
        self._source = source
        self.redacted: list[str] = []
        self.sensitive: tuple[str, ...] = ()
        self.held: str | None = None
        self._given = self._kept = ""

    def content(self, text: str, key: str | None = None, *, after: str = "") -> str:
        """A bare value is known for a secret only by its key, such as wifi.password, or by
        `after`, the text of the turn before it.
        """
        screened = self._screen(text, self._source, after)
        if key:
            prefix = f"{key}: ".replace("<", " ")  # a key opens no private passage
            screened = self._screen(prefix + screened, "assistant").removeprefix(prefix)
        self._given, self._kept = text, screened
        return screened

    def labels(self, texts: Iterable[str]) -> tuple[str, ...]:
        """A tag such as "deploy" is no instruction, even on external text."""
        screened = (self._screen(text, "assistant").strip() for text in texts if text)
        return tuple(dict.fromkeys(text for text in screened if text))

    def tags(self, texts: Iterable[str]) -> tuple[str, ...]:
        """After `content`, so as to leave out those that repeat what was taken out of it."""
        kept = (tag.lower() for tag in self.labels(texts) if not self._was_removed(tag))
        return tuple(dict.fromkeys(kept))

    def relations(self, texts: Iterable[str]) -> list[str]:
        """Like `tags`, and without those that name a secret, such as `wifi | password | x`."""
        kept = []
        for text in self.labels(texts):
            subject, _, rest = (part.strip() for part in text.partition("|"))
            predicate, _, target = (part.strip() for part in rest.partition("|"))
            sentence = f"{subject} {predicate.replace('_', ' ')}: {target}"
            secret = self._redact(sentence) != sentence
            if not (secret or self._was_removed(subject) or self._was_removed(target)):
                kept.append(text)
        return kept

    def carry(self, labels: Iterable[str]) -> None:
        """Takes on sensitive labels, such as those that the item has already."""
        self.sensitive = tuple(dict.fromkeys((*self.sensitive, *labels)))
        allowed = self._settings.team.share_sensitive
        if self._shared and (kept := [label for label in self.sensitive if label not in allowed]):
            raise Refused(
                f"scope: this is sensitive ({', '.join(kept)}), so it is not shared; keep it in "
                "another scope, or allow it in share_sensitive under [team] in config.toml"
            )

    def label(self, labels: Sequence[str]) -> None:
        """Takes on labels that a model found in the new text."""
        require_kept(labels, self._settings.sensitive)
        self.carry(labels)

    def name(self, text: str) -> str:
        """For text that identifies something. `stored_name` keeps two such names apart."""
        return self._screen(text, "assistant")

    def _screen(self, text: str, source: Source, after: str = "") -> str:
        text = self._redact(text, after)
        self.carry(sensitive_labels(text, self._settings.sensitive))
        self.held = self.held or hold_reason(
            text, source, self._settings.quarantine, self._harmless
        )
        return text

    def _redact(self, text: str, after: str = "") -> str:
        result = redact(text, self._settings.redaction, after)
        if result.cut:
            raise Refused(
                "a `<private>` tag is never closed, so nothing was stored; end the passage with "
                "`</private>`, or put the tag in backticks if it is only mentioned"
            )
        self.redacted += [type for type in result.types if type not in self.redacted]
        return result.text

    def _was_removed(self, words: str) -> bool:
        if self._given == self._kept or words.lower() in _SELF:
            return False
        whole = re.compile(rf"(?i)(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])")
        return bool(whole.search(self._given)) and not whole.search(self._kept)
