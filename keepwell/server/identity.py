"""Who is calling over stdio, and from which project."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import is_version_at_least
from pydantic import ValidationError

from keepwell.clients.catalog import folder_from_environment
from keepwell.domain import MAX_NAME, Workspace
from keepwell.policies.access import project_name
from keepwell.service.caller import Caller
from keepwell.service.projects.uris import folder_from_uri
from keepwell.service.projects.workspace import detect
from keepwell.settings import Settings

Context = ServerRequestContext[Any, Any]
ROOTS_WAIT_SECONDS = 5
_ROOTS = "roots"


class Identity(Protocol):
    async def caller(
        self, context: Context, responses: types.InputResponses | None
    ) -> Caller | types.InputRequiredResult:
        """The caller, or a question that the client must answer first."""

    def roots_changed(self) -> None: ...


class LocalIdentity:
    """The project comes from the settings, the client's environment, its roots, then the folder."""

    def __init__(self, settings: Settings, *, unbound: bool) -> None:
        self._settings = settings
        self._binding: str | Workspace | None = None
        self._follows_roots = False
        self._roots_known = False
        self._asked_at: float | None = None
        self._asking = anyio.Lock()
        if unbound:
            return
        if settings.project:
            self._binding = settings.project
        elif (folder := folder_from_environment(os.environ)) and (found := detect(folder)):
            self._binding = found
        else:
            self._binding = detect(Path())
            self._follows_roots = True

    async def caller(
        self, context: Context, responses: types.InputResponses | None
    ) -> Caller | types.InputRequiredResult:
        capabilities = context.session.client_capabilities
        if self._follows_roots and capabilities and capabilities.roots is not None:
            if not is_version_at_least(context.protocol_version, "2026-07-28"):
                await self._ask_for_roots(context)
            elif self._must_ask_for_roots(context, responses):
                return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()})
        return Caller(
            self._settings.user, self._settings.agent or client_name(context), self._binding
        )

    def roots_changed(self) -> None:
        self._roots_known = False
        self._asked_at = None

    async def _ask_for_roots(self, context: Context) -> None:
        async with self._asking:
            if self._roots_known:
                return
            # Some clients advertise roots and then refuse, or never answer.
            with anyio.move_on_after(ROOTS_WAIT_SECONDS), suppress(MCPError, ValidationError):
                request = types.ListRootsRequest()
                self._follow(await context.session.send_request(request, types.ListRootsResult))
            self._roots_known = True

    def _must_ask_for_roots(self, context: Context, responses: types.InputResponses | None) -> bool:
        """A client that refuses never tells us, so silence counts as its answer after a while."""
        if responses is not None:
            if isinstance(answer := responses.get(_ROOTS), types.ListRootsResult):
                self._follow(answer)
            self._roots_known = True
        if self._roots_known:
            return False
        if context.method != "completion/complete":  # its reply can't carry the question
            self._asked_at = self._asked_at or time.monotonic()
        return self._asked_at is None or time.monotonic() - self._asked_at < ROOTS_WAIT_SECONDS

    def _follow(self, answer: types.ListRootsResult) -> None:
        folders = (folder_from_uri(str(root.uri)) for root in answer.roots)
        found = (detect(folder) for folder in folders if folder)
        self._binding = next(filter(None, found), None) or detect(Path())


def client_name(context: Context) -> str:
    client = context.session.client_params
    return (project_name(client.client_info.name[:MAX_NAME]) if client else "") or "unknown"
