"""Scopes and lifecycle as docs/memory.md tells them, with none of the product's code."""

import hashlib
from dataclasses import dataclass, field
from itertools import count

SHARED, ISOLATED = "shop", "lab"
ROLES = {"ana": "admin", "bo": "writer"}
STATE_LASTS_DAYS = 16.6
"""A half-life of five days takes this long to fall to a tenth."""


@dataclass(frozen=True)
class Actor:
    user: str
    agent: str
    project: str | None

    @property
    def scopes(self):
        """What it can read and write, by kind."""
        scopes = {"agent": ("agent", self.user, self.project, self.agent)}
        if self.project != ISOLATED:
            scopes["user"] = ("user", self.user)
        if self.project:
            scopes["project"] = ("project", self.user, self.project)
        if self.project == SHARED:
            scopes["team"] = ("team", SHARED)
        return scopes

    def destination(self, kind):
        """None if the write has to be refused."""
        return self.scopes.get(kind or ("project" if self.project else "user"))

    def reaches(self, scope):
        return scope in self.scopes.values()

    def may_remove(self, scope, author):
        return scope[0] != "team" or author == self.user or ROLES[self.user] == "admin"


@dataclass(eq=False)
class Item:
    """Times are days since the start."""

    word: str
    scope: tuple
    writer: Actor
    id: str = ""
    thread: str | None = None
    key: str | None = None
    fades: bool = False
    expires: float | None = None
    confirmed: float = 0
    confirmations: int = 0
    pinned: bool = False
    ended: bool = False
    held: bool = False
    earlier_words: list[str] = field(default_factory=list)


class Model:
    def __init__(self):
        self.today = 0
        self.items = []
        """Oldest first."""
        self.blocks = {}
        """Each scope's lines."""
        self.words = []
        self.forgotten = []
        self._numbers = count()

    def word(self):
        digest = hashlib.sha256(b"%d" % next(self._numbers)).digest()
        self.words.append("".join("bcdfghjklmnpqrtv"[byte % 16] for byte in digest[:10]))
        return self.words[-1]

    def status(self, item):
        lasts = STATE_LASTS_DAYS * (1 + item.confirmations)
        applies = {
            "held": item.held,
            "superseded": item.ended,
            "expired": item.expires is not None and item.expires <= self.today,
            "archived": item.fades and not item.pinned and self.today - item.confirmed > lasts,
        }
        return next((status for status, holds in applies.items() if holds), "active")

    def sees(self, actor, item):
        return item in self.items and actor.reaches(item.scope) and not item.held

    def memories(self, actor, *statuses):
        seen = (item for item in self.items if self.sees(actor, item) and not item.thread)
        return [item for item in seen if self.status(item) in statuses]

    def rivals(self, item):
        return [
            other
            for other in self.items
            if item.key and other is not item and (other.scope, other.key) == (item.scope, item.key)
        ]

    def supersede(self, items):
        """Returns the ids of those that had not ended yet."""
        ids = {item.id for item in items if not item.ended}
        for item in items:
            item.ended = True
        return ids

    def confirm(self, item):
        item.confirmed = self.today
        item.confirmations += 1

    def erase(self, items):
        self.forgotten += [word for item in items for word in (item.word, *item.earlier_words)]
        self.items = [item for item in self.items if item not in items]

    def words_hidden_from(self, actor):
        """Someone else's, held, forgotten, or never stored."""
        seen = [item for item in self.items if self.sees(actor, item)]
        known = {word for item in seen for word in (item.word, *item.earlier_words)}
        lines = [lines for scope, lines in self.blocks.items() if actor.reaches(scope)]
        return set(self.words).difference(known, *lines)
