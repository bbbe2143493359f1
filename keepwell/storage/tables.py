"""The tables. A change here needs a migration, and a test checks that the two agree.

Every table of content has a key that leads with its scope, and hangs from `item` by a cascading
foreign key: erasing or moving an item takes everything derived from it along.
"""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field

from keepwell.storage import user_tables  # noqa: F401 (it adds its tables to the metadata)
from keepwell.storage.columns import (
    FADING,
    PENDING,
    SETTLED,
    Instant,
    Row,
    Texts,
    child_of,
    latest_index,
    partial_index,
    primary,
    sort_time,
)
from keepwell.storage.dates import ResolvedDates
from keepwell.storage.vectors import VectorColumn

_PHRASE = sa.text("words IS NOT NULL")
_STATUS = ("valid_from", "valid_to", "expires_at", "fades_at", "updated_at", "held")


class CounterRow(Row, table=True):
    __tablename__ = "counter"

    name: str = primary()
    value: int = Field(sa_type=sa.BigInteger)


_DATED = sa.text("happens_at IS NOT NULL")


class ScopeRow(Row, table=True):
    __tablename__ = "scope"
    __table_args__ = (sa.UniqueConstraint("owner", "kind", "project_id", "agent"),)

    id: int = primary()
    owner: str
    kind: str
    project_id: str
    agent: str
    added: int = Field(sa_type=sa.BigInteger)
    """The change that last added vectors here."""
    rearranged: int = Field(sa_type=sa.BigInteger)
    """The change that last removed vectors, or moved some in."""
    version: int = Field(sa_type=sa.BigInteger, sa_column_kwargs={"server_default": "0"})
    """Raised by every write here."""
    decay: str
    """Identifies the decay policy under which `fades_at` was worked out."""


class ThreadRow(Row, table=True):
    __tablename__ = "thread"
    __table_args__ = (sa.UniqueConstraint("scope_id", "name"),)

    scope_id: int = primary(foreign_key="scope.id")
    id: str = primary()
    name: str
    updated_at: datetime = Field(sa_type=Instant)
    last_position: int
    summary: str | None
    summarised: int
    """The position of the last turn that the summary covers."""


class ItemRow(Row, table=True):
    """A memory or a turn. They share a table because they are searched and erased alike."""

    __tablename__ = "item"
    __table_args__ = (
        child_of("thread", "thread_id"),
        sa.Index("item_by_id", "id"),
        sa.Index("item_by_time", "scope_id", "type", "recorded_at", "id"),
        sa.Index("item_by_start", "scope_id", "type", "valid_from"),
        sa.Index("item_by_kind", "scope_id", "type", "kind", "recorded_at", "id"),
        partial_index("item_pinned", sa.column("pinned") == sa.true(), "recorded_at", "id"),
        partial_index("item_limited", sa.text("paths IS NOT NULL"), "recorded_at", "id"),
        partial_index("item_settled", sa.text(SETTLED), "fades_at"),
        partial_index("item_pending", sa.text(PENDING), *_STATUS),
        partial_index("item_fading", sa.text(FADING), "fades_at", "id"),
        partial_index("item_unsettled", sa.text(f"NOT ({SETTLED})"), "recorded_at", "id", *_STATUS),
        sa.Index("item_by_digest", "scope_id", "digest"),
        sa.Index("item_by_derivation", "scope_id", "derived"),
        sa.Index("item_events", "scope_id", "happens_at", sqlite_where=_DATED),
        sa.Index("item_by_key", "scope_id", "key"),
        sa.Index("item_by_successor", "superseded_by"),
        sa.Index("item_by_speaker", "scope_id", "speaker", "thread_id"),
        sa.Index("item_by_position", "scope_id", "thread_id", "position", unique=True),
        sa.Index("item_by_ref", "scope_id", "thread_id", "ref", unique=True),
    )

    scope_id: int = primary(foreign_key="scope.id")
    id: str = primary()
    type: str
    author: str
    agent: str
    source: str
    sensitive: list[str] = Field(sa_type=sa.JSON)
    held: str | None
    recorded_at: datetime = Field(sa_type=Instant)
    updated_at: datetime = Field(sa_type=Instant)
    valid_from: datetime = Field(sa_type=Instant)
    derived: int = Field(sa_column_kwargs={"server_default": "0"})
    """The version of its passages, terms, labels and graph edges."""

    kind: str | None
    key: str | None
    importance: float | None
    pinned: bool | None
    constraint: bool | None
    paths: str | None = Field(sa_type=Texts)
    happens_at: datetime | None = Field(sa_type=Instant)
    happens_until: datetime | None = Field(sa_type=Instant)
    valid_to: datetime | None = Field(sa_type=Instant)
    superseded_by: str | None
    expires_at: datetime | None = Field(sa_type=Instant)
    confirmed_at: datetime | None = Field(sa_type=Instant)
    confirmations: int | None
    fades_at: datetime | None = Field(sa_type=Instant)
    confidence: float | None
    stated_at: datetime | None = Field(sa_type=Instant)

    thread_id: str | None
    position: int | None
    role: str | None
    speaker: str | None
    ref: str | None

    digest: str
    content: str  # last, so that filters needn't read past a long text
    dates: str | None = Field(sa_type=ResolvedDates)


