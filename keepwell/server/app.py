"""The MCP server, for any transport.

It is built on the SDK's low-level server because the high-level one drops unknown arguments,
parses text that looks like JSON, and gives plain resources no way to tell who is reading.
"""

import logging
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import (
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from functools import cache
from typing import Any, TypeVar

import anyio
from anyio import to_thread
from mcp import MCPError, types
from mcp.server.lowlevel import Server

from keepwell import __version__
from keepwell.domain import InvalidInput, KeepwellError, NotFound, Refused
from keepwell.server.completions import completed, subject_of
from keepwell.server.identity import Context, Identity
from keepwell.server.prompts import PROMPTS
from keepwell.server.resources import MIME_TYPE, RESOURCES, Resource, resolve
from keepwell.server.tools import INSTRUCTIONS, TOOLS, Tool
from keepwell.service.arguments import Request
from keepwell.service.background.loops import Background
from keepwell.service.caller import Caller, access_for
from keepwell.service.logs import log_crash
from keepwell.service.resources.completion import complete
from keepwell.service.results import Result
from keepwell.service.runtime import Service

log = logging.getLogger(__name__)
T = TypeVar("T")
Page = types.PaginatedRequestParams | None
Observer = Callable[[Context, str, str], AbstractContextManager[None]]
"""Wraps each run of a tool or resource. It gets which of the two that is, and its name."""


def build_server(
    service: Service,
    identity: Identity,
    *,
    worker: bool = True,
    observe: Observer = lambda context, type, name: nullcontext(),
) -> Server[Any]:
    """Without `worker`, background work is left to another process."""
    handlers = _Handlers(service, identity, worker, observe)
    server: Server[Any] = Server(
        "keepwell",
        title="Keepwell",
        version=__version__,
        instructions=INSTRUCTIONS,
        lifespan=handlers.lifespan,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_completion=handlers.complete,
    )
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, handlers.roots_changed
    )
    return server


class _Handlers:
    def __init__(
        self, service: Service, identity: Identity, worker: bool, observe: Observer
    ) -> None:
        self._service = service
        self._identity = identity
        self._worker = worker
        self._observe = observe

    @asynccontextmanager
    async def lifespan(self, _: Server[Any]) -> AsyncIterator[None]:
        background = Background(self._service)
        async with anyio.create_task_group() as tasks:
            for loop in background.loops if self._worker else background.serving_loops:
                tasks.start_soon(to_thread.run_sync, loop)
            try:
                yield
            finally:
                background.stop()

    async def list_tools(self, context: Context, _: Page) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_declarations())

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        caller = await self._identity.caller(context, params.input_responses)
        if not isinstance(caller, Caller):
            return caller
        try:
            if params.name not in TOOLS:
                raise InvalidInput(f"no such tool; use {', '.join(TOOLS)}")
            result = await self._run(context, TOOLS[params.name], caller, params.arguments or {})
        except KeepwellError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=result.as_text())],
            structured_content=result.as_data(),
        )

    async def list_resources(self, context: Context, _: Page) -> types.ListResourcesResult:
        plain = (resource.as_resource() for resource in RESOURCES.values())
        return types.ListResourcesResult(resources=[resource for resource in plain if resource])

    async def list_templates(self, context: Context, _: Page) -> types.ListResourceTemplatesResult:
        templates = [resource.as_template() for resource in RESOURCES.values()]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        caller = await self._identity.caller(context, params.input_responses)
        if not isinstance(caller, Caller):
            return caller
        with _as_protocol_error({"uri": params.uri}):
            resource, arguments = resolve(params.uri)
            result = await self._run(context, resource, caller, arguments)
        contents = types.TextResourceContents(
            uri=params.uri, mime_type=MIME_TYPE, text=result.as_text()
        )
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(self, context: Context, _: Page) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[prompt.declaration() for prompt in PROMPTS.values()]
        )

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        with _as_protocol_error():
            if params.name not in PROMPTS:
                raise NotFound(f"no such prompt; use {', '.join(PROMPTS)}")
            prompt = PROMPTS[params.name]
            if prompt.resource is None:
                return prompt.result(None)
            caller = await self._identity.caller(context, params.input_responses)
            if not isinstance(caller, Caller):
                return caller
            result = await self._run(
                context, RESOURCES[prompt.resource], caller, params.arguments or {}
            )
            return prompt.result(result.as_text())

    async def complete(
        self, context: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        subject = subject_of(params)
        caller = subject and await self._identity.caller(context, None)
        if not subject or not isinstance(caller, Caller):  # a completion can't ask for roots
            return completed([])
        given = (params.context and params.context.arguments) or {}
        project = None if subject == "project" else given.get("project")

        def run() -> list[str]:
            access = access_for(self._service, caller, Request.parse({"project": project}).project)
            return complete(self._service, access, subject, params.argument.value)

        with _as_protocol_error():
            return completed(await _in_thread("completion", run))

    async def roots_changed(self, context: Context, _: types.NotificationParams | None) -> None:
        self._identity.roots_changed()

    async def _run(
        self, context: Context, entry: Tool | Resource, caller: Caller, given: Mapping[str, Any]
    ) -> Result:
        def run() -> Result:
            request = entry.arguments.parse(given)
            access = access_for(self._service, caller, request.project)
            return entry.run(self._service, access, request)

        type = "tool" if isinstance(entry, Tool) else "resource"
        with self._observe(context, type, entry.name), self._service.foreground.call():
            return await _in_thread(entry.name, run)


@cache
def _declarations() -> list[types.Tool]:
    return [tool.declaration() for tool in TOOLS.values()]


async def _in_thread(name: str, run: Callable[[], T]) -> T:
    try:
        return await to_thread.run_sync(run)
    except KeepwellError:
        raise
    except Exception as error:  # noqa: BLE001
        log_crash(log, name, error)
        raise KeepwellError(
            f"{name} failed unexpectedly ({type(error).__name__}); run "
            "`keepwell doctor`, and see keepwell.log in Keepwell's home"
        ) from None


@contextmanager
def _as_protocol_error(data: Any = None) -> Iterator[None]:
    """Only tools have a result that can carry an error."""
    try:
        yield
    except KeepwellError as error:
        callers_fault = isinstance(error, InvalidInput | NotFound | Refused)
        code = types.INVALID_PARAMS if callers_fault else types.INTERNAL_ERROR
        raise MCPError(code=code, message=str(error), data=data) from None
