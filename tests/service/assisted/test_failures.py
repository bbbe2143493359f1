import pytest

from keepwell import Memory
from keepwell.service.admin.doctor import diagnose
from keepwell.service.background.maintain import maintain
from tests.harness import eventually
from tests.service.assisted.endpoint import Raw
from tests.service.assisted.user import BEES, BEES_FOUND, memories

LOCAL = "I live in Amman."


def check(user):
    (found,) = [one for one in diagnose(user.service, user.caller).checks if one.name == "llm"]
    return found.status, found.detail


@pytest.mark.parametrize("failure", ["refused", "timeout", Raw(429), Raw(500), '{"memories": [{'])
def test_a_failure_leaves_the_local_result_and_the_work_is_done_later(
    world, dead_endpoint, enable, failure
):
    endpoint, user = dead_endpoint, enable("extraction", llm={"timeout": 0.3})
    if failure != "refused":
        endpoint.start()
        endpoint.otherwise = endpoint.hang if failure == "timeout" else failure
    user.say(BEES, LOCAL)
    assert "left for later" in maintain(user.service, lambda step: None).notice
    assert user.knows() == [LOCAL]
    if failure == "refused":
        endpoint.start()
    endpoint.otherwise = BEES_FOUND
    assert enable("extraction").work().problem is None
    assert len(user.knows()) == 2


def test_a_resting_endpoint_is_not_asked_while_local_work_goes_on(world, endpoint, enable):
    user = enable("extraction")
    endpoint.otherwise = Raw(429)
    for text in (BEES, LOCAL):
        user.say(text)
        user.work()
    assert (user.knows(), len(endpoint.requests)) == ([LOCAL], 1)


@pytest.mark.parametrize("failure", [Raw(400), Raw(500), ""])
def test_however_long_an_endpoint_is_broken_it_loses_no_work(world, endpoint, enable, failure):
    user = enable("extraction")
    endpoint.otherwise = failure
    user.say(BEES)
    for _ in range(8):
        assert user.work().problem
        world.clock.advance(hours=1)
    endpoint.otherwise = BEES_FOUND
    assert user.work().changes == 1


@pytest.mark.parametrize("failure", ["gibberish", Raw(500)])
def test_a_turn_that_always_fails_blocks_no_other_and_is_sent_ever_more_rarely(
    world, endpoint, enable, failure
):
    user = enable("extraction")
    endpoint.otherwise = lambda: (
        failure if "Sourdough" in endpoint.requests[-1].material else BEES_FOUND
    )
    user.say("Sourdough rules my mornings.", BEES)
    assert user.work().changes == 1
    for _ in range(12):
        world.clock.advance(hours=1)
        user.work()
    assert endpoint.sent.count("Sourdough") == 6  # after 0, 1, 2, 3, 5 and 9 hours
    enable("extraction", llm={"model": "another"}).work()
    assert endpoint.sent.count("Sourdough") == 7


def test_a_hanging_endpoint_holds_up_neither_local_work_nor_shutdown_and_is_asked_once(
    world, endpoint
):
    llm = {"enabled": True, "base_url": endpoint.url, "model": "mock", "timeout": 3600}
    settings = {"user": "ana", "llm": llm, "models": {"turn_encoder": "", "reranker": ""}}
    endpoint.will_reply(endpoint.hang)
    with Memory(world.home, **settings) as one:
        one.record("t", [{"role": "user", "content": BEES}])
        eventually(lambda: endpoint.requests)
        with Memory(world.home, **settings) as other:
            other.record("t", [{"role": "user", "content": LOCAL}])
            eventually(lambda: one.list().total)
    assert len(endpoint.requests) == 1
    endpoint.will_reply(BEES_FOUND, memories())
    with Memory(world.home, **settings) as restarted:
        eventually(lambda: restarted.list().total == 2)


def test_doctor_tries_a_configured_endpoint_and_names_the_remedy(endpoint, enable):
    user = enable("extraction", "rewrites")
    endpoint.will_reply({"ready": True}, Raw(404))
    assert check(user) == ("ok", f"mock at {endpoint.url}, for extraction, rewrites")
    status, detail = check(user)
    assert status == "problem" and "check llm.model" in detail
    user.pause()
    assert check(user)[0] == "warning"
    assert check(enable(llm={"enabled": False}))[1].startswith("off")
    assert len(endpoint.requests) == 2
