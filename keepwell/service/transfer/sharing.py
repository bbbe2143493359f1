"""Keeping a project's rules in a marked section of a file that is committed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from keepwell.domain import Access, InvalidInput, Memory, Project, Scope, StoreError
from keepwell.importers.shared_section import Group
from keepwell.policies.following import Entry
from keepwell.policies.safety.redaction import redact
from keepwell.service.caller import Caller, access_for
from keepwell.service.forgetting.marks import was_forgotten
from keepwell.service.results import Result
from keepwell.service.runtime import Service
from keepwell.service.transfer import claims
from keepwell.service.transfer.claims import Claim, text_hash
from keepwell.service.transfer.conventions import UNSHARED, group_for, may_leave, may_succeed
from keepwell.service.transfer.exporting import audit_export, chosen_project, export_access
from keepwell.service.transfer.file_identity import FileIdentity, through_link
from keepwell.service.transfer.markdown import with_dates
from keepwell.service.transfer.memories import peers_mark
from keepwell.service.transfer.report import some
from keepwell.service.transfer.rules_file import Listed, RulesFile, as_listed
from keepwell.service.transfer.snapshot import Snapshot
from keepwell.service.write.related import heir_of
from keepwell.storage.database import Store

SECTION = "section"
MOST_CONFLICTS = 1_000


class Shared(Result):
    path: str
    items: int
    added: int
    changed: int
    removed: int
    passed_over: int
    """The project's other current memories."""
    disputed: int
    """Items that are in an open conflict, which a teammate would take for settled."""

    def lines(self) -> list[str]:
        counts = {"added": self.added, "changed": self.changed, "removed": self.removed}
        changes = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
        shares = f"{self.path} shares {some(self.items, 'item', 'items')}"
        lines = [f"{shares}, and was left as it is."]
        if changes:
            lines = [f"{shares}: {changes}. Read it before you commit it; `forget` can't reach it."]
        if self.passed_over:
            others = some(self.passed_over, "other memory", "other memories")
            lines.append(f"Not shared: {others}. To share one, tag it rule, decision or command.")
        if self.disputed:
            items = some(self.disputed, "item", "items")
            lines.append(f"In conflict: {items}. See `keepwell review`, settle, and export again.")
        return lines


@dataclass(frozen=True, slots=True)
class _Edit:
    replaced: dict[Listed, Memory | None]
    added: list[tuple[Group, Memory]]
    unchanged: dict[Listed, Memory]
    passed_over: list[Memory]

    @property
    def new(self) -> list[Memory]:
        return [*filter(None, self.replaced.values()), *(memory for _, memory in self.added)]


def section_lines(service: Service, caller: Caller, project: str | None = None) -> Iterator[str]:
    """The section as it would be in a new file."""
    chosen = _project(service, caller, project)
    access = export_access(service.database, caller, chosen)
    file = RulesFile("")
    edit, _ = _planned(service, access, chosen, file, FileIdentity("", ""), force=True)
    audit_export(service, access)
    return iter(file.edited({}, edit.added).text.splitlines(keepends=True))


def share(
    service: Service, caller: Caller, path: Path, project: str | None = None, *, force: bool = False
) -> Shared:
    """Brings the file's section up to date, and leaves every other byte as it is.

    Without `force`, it refuses to write over changes that haven't been imported.
    """
    chosen = _project(service, caller, project)
    access = export_access(service.database, caller, chosen)
    access = replace(access, writable=access.readable & {Scope("project", caller.user, chosen.id)})
    location = through_link(path)
    identity, file = FileIdentity.at(location), RulesFile.read(location)
    if identity.in_repository and location.is_symlink():
        raise InvalidInput(f"{path} is a link that leads out of its folder; name the file itself")
    edit, earlier = _planned(service, access, chosen, file, identity, force=force)
    written = file
    if edit.replaced or edit.added:
        written = file.edited(edit.replaced, edit.added)
        written.save(location, service.database.path)
    with suppress(StoreError):  # a full or read-only store is no reason not to share
        _note(service, access, identity, edit, earlier, written)
    audit_export(service, access)
    removed = sum(memory is None for memory in edit.replaced.values())
    return Shared(
        path=str(path),
        items=len(written.listed),
        added=len(edit.added),
        changed=len(edit.replaced) - removed,
        removed=removed,
        passed_over=len(edit.passed_over),
        disputed=_disputed(service, access, edit),
    )


def _disputed(service: Service, access: Access, edit: _Edit) -> int:
    ids = {memory.id for memory in (*edit.unchanged.values(), *edit.new)}
    with service.read(access) as store:
        pairs = store.links.open_pairs("conflict", MOST_CONFLICTS)
    return len(ids.intersection(id for pair in pairs for id in pair))


