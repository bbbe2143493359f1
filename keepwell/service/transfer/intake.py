"""One file's memories on their way in: whose words they are, and where they go."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from keepwell.domain import Access, InvalidInput
from keepwell.importers.records import Detected, ImportedMemory, Origin
from keepwell.service.transfer.conventions import UNSHARED
from keepwell.service.transfer.file_identity import FileIdentity, through_link
from keepwell.service.transfer.following import FollowedFile, Following
from keepwell.service.transfer.routing import Router
from keepwell.service.transfer.sharing import SECTION

# Assistants apply these to the folder that they lie in.
_OF_THEIR_FOLDER = ("agents.md", "claude.md", "gemini.md")


class Intake:
    def __init__(
        self, following: Following, router: Router, root: Path, file: Detected, shared: bool = False
    ) -> None:
        """With `shared`, it is for the file's marked section."""
        self.file, self.damaged = file, False
        self._following, self._router, self._shared = following, router, shared
        self._options = options = following.run.options
        self._followed: dict[str, FollowedFile] = {}
        self._identity = self._identify(root)
        self._private = self._identity.name.lower().endswith(".local.md")
        self.access = access = router.default
        claimed = options.source == "user" or self._private or not file.edited
        if file.edited == "table" and not claimed:
            claimed = not (access.project and self._identity.is_committed())
        lies_in_one = bool(self._identity.in_repository)
        # A repository's rules are for that repository, wherever the command is run.
        certain = shared or (file.rules and lies_in_one and not claimed)
        if certain and not access.project and lies_in_one and self._identity.location:
            self.access = access = router.folder(str(self._identity.location.parent))
        to_project = bool(access.project) and options.scope != "user"
        if certain and not to_project:
            raise InvalidInput(
                f"{file.origin} has a repository's rules, which go only to a project; "
                + (
                    "name one with --project"
                    if shared
                    else "if they are your own, pass --source user"
                )
            )
        self._foreign = certain or (to_project and not claimed and (file.rules or lies_in_one))
        following.run.tally.from_repository |= self._foreign and not (shared or file.rules)
        self._instructs = file.rules or (to_project and file.format == "rules")
        self._instructs |= self._foreign and file.format == "pasted"

    def add(self, record: ImportedMemory) -> None:
        access = self.access
        if record.folder or record.project:
            router = self._router
            access = (
                router.folder(record.folder) if record.folder else router.project(record.project)
            )
        record = replace(
            record,
            instructs=record.instructs or (self._instructs and not record.document),
            paths=record.paths or self._folder_paths(),
            tags=(*record.tags, UNSHARED) if self._private else record.tags,
        )
        memories = self._following.memories
        item = memories.prepare(access, record, self._identity.mark(), foreign=self._foreign)
        if self.file.edited or item.document:
            self._file_for(access, record.project, item.document, record.tags).add(item)
        else:
            memories.add(item)

    def close(self) -> None:
        if self.file.edited and not self._followed:  # all its items may have been taken out
            self._file_for(self.access, None, None, ())
        # Lists are saved over each other, and so are uploads that only share a name.
        loose = self.file.format in ("pasted", "csv", "mcp-memory") or not self._identity.location
        loose &= not (self._shared or (self._foreign and self._identity.in_repository))
        for followed in self._followed.values():
            followed.close(damaged=self.damaged, may_be_another=loose)

    def _file_for(
        self, access: Access, project: str | None, document: str | None, tags: tuple[str, ...]
    ) -> FollowedFile:
        """A table may hold several projects' rows, and an export several documents."""
        inner = tags[:1] if document and not self.file.edited else ()
        part = (self._options.scope, project, self.file.format == "document", *inner)
        mark = self._identity.mark(SECTION) if self._shared else self._identity.mark(*part)
        if mark not in self._followed:
            self._followed[mark] = FollowedFile(
                self._following,
                access,
                Origin(self.file.origin.file),
                self._identity,
                mark,
                shared=self._shared,
                document=document,
            )
        return self._followed[mark]

    def _identify(self, root: Path) -> FileIdentity:
        file, project = self.file, self._router.default.project
        if file.location and not self._options.uploaded:
            return FileIdentity.at(through_link(root / file.origin.file))
        within = PurePosixPath(file.origin.file)
        where = f"upload:{project and project.id}" if self._options.uploaded else root
        return FileIdentity(f"{where}/{within.parent}", within.name)

    def _folder_paths(self) -> tuple[str, ...]:
        path = self._identity.in_repository
        if not (self._foreign and path and path.name.lower() in _OF_THEIR_FOLDER) or self._shared:
            return ()
        nested = path.parent.parts and not any(part[0] == "." for part in path.parent.parts)
        return (f"{path.parent}/**",) if nested else ()
