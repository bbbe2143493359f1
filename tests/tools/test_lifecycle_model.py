"""Any sequence of calls keeps a key to one value at a time, and nothing forgotten returns."""

import tempfile
from contextlib import suppress
from datetime import timedelta
from itertools import combinations
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

from keepwell.domain import InvalidInput, NotFound
from keepwell.service.caller import Caller, access_for
from keepwell.service.erasure import EVERYTHING
from keepwell.service.forget import Forget, forget
from keepwell.service.recall import Recall, recall
from keepwell.service.remember import Remember, remember
from keepwell.service.update import Update, update
from tests.harness import World

CITIES = st.sampled_from(["Amman", "Dubai", "Oslo", "Lima"])
SCOPES = st.sampled_from(["user", "project"])


class Lifecycle(RuleBasedStateMachine):
    memories = Bundle("memories")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(Path(self.folder.name))
        self.service = self.world.service(models={"encoder": self.folder.name + "/none"})
        self.access = access_for(self.service, Caller("ana", "test", "shop"))
        self.stored, self.forgotten = set(), set()

    def teardown(self):
        self.world.discard()
        self.folder.cleanup()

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
    def a_key_has_one_value_at_any_instant_and_nothing_is_lost_or_revived(self):
        with self.service.read(self.access) as store:
            memories = store.items.page(EVERYTHING, 1000)
        assert {memory.id for memory in memories} == self.stored - self.forgotten
        for one, two in combinations(memories, 2):
            if one.key and (one.scope, one.key) == (two.scope, two.key):
                start = max(one.valid_from, two.valid_from)
                assert any(m.valid_to and m.valid_to <= start for m in (one, two))
                assert {one.status, two.status} != {"active"}
        found = recall(
            self.service, self.access, Recall(query="live", limit=200, max_tokens=50_000)
        )
        assert self.forgotten.isdisjoint(match.id for match in found.results)


Lifecycle.TestCase.settings = settings(
    max_examples=25,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],  # shrinking a failure takes longer than reading it
    suppress_health_check=list(HealthCheck),
)
TestLifecycle = Lifecycle.TestCase