def _planned(
    service: Service,
    access: Access,
    project: Project,
    file: RulesFile,
    identity: FileIdentity,
    *,
    force: bool,
) -> tuple[_Edit, list[Claim]]:
    edit, mark = _Edit({}, [], {}, []), identity.mark(SECTION)
    with service.read(access) as store:
        memories = _of_project(Snapshot(service.settings, store, project))
        earlier = claims.claims_of(store, mark)
        unlisted = {claim.entry.whole: claim for claim in earlier}
        by_wording = _by_wording(store, memories)
        news = False
        for item in file.listed:
            entry = _entry(service, item)
            claim = unlisted.pop(entry.whole, None)
            if claim is None and entry.text in by_wording:
                claim = Claim(mark, entry, by_wording[entry.text])
            if claim is None:
                news |= not was_forgotten(store, item.record.content)
                edit.replaced[item] = None
            elif _is_as_listed(claim, item):
                edit.unchanged[item] = claim.memory
            else:
                now = heir_of(store, claim.memory) or claim.memory
                edit.replaced[item] = now if now in memories and may_leave(now) else None
        ids = [memory.id for memory in memories]
        documents, files = (store.transfer.receipts(kind, ids) for kind in ("document", "file"))
    news |= file.section is not None and any(
        may_leave(c.memory) and not c.edited for c in unlisted.values()
    )
    if news and not force:
        raise InvalidInput(
            "the file's shared section has changes that you haven't imported; run "
            "`keepwell import` on it first, or add --force to write over them"
        )
    said = {*file.said_outside, *(text_hash(one.content) for one in edit.unchanged.values())}
    for item, heir in edit.replaced.items():
        new = heir and text_hash(heir.content) not in said
        if heir and new and may_succeed(service.understanding, heir):
            said.add(text_hash(heir.content))
        else:
            edit.replaced[item] = None
    for memory in memories:
        # What came from the rest of the file belongs there, even if it was since taken out.
        typed = any(identity.has_part(one) and mark not in one for one in files[memory.id])
        fresh = not (typed or documents[memory.id] or text_hash(memory.content) in said)
        if fresh and may_leave(memory) and (group := group_for(service.understanding, memory)):
            edit.added.append((group, memory))
            said.add(text_hash(memory.content))
        elif fresh and memory.status == "active":
            edit.passed_over.append(memory)
    return edit, earlier


def _of_project(snapshot: Snapshot) -> dict[Memory, None]:
    return {
        memory: None
        for scope in snapshot.scopes
        if scope.kind in ("project", "team")
        for page in snapshot.memories(scope, teammates=True)
        for memory in page
    }


def _by_wording(store: Store, memories: Iterable[Memory]) -> dict[str, Memory]:
    """For items that no import or export here has noted. A memory that holds goes first."""
    memories = sorted(memories, key=lambda memory: memory.status == "active")
    revised = store.transfer.revised([memory.id for memory in memories])
    earlier = (
        (old.content, m) for m in memories if m.id in revised for old in store.items.history(m)
    )
    now = ((text, m) for m in memories for text in (m.content, with_dates(m, [])))
    return {text_hash(text): memory for text, memory in (*earlier, *now)}


def _is_as_listed(claim: Claim, item: Listed) -> bool:
    """A teammate's rule stays in the file even if it is held here, or has faded."""
    memory = claim.memory
    return (
        (not claim.edited or text_hash(with_dates(memory, [])) == claim.entry.text)
        and memory.valid_to is None
        and memory.status != "expired"
        and UNSHARED not in memory.tags
        and {*memory.paths} == {*item.record.paths}
    )


def _note(
    service: Service,
    access: Access,
    identity: FileIdentity,
    edit: _Edit,
    earlier: list[Claim],
    written: RulesFile,
) -> None:
    """The file is now as if it had been imported, so a teammate's change to it can be followed."""
    mark = identity.mark(SECTION)
    by_text = {item.record.content: memory for item, memory in edit.unchanged.items()}
    by_text |= {as_listed(memory): memory for memory in edit.new}
    now = [
        Claim(mark, replace(_entry(service, item, place), text=text_hash(memory.content)), memory)
        for place, item in enumerate(written.listed)
        if (memory := by_text.get(item.record.content)) and memory.scope in access.writable
    ]
    if now == earlier:
        return
    with service.write(access) as store:
        current = store.items.get(claim.memory.id for claim in (*earlier, *now))
        for claim in (claim for claim in earlier if claim.memory.id in current):
            claims.release(store, claim)
            if claim.memory.valid_to:
                claims.note_dropped(store, claim.memory)
        for claim in (claim for claim in now if claim.memory.id in current):
            claims.add(store, claim)
            store.transfer.add_receipts(claim.memory, "peers", [peers_mark(identity.mark())])


def _entry(service: Service, item: Listed, position: int = 0) -> Entry:
    said = redact(item.record.content, service.settings.redaction).text
    return claims.entry_of(item.record, said, position)


def _project(service: Service, caller: Caller, name: str | None) -> Project:
    project = chosen_project(service, caller, name) or access_for(service, caller).project
    if project is None:
        raise InvalidInput("an AGENTS.md is for one project; run this in it, or pass --project")
    return project
