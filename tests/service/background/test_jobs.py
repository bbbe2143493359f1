from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from threading import Event

from keepwell.service.background import extraction, jobs
from keepwell.service.background.maintain import maintain
from keepwell.service.caller import access_for
from keepwell.storage import tables as t
from keepwell.storage.database import backend_for
from keepwell.storage.sqlite import vector_cache
from tests.service.transfer.people import Person, furnish, without_models


def say(person, *texts):
    person.call("record", thread="t", turns=[{"role": "user", "content": text} for text in texts])


def test_derived_data_of_an_earlier_version_is_rebuilt(world):
    ana = Person(world.service())
    furnish(ana)
    maintain(ana.service, print)
    fresh = ana.rows()
    with closing(backend_for(world.home, world.database_url)) as db, db.write() as sql:
        sql.execute(t.item.update().values(derived=0))
        sql.execute(t.slot.delete())
        sql.execute(t.passage.delete().where(t.passage.c.type == "turn"))
    maintain(ana.service, print)
    assert ana.rows() == fresh


def test_one_bad_turn_holds_up_no_other_and_is_tried_again_later(world, monkeypatch):
    ana, extract = Person(world.service()), extraction.extract_memories

    def trips(turn, *more):
        if "Oslo" in turn.content:
            raise RecursionError
        return extract(turn, *more)

    say(ana, "I live in Oslo.", "I am allergic to peanuts.")
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "extract_memories", trips)
        assert [maintain(ana.service, print).extracted for _ in range(4)] == [1, 0, 0, 0]
    assert maintain(ana.service, print).extracted == 1


def test_recall_finds_new_turns_by_meaning_while_a_writer_holds_the_lock(world):
    ana = Person(world.service())
    say(ana, "My tabby sleeps on the radiator.")
    with ana.service.write(access_for(ana.service, ana.caller)):
        found = ana.call("recall", query="where does the cat nap?")
    assert found.semantic and len(found.results) == 1
    ana.service.flush_reads()
    assert maintain(ana.service, print).embedded <= 1  # only what was extracted from it


def test_whoever_needs_the_reads_logged_waits_for_those_that_are_being_written(world):
    ana, begun, go_on = Person(without_models(world)), Event(), Event()
    ana.service.later(access_for(ana.service, ana.caller), lambda _: begun.set() or go_on.wait())
    with ThreadPoolExecutor(2) as pool:
        pool.submit(ana.service.flush_reads)
        begun.wait()
        done, _ = wait([pool.submit(ana.service.flush_reads)], timeout=0.05)
        go_on.set()
    assert not done


def test_vector_indexes_that_nobody_searches_are_dropped():
    cache = vector_cache.VectorCache()
    busy, idle = (cache.index(vector_cache.Shelf(id, "m", "memory"), 8) for id in (0, 1))
    for id in range(2, vector_cache.MOST_INDEXES + 2):
        cache.index(vector_cache.Shelf(id, "m", "memory"), 8)
        assert cache.index(vector_cache.Shelf(0, "m", "memory"), 8) is busy
    assert cache.index(vector_cache.Shelf(1, "m", "memory"), 8) is not idle


def test_jobs_are_done_in_order_of_time_across_pages_and_each_is_tried_once(world, monkeypatch):
    ana, tried = Person(without_models(world)), []
    days = [f"2025-01-{day:02}" for day in (5, 1, 7, 3, 2, 6, 4)]
    turns = [{"role": "user", "content": day, "at": day} for day in days]
    ana.call("record", thread="t", turns=turns)

    def claim_some(service, access, items):
        tried.extend(item.content for item in items)
        with service.write(access) as store:
            store.jobs.claim("extract", items[0].id)

    monkeypatch.setattr(jobs, "PAGE", 3)
    monkeypatch.setattr(jobs, "BATCH", 2)
    list(jobs.work_through(ana.service, access_for(ana.service, ana.caller), "extract", claim_some))
    assert tried == sorted(days)


def test_a_steady_stream_of_jobs_does_not_keep_a_round_from_ending(world):
    ana, rounds = Person(without_models(world)), []
    say(ana, "The first turn")

    def fall_behind(service, access, items):
        rounds.append(len(items))
        if len(rounds) < 5:
            say(ana, f"Turn {len(rounds)}")

    access = access_for(ana.service, ana.caller)
    list(jobs.work_through(ana.service, access, "extract", fall_behind))
    assert rounds == [1]
