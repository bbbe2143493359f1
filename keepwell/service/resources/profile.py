"""Who the user is: a view of their current memories, never a second copy."""

from keepwell.domain import Access, Filter, Memory, Source
from keepwell.language.classifier import profile_label
from keepwell.policies.profile import BUILT_IN, ProfileValue, profile, worth_learning
from keepwell.service.results import Data, DateView, Result, date_views, meanings, optional, stamp
from keepwell.service.runtime import Service
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import pack, shorten, tokens

LATEST_OF_A_FIELD = 12
SCANNED_FOR_OWN_FIELDS = 5_000
BUDGET = 3_000


class FieldView(Data):
    field: str
    value: str
    memory_id: str
    source: Source
    at: str
    dates: list[DateView] | None = optional()

    def line(self) -> str:
        details = [self.field, f"from {self.source}", *meanings(self.dates)]
        return framing.line(self.memory_id, self.at, details, self.value)


class Profile(Result):
    fields: list[FieldView]
    worth_learning: list[str]

    def lines(self) -> list[str]:
        lines = [framing.HEADER, *(field.line() for field in self.fields)]
        return lines + ([learning_note(self.worth_learning)] if self.worth_learning else [])


def read_profile(service: Service, access: Access) -> Profile:
    with service.read(access) as store:
        values = profile_values(service.settings, store)
    views = (
        FieldView(
            field=one.field,
            value=shorten(one.value, 300),
            memory_id=one.memory.id,
            source=one.memory.source,
            at=stamp(one.memory.valid_from, service.settings.zone),
            dates=date_views(one.value, one.memory.dates),
        )
        for one in values
    )
    fields, cut = pack(views, BUDGET, lambda view: tokens(view.line()), lambda view: None)
    service.audit_read(access, {field.memory_id for field in fields})
    notice = "There is more; use list or recall." if cut else None
    return Profile(fields=fields, worth_learning=worth_learning(values), notice=notice)


def profile_values(settings: Settings, store: Store) -> list[ProfileValue]:
    policy = settings.profile
    memories = [
        m
        for field in BUILT_IN
        for m in store.items.labelled(profile_label(field), LATEST_OF_A_FIELD)
    ]
    if policy.fields:  # these can change after a memory is stored, so they are not labelled
        latest = store.items.page(Filter(), SCANNED_FOR_OWN_FIELDS)
        memories += [item for item in latest if isinstance(item, Memory)]
    # In what a colleague has shared, "I" is the colleague.
    own = {m.id: m for m in memories if not m.scope.shared or m.author == store.access.user}
    return profile(own.values(), policy)


def learning_note(missing: list[str]) -> str:
    return f"{framing.NOTE}Worth learning when it comes up: {'; '.join(missing)}."
