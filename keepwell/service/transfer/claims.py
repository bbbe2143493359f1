"""Which memories are items of which file. The receipts that say so are erased with the memory."""

from collections.abc import Iterable
from dataclasses import dataclass

from keepwell.domain import Memory
from keepwell.importers.records import ImportedMemory
from keepwell.policies.following import Entry
from keepwell.service.transfer.run import fingerprint
from keepwell.storage.database import Store
from keepwell.storage.stores.items import digest

_DROPPED = "0" * 32
"""A file let the memory end, so the same words are news if a file has them again."""
_HASH = 16


@dataclass(frozen=True, slots=True)
class Claim:
    file: str
    entry: Entry
    memory: Memory

    @property
    def edited(self) -> bool:
        """Whether its memory was reworded in Keepwell."""
        return text_hash(self.memory.content) != self.entry.text


def text_hash(content: str) -> str:
    return digest(content)[:_HASH]


def entry_of(record: ImportedMemory, said: str, position: int) -> Entry:
    """`said` is the record's text once redacted, or a hash could confirm a guess at a password."""
    at = record.at.timestamp() if record.at and record.ordered else None
    ends = record.expires_at and record.expires_at.timestamp()
    body = said.removeprefix(record.headings)
    return Entry(
        position,
        place=text_hash(said.removesuffix(body)),
        body=fingerprint(digest(body.lstrip(": \n")), at)[:_HASH],
        text=text_hash(said),
        whole=fingerprint(digest(said), at, ends, record.kind, *sorted(record.paths))[:_HASH],
    )


def claims_of(store: Store, file: str) -> list[Claim]:
    """In the order that the file had."""
    ids = store.transfer.holders("file", [file])
    marks = store.transfer.receipts("file", ids)
    found = (
        Claim(file, Entry.of(mark), memory)
        for memory in store.items.get(ids).values()
        if isinstance(memory, Memory) and memory.scope in store.access.writable
        for mark in marks[memory.id]
        if mark.startswith(f"{file}:")
    )
    return sorted(found, key=lambda claim: claim.entry.position)


def claimants(store: Store, memory: Memory) -> list[str]:
    """The file of each item that the memory stands for."""
    marks = store.transfer.receipts("file", [memory.id])[memory.id]
    return [mark.partition(":")[0] for mark in marks if ":" in mark]


def add(store: Store, claim: Claim) -> None:
    store.transfer.add_receipts(claim.memory, "file", [claim.file, claim.entry.mark(claim.file)])


def release(store: Store, claim: Claim) -> None:
    store.transfer.drop_receipts(claim.memory, [claim.entry.mark(claim.file)])
    if claim.file not in claimants(store, claim.memory):
        store.transfer.drop_receipts(claim.memory, [claim.file])


def note_dropped(store: Store, memory: Memory) -> None:
    store.transfer.add_receipts(memory, "file", [_DROPPED])


def undropped(store: Store, memories: Iterable[Memory]) -> list[Memory]:
    memories = list(memories)
    marks = store.transfer.receipts("file", [one.id for one in memories if one.valid_to])
    return [one for one in memories if _DROPPED not in marks[one.id]]