class TagRow(Row, table=True):
    __tablename__ = "tag"
    __table_args__ = (
        child_of("item", "item_id"),
        sa.Index("tag_by_name", "scope_id", "tag", "item_id"),
    )

    scope_id: int = primary()
    item_id: str = primary()
    tag: str = primary()
    position: int


class RevisionRow(Row, table=True):
    __tablename__ = "revision"
    __table_args__ = (child_of("item", "item_id"),)

    scope_id: int = primary()
    item_id: str = primary()
    number: int = primary()
    replaced_at: datetime = Field(sa_type=Instant)
    agent: str
    content: str
    dates: str | None = Field(sa_type=ResolvedDates)


class TransitionRow(Row, table=True):
    """A memory was given an end, or with no `valid_to` was restored."""

    __tablename__ = "transition"
    __table_args__ = (
        child_of("item", "item_id"),
        sa.Index("transition_by_time", "scope_id", "at", "item_id"),
    )

    scope_id: int = primary()
    item_id: str = primary()
    number: int = primary()
    at: datetime = Field(sa_type=Instant)
    valid_to: datetime | None = Field(sa_type=Instant)
    successor: str | None


class SlotRow(Row, table=True):
    """A label of a memory, such as "@constraint" or "@topic:health"."""

    __tablename__ = "slot"
    __table_args__ = (child_of("item", "item_id"), latest_index("slot_by_name", "slot"))

    scope_id: int = primary()
    item_id: str = primary()
    slot: str = primary()
    at: datetime = sort_time()


class LinkRow(Row, table=True):
    __tablename__ = "link"
    __table_args__ = (child_of("item", "item_id"), sa.Index("link_by_other", "other_id"))

    scope_id: int = primary()
    item_id: str = primary()
    kind: str = primary()
    other_id: str = primary()


class MentionRow(Row, table=True):
    """An entity exists only as its mentions, so it is erased with the last of them."""

    __tablename__ = "mention"
    __table_args__ = (
        child_of("item", "item_id"),
        latest_index("mention_by_entity", "entity"),
    )

    scope_id: int = primary()
    item_id: str = primary()
    entity: str = primary()
    name: str
    type: str
    at: datetime = sort_time()


class EdgeRow(Row, table=True):
    __tablename__ = "edge"
    __table_args__ = (
        child_of("item", "item_id"),
        latest_index("edge_by_subject", "subject"),
        latest_index("edge_by_object", "object"),
    )

    scope_id: int = primary()
    item_id: str = primary()
    subject: str = primary()
    predicate: str = primary()
    object: str = primary()
    given: bool
    """By the caller, rather than extracted from the memory's text."""
    at: datetime = sort_time()


