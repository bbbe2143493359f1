"""Previewing and erasing a selection, for the tool, the command line and the dashboard alike."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import TypeAdapter

from keepwell.domain import Access, Block, InvalidInput, Item, Refused, StoreError
from keepwell.policies.access import may_remove
from keepwell.policies.erasure.facts import content_terms, stripped_sentences
from keepwell.policies.erasure.plan import Cut, Plan, Selection, plan_forgetting
from keepwell.service.forgetting import reply
from keepwell.service.forgetting.applying import apply
from keepwell.service.forgetting.holdings import container_texts, read_holdings
from keepwell.service.forgetting.likeness import Likeness
from keepwell.service.forgetting.marks import id_mark
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.results import notices
from keepwell.service.runtime import Service
from keepwell.service.write.blocks import is_read_only
from keepwell.service.write.retry import retried
from keepwell.storage.database import Store

CONFIRM_WITHIN = timedelta(minutes=15)
ASSISTANTS_BUDGET = 7_000
PERSONS_BUDGET = 400_000
MOST_COMPARED = 20
"""Past this many sentences, only wording shows what resembles them."""
NEAREST = 10
SAME_MEANING = 0.6
MOST_EMBEDDED = 300

_SELECTION = TypeAdapter(Selection)


@dataclass(frozen=True, slots=True)
class _Alike:
    items: Sequence[str] = ()
    sentences: Collection[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Eraser:
    service: Service
    access: Access
    by_person: bool = False
    """The person may change read-only blocks, and has room to see more."""

    def preview(self, selection: Selection, near: Sequence[Cut] = ()) -> Forgotten:
        plan = self._plan(selection, self._alike(selection))[0]
        self._require_allowed(plan)
        if not plan.changes:
            stays = reply.stays(near, self.service.settings.zone)
            return self.finished(Forgotten(notice="Nothing matches.", stays=stays))
        touched = {one.id for one in (*plan.erased, *plan.derived)} | plan.edited
        staying = [*plan.resembling, *(cut for cut in near if cut.text.holder.id not in touched)]
        shown = self._proposal(plan, staying)
        notice = (
            f"Nothing is erased yet. To do this for good, repeat with confirm {shown.confirm}; "
            "add ids to do only that part."
        )
        return shown.model_copy(update={"notice": notices(notice, shown.notice)})

    def confirm(
        self,
        token: str,
        only: Sequence[str] = (),
        then: Callable[[Store, Selection], None] | None = None,
    ) -> Forgotten:
        """`then` runs in the same transaction, once the plan is applied."""

        def redeem(store: Store) -> None:
            self._selection_of(store, token)
            store.controls.withdraw(token)
            if then:
                then(store, selection)

        try:
            with self.service.read(self.access) as store:
                selection = self._selection_of(store, token)
        except InvalidInput:
            self.finished(Forgotten())  # the call that used it may have been killed
            raise
        return self.erase(selection.narrowed(only) if only else selection, redeem)

    @retried
    def erase(self, selection: Selection, then: Callable[[Store], None] | None = None) -> Forgotten:
        alike = self._alike(selection)
        plan, version = self._plan(selection, alike)
        with self.service.write(self.access) as store:
            wide = store.widened(selection.ids)
            if (wide.version, store.version) != version:
                plan, wide = self._plan_in(store, selection, alike)
            self._require_allowed(plan)
            unknown = [id for id in selection.ids if not plan.holdings.has(id)]
            repeated = any(store.tombstones.has(id_mark(id)) for id in unknown[: reply.MAX_LISTED])
            apply(self.service, wide, plan)
            if then:
                then(store)
        result = reply.outcome(plan).model_copy(update={"unknown": unknown[: reply.MAX_LISTED]})
        if repeated and not plan.changes:
            result = result.model_copy(update={"notice": "It was forgotten before."})
        result = self.finished(result, erased=plan.changes or repeated)
        return self._with_offer(result, plan) if plan.resembling else result

    def finished(self, result: Forgotten, *, erased: bool = False) -> Forgotten:
        """Clears the files of what is deleted, by this call or by one that was cut short."""
        if not (erased or self.service.database.erasure_pending()):
            return result
        obstacle = self._clear_files()
        self.service.work_due.set()
        if not erased:
            return result
        notice = obstacle and (
            f"It can't be recalled any more, but the store's files are not cleared yet: "
            f"{obstacle}. A running server or `keepwell maintain` finishes that."
        )
        erasure = "pending" if obstacle else "done"
        return result.model_copy(
            update={"erasure": erasure, "notice": notices(result.notice, notice)}
        )

    def _with_offer(self, result: Forgotten, plan: Plan) -> Forgotten:
        fixed = [cut for cut in plan.resembling if not plan.holdings.may_change(cut.text.holder)]
        update: dict[str, object] = {"stays": reply.stays(fixed, self.service.settings.zone)}
        notes = [result.notice]
        offered = self._plan(plan.offer(), _Alike())[0]
        if offered.changes:
            shown = self._proposal(offered, fixed)
            update |= {
                name: getattr(shown, name) for name in ("candidates", "edits", "unseen", "confirm")
            }
            notes += [
                "What is quoted may state it too, and was left as it is. If the user wants it "
                f"gone, repeat with confirm {shown.confirm}; add ids to remove only a part.",
                shown.notice,
            ]
        if fixed:
            notes.append("What stays is read-only here, or a teammate's to remove.")
        return result.model_copy(update=update | {"notice": notices(*notes)})

    def _proposal(self, plan: Plan, staying: Sequence[Cut]) -> Forgotten:
        budget = PERSONS_BUDGET if self.by_person else ASSISTANTS_BUDGET
        selection = _SELECTION.dump_json(plan.previewed).decode()
        with self.service.write(self.access) as store:
            token = store.controls.offer(selection, store.now + CONFIRM_WITHIN)
        shown = reply.proposal(plan, token, staying, self.service.settings.zone, budget)
        self.service.audit_read(self.access, dict.fromkeys(one.id for one in shown.quoted))
        return shown

    def _selection_of(self, store: Store, token: str) -> Selection:
        if offered := store.controls.offered(token):
            return _SELECTION.validate_json(offered)
        raise InvalidInput("confirm is unknown, used or expired; preview again for a new token")

    def _plan(self, selection: Selection, alike: _Alike) -> tuple[Plan, object]:
        """With the version of all that it read."""
        with self.service.read(self.access) as store:
            plan, wide = self._plan_in(store, selection, alike)
            return plan, (wide.version, store.version)

    def _plan_in(self, store: Store, selection: Selection, alike: _Alike) -> tuple[Plan, Store]:
        blocks = () if self.by_person else store.blocks.all()
        locked = {block.id for block in blocks if is_read_only(self.service.settings, block)}
        wide = store.widened(selection.ids)
        holdings = read_holdings(store, wide, selection, locked, alike.items)
        return plan_forgetting(selection, holdings, alike.sentences), wide

    def _alike(self, selection: Selection) -> _Alike:
        """Runs the encoder, so that planning needn't."""
        if selection.kind != "facts" or len(selection.ids) > MOST_COMPARED:
            return _Alike()
        with self.service.read(self.access) as store:
            items = [item for item in store.items.get(selection.ids).values() if not item.held]
            unindexed = [text.content for text in container_texts(store)]
            unindexed += [
                t for one in store.erasure.earlier_wordings().values() for t in one.values()
            ]
        facts = [one for item in items for _, one in stripped_sentences(item.content)]
        likeness = Likeness(self.service, facts[:MOST_COMPARED])
        if not likeness.works:
            return _Alike()
        near = [id for id in likeness.nearest(self.access, NEAREST) if id not in selection.ids]
        with self.service.read(self.access) as store:
            texts = [*(item.content for item in store.items.get(near).values()), *unindexed]
        terms = frozenset().union(*map(content_terms, facts))
        sentences = dict.fromkeys(one for text in texts for _, one in stripped_sentences(text))
        likeliest = sorted(sentences, key=lambda one: terms.isdisjoint(content_terms(one)))
        cosines = likeness.cosines(likeliest[:MOST_EMBEDDED])
        return _Alike(near, {one for one, cosine in cosines.items() if cosine >= SAME_MEANING})

    def _require_allowed(self, plan: Plan) -> None:
        for holder in plan.erased:
            if holder.id in plan.holdings.locked:
                raise Refused(
                    "ids: a block is read-only, so nothing was erased; the user erases it with "
                    "`keepwell forget`"
                )
            author = holder.author if isinstance(holder, Item) else ""
            if isinstance(holder, Item | Block) and not may_remove(
                self.access, holder.scope, author
            ):
                raise Refused(
                    "only its author or an admin can erase what is shared, so nothing was erased"
                )

    def _clear_files(self) -> str | None:
        """What is in the way, if anything."""
        database = self.service.database
        try:
            if self.service.working and database.is_large():
                return "they are large, so that is left for a quiet moment"
            return None if database.finish_erasure() else "another program is reading them"
        except StoreError as error:
            return str(error)
