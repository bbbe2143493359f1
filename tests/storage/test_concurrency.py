"""Several services write to one store at once, as replicas and local clients do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepwell.domain import Filter
from keepwell.service.admin.members import Roster, add_member
from keepwell.service.background.backlog import busy_scopes
from keepwell.service.caller import Caller, access_for
from keepwell.service.tools.core import core
from keepwell.service.tools.forget import Forget, forget
from keepwell.service.tools.record import Record, record
from keepwell.service.tools.remember import remember
from keepwell.service.write.blocks import Core
from keepwell.service.write.drafting import Remember
from tests.harness import eventually
from tests.storage.shelves import private, shelve

WRITERS = 6
ANA = private("ana")


@pytest.fixture
def replicas(world):
    return [world.service(models={"encoder": str(world.home / "no-model")}) for _ in range(3)]


def at_once(replicas, work):
    """Runs `work(service, number)` in threads that start together."""
    start = threading.Barrier(WRITERS)

    def run(number):
        start.wait()
        return work(replicas[number % len(replicas)], number)

    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(run, range(WRITERS)))


def call(use, request, service, user="ana", project=None, **arguments):
    access = access_for(service, Caller(user, "test", project))
    return use(service, access, request.parse(arguments))


def memories(service, user="ana", project=None, statuses=("active",)):
    with service.read(access_for(service, Caller(user, "test", project))) as store:
        return store.items.page(Filter(statuses=statuses), 1000)


def test_a_key_that_a_team_fights_over_has_one_value_and_an_unbroken_history(replicas):
    for number in range(WRITERS):
        member = Roster(project="shop", user=f"user{number}", role="writer")
        add_member(replicas[0], Caller("root", "cli"), member)

    def write(service, number):
        for turn in range(4):
            value = {"content": f"Port {number}{turn}", "key": "port", "scope": "team"}
            call(remember, Remember, service, f"user{number}", "shop", **value)

    at_once(replicas, write)
    assert len(memories(replicas[0], "user0", "shop")) == 1
    old = memories(replicas[0], "user0", "shop", ("superseded",))
    assert len({memory.superseded_by for memory in old} - {None}) == 4 * WRITERS - 1


def test_the_same_first_write_to_a_new_project_makes_one_project_and_one_memory(replicas):
    results = at_once(
        replicas,
        lambda service, _: call(remember, Remember, service, "ana", "new", content="Use tabs"),
    )
    assert len({result.id for result in results}) == 1
    with replicas[0].database.projects("ana") as projects:
        assert [project.name for project in projects.all()] == ["new"]


def test_no_append_to_a_block_or_a_thread_is_lost(replicas):
    def write(service, number):
        call(core, Core, service, label="notes", action="append", text=f"line {number}")
        call(record, Record, service, thread="t", turns=[{"role": "user", "content": "Hello"}])

    at_once(replicas, write)
    with replicas[0].read(ANA) as store:
        (block,), (thread,) = store.blocks.all(), store.threads.latest()
        assert sorted(block.text.splitlines()) == [f"line {n}" for n in range(WRITERS)]
        assert store.threads.size(thread) == thread.last_position == WRITERS


def test_each_job_is_claimed_once(replicas):
    with replicas[0].write(ANA) as store:
        jobs = [shelve(store, "note")[0] for _ in range(10)]
        for memory in jobs:
            store.jobs.add("compare", memory)

    def claim(service, number):
        with service.write(ANA) as store:
            return [job.id for job in jobs[number:] if store.jobs.claim("compare", job.id)]

    claimed = [id for ids in at_once(replicas, claim) for id in ids]
    assert sorted(claimed) == sorted(job.id for job in jobs)


def test_background_work_is_looked_for_only_where_it_waits(world):
    service = world.service()
    encoder = eventually(service.encoder.get)
    for user in ("ana", "ben", "cy"):
        call(remember, Remember, service, user, content="All done")
    assert busy_scopes(service) == []
    with service.write(ANA) as store:
        store.jobs.add("compare", memories(service)[0])
    with service.write(private("ben")) as store:
        shelve(store, "No vector yet")
    assert [scope.user for scope in busy_scopes(service)] == ["ana", "ben"]
    with service.database.workload() as workload:
        assert workload.unembedded(encoder.identity, "memory") == 1 and not workload.has_turns()
    call(record, Record, service, "cy", thread="t", turns=[{"role": "user", "content": "Hello"}])
    with service.database.workload() as workload:
        assert workload.has_turns()
        assert [scope.user for scope in workload.busy(["extract"], [])] == ["cy"]


def test_new_users_who_write_and_forget_together_keep_only_their_own(replicas):
    def live(service, number):
        user = f"user{number}"
        call(remember, Remember, service, user, content=f"Locker {number}")
        gone = call(remember, Remember, service, user, content="A passing thought")
        call(forget, Forget, service, user, ids=[gone.id])

    at_once(replicas, live)
    for number in range(WRITERS):
        assert [m.content for m in memories(replicas[0], f"user{number}")] == [f"Locker {number}"]


def test_a_read_is_one_snapshot(replicas):
    call(remember, Remember, replicas[0], content="First")
    with replicas[0].read(ANA) as store:
        call(remember, Remember, replicas[1], content="Second")
        assert store.items.count(Filter()) == store.search.totals()[0] == 1


def test_a_write_that_fails_leaves_nothing_and_holds_up_nobody(replicas):
    with pytest.raises(ZeroDivisionError), replicas[0].write(ANA) as store:
        shelve(store, "Half done")
        raise ZeroDivisionError
    call(remember, Remember, replicas[1], content="Whole")
    assert [memory.content for memory in memories(replicas[0])] == ["Whole"]
