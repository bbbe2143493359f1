"""The running totals give what counting every memory would."""

from dataclasses import replace
from datetime import timedelta
from itertools import product

from keepwell.domain import Filter
from tests.storage.shelves import private, shelve

ANA, HOUR = private("ana"), timedelta(hours=1)


def test_the_count_of_active_memories_follows_writes_and_the_clock(world):
    service = world.service()
    now = service.clock()
    ends = (None, now - HOUR, now + HOUR, now + 30 * HOUR)

    def counts():
        for hours in (-2, 0, 1, 2, 29, 30, 72):
            with service.database.read(ANA, lambda hours=hours: now + hours * HOUR) as store:
                listed = len(store.items.ids(Filter()))
                assert store.items.count(Filter()) == listed
                lapsed = Filter(statuses=("archived", "expired"))
                assert store.items.count(lapsed) == len(store.items.ids(lapsed))
                yield listed

    with service.write(ANA) as store:
        made = [
            shelve(store, "note", fades_at=fades, valid_to=end, expires_at=expiry)[0]
            for fades, end, expiry in product(ends, ends, ends[::3])
        ]
    assert len(set(counts())) > 2

    with service.write(ANA) as store:
        for memory, other in zip(made[::2], made[::-1], strict=False):
            store.item_writes.save(
                replace(memory, fades_at=other.fades_at, valid_to=other.valid_to)
            )
        store.item_writes.save(replace(made[0], valid_from=now + HOUR))
        store.item_writes.erase(made[1::3])
    assert len(set(counts())) > 2
