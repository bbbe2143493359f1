"""However dates, contradictions and the clock are mixed, a key keeps to one value at a time, and
nothing forgotten returns. tests/endurance/test_all_tools.py predicts each answer of plainer calls.
"""

from contextlib import suppress
from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import Bundle, invariant, rule

from keepwell.domain import InvalidInput, NotFound
from keepwell.service.caller import Caller, access_for
from keepwell.service.tools.forget import Forget, forget
from keepwell.service.tools.recall import Recall, recall
from keepwell.service.tools.remember import Remember, remember
from keepwell.service.tools.update import Update, update
from tests.endurance.seeded import WorldMachine, seeded

CITIES = st.sampled_from(["Amman", "Dubai", "Oslo", "Lima"])
SCOPES = st.sampled_from(["user", "project"])


class Lifecycle(WorldMachine):
    memories = Bundle("memories")

    def __init__(self):
        super().__init__()
        self.access = access_for(self.service, Caller("ana", "test", "shop"))
        self.stored, self.forgotten = set(), set()

    @rule(
        target=memories,
        city=CITIES,
        key=st.sampled_from(["a", "a", "b", None]),
        days=st.none() | st.integers(-3, 3),
        scope=SCOPES,
    )
    def write(self, city, key, days, scope):
        start = days is not None and (self.world.clock.now + timedelta(days)).date().isoformat()
        request = Remember(
            content=f"I live in {city}", key=key, valid_from=start or None, scope=scope
        )
        id = remember(self.service, self.access, request).id
        self.stored.add(id)
        return id

    @rule(
        id=memories,
        action=st.sampled_from(["restore", "restore", "retire", "confirm", None]),
        scope=st.none() | SCOPES,
    )
    def act(self, id, action, scope):
        self.change(id=id, action=action, scope=scope)

    @rule(id=memories, city=CITIES)
    def reword(self, id, city):
        self.change(id=id, content=f"I live in {city}")

    @rule(id=memories, other=memories)
    def replace(self, id, other):
        self.change(id=id, replaces=[other])

    @rule(id=memories)
    def erase(self, id):
        forget(self.service, self.access, Forget(ids=[id]))
        self.forgotten.add(id)

    @rule(hours=st.integers(-30, 60))
    def wait(self, hours):
        self.world.clock.advance(hours=hours)

    def change(self, **arguments):
        with suppress(InvalidInput, NotFound):
            update(self.service, self.access, Update(**arguments))

    @invariant()
    def nothing_is_lost_or_revived(self):
        assert {item.id for item in self.stored_items()} == self.stored - self.forgotten
        found = recall(
            self.service, self.access, Recall(query="live", limit=200, max_tokens=50_000)
        )
        assert self.forgotten.isdisjoint(match.id for match in found.results)


Lifecycle.TestCase.settings = seeded(8, stateful_step_count=30)
TestLifecycle = Lifecycle.TestCase