class JobRow(Row, table=True):
    """Work owed to an item, which any process may do."""

    __tablename__ = "job"
    __table_args__ = (child_of("item", "item_id"),)

    scope_id: int = primary()
    item_id: str = primary()
    kind: str = primary()
    attempts: int = Field(sa_column_kwargs={"server_default": "0"})


class PassageRow(Row, table=True):
    __tablename__ = "passage"
    __table_args__ = (
        child_of("item", "item_id"),
        sa.Index("passage_by_id", "id", unique=True),
        sa.Index("passage_by_item", "scope_id", "item_id"),
        sa.Index("passage_by_type", "scope_id", "type", "id"),
    )

    scope_id: int = primary()
    id: int = primary(sa_type=sa.BigInteger)
    item_id: str
    type: str
    start: int
    stop: int
    length: int
    terms: str


class VectorRow(Row, table=True):
    __tablename__ = "vector"
    __table_args__ = (
        child_of("passage", "passage_id"),
        sa.Index("vector_by_change", "scope_id", "model", "type", "change", "passage_id"),
    )

    scope_id: int = primary()
    passage_id: int = primary(sa_type=sa.BigInteger)
    model: str = primary()
    type: str
    change: int = Field(sa_type=sa.BigInteger)
    data: bytes = Field(sa_column=sa.Column(VectorColumn, nullable=False))
    """Little-endian 16-bit floats."""


class CoverageRow(Row, table=True):
    """Every passage up to `passage_id` has this model's vector; the rest are its backlog."""

    __tablename__ = "coverage"

    scope_id: int = primary(foreign_key="scope.id", ondelete="CASCADE")
    model: str = primary()
    type: str = primary()
    passage_id: int = Field(sa_type=sa.BigInteger)


class BlockRow(Row, table=True):
    __tablename__ = "block"
    __table_args__ = (sa.UniqueConstraint("scope_id", "label"),)

    scope_id: int = primary(foreign_key="scope.id")
    id: str = primary()
    label: str
    version: int
    updated_at: datetime = Field(sa_type=Instant)
    agent: str
    size_limit: int | None
    text: str


class BlockRevisionRow(Row, table=True):
    __tablename__ = "block_revision"
    __table_args__ = (child_of("block", "block_id"),)

    scope_id: int = primary()
    block_id: str = primary()
    version: int = primary()
    replaced_at: datetime = Field(sa_type=Instant)
    agent: str
    text: str


class TombstoneRow(Row, table=True):
    """A keyed hash of something forgotten, so that extraction and import don't bring it back."""

    __tablename__ = "tombstone"
    __table_args__ = (sa.Index("tombstone_phrases", "scope_id", "at", sqlite_where=_PHRASE),)

    scope_id: int = primary(foreign_key="scope.id", ondelete="CASCADE")
    hash: str = primary()
    words: int | None
    """How many, if it is a phrase that is looked for inside other text."""
    at: datetime | None = Field(sa_type=Instant)


class SecretRow(Row, table=True):
    """Random keys that belong to this store."""

    __tablename__ = "secret"

    name: str = primary()
    value: bytes


metadata = Row.metadata
audit = metadata.tables["audit"]
block = metadata.tables["block"]
block_revision = metadata.tables["block_revision"]
confirmation = metadata.tables["confirmation"]
counter = metadata.tables["counter"]
coverage = metadata.tables["coverage"]
edge = metadata.tables["edge"]
item = metadata.tables["item"]
job = metadata.tables["job"]
link = metadata.tables["link"]
locator = metadata.tables["locator"]
member = metadata.tables["member"]
mention = metadata.tables["mention"]
passage = metadata.tables["passage"]
pause = metadata.tables["pause"]
project = metadata.tables["project"]
revision = metadata.tables["revision"]
scope = metadata.tables["scope"]
secret = metadata.tables["secret"]
slot = metadata.tables["slot"]
tag = metadata.tables["tag"]
team = metadata.tables["team"]
thread = metadata.tables["thread"]
tombstone = metadata.tables["tombstone"]
transition = metadata.tables["transition"]
vector = metadata.tables["vector"]
