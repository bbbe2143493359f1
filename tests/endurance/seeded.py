"""What the Hypothesis tests share.

They try the same examples on every run. ENDURANCE=50 makes that fifty times as many.
"""

import os
import tempfile
from itertools import combinations
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, invariant

from keepwell.policies.access import own
from keepwell.service.forgetting.holdings import EVERYTHING
from tests.harness import World

TIMES = int(os.environ.get("ENDURANCE", "1"))


def seeded(examples, **more):
    return settings(
        max_examples=examples * TIMES,
        derandomize=True,
        deadline=None,
        # Shrinking a sequence of calls takes longer than reading it.
        phases=[Phase.generate] if more else [Phase.explicit, Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        **more,
    )


class WorldMachine(RuleBasedStateMachine):
    """A new store, with no model, for each sequence of calls."""

    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self.world = World(Path(self._folder.name) / "home")
        self.service = self.world.service(models={"encoder": f"{self._folder.name}/none"})

    def teardown(self):
        self.world.discard()
        self._folder.cleanup()

    def stored_items(self):
        """Everyone's."""
        scopes, items = self.service.database.scopes(), {}
        for user in {scope.user or "ana" for scope in scopes}:
            with self.service.read(own(user, "test", scopes)) as store:
                items |= {item.id: item for item in store.items.page(EVERYTHING, 10_000)}
        return list(items.values())

    @invariant()
    def a_key_has_one_value_at_any_instant(self):
        keyed = [item for item in self.stored_items() if getattr(item, "key", None)]
        for one, two in combinations(keyed, 2):
            if (one.scope, one.key) == (two.scope, two.key):
                start = max(one.valid_from, two.valid_from)
                assert any(m.valid_to and m.valid_to <= start for m in (one, two))
                assert {one.status, two.status} != {"active"}
