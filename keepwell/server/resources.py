"""The resources. Each is a use case with its arguments in a URI."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp import types
from mcp.shared.uri_template import UriTemplate

from keepwell.domain import Access, NotFound
from keepwell.service.arguments import Name, Request
from keepwell.service.projects.listing import visible_projects
from keepwell.service.resources.profile import read_profile
from keepwell.service.resources.threads import ReadThread, ReadThreads, list_threads, read_thread
from keepwell.service.results import Result
from keepwell.service.runtime import Service
from keepwell.service.tools.context import Context, context
from keepwell.service.tools.core import core
from keepwell.service.tools.graph import Graph, Neighbourhood, graph
from keepwell.service.tools.listing import List, Listed, list_memories
from keepwell.service.write.blocks import Core

MIME_TYPE = "text/plain"


@dataclass(frozen=True)
class Resource:
    name: str
    template: str
    description: str
    arguments: type[Request]
    run: Callable[[Service, Access, Any], Result]

    @cached_property
    def pattern(self) -> UriTemplate:
        return UriTemplate.parse(self.template)

    def as_template(self) -> types.ResourceTemplate:
        return types.ResourceTemplate(
            name=self.name,
            uri_template=self.template,
            description=self.description,
            mime_type=MIME_TYPE,
        )

    def as_resource(self) -> types.Resource | None:
        """None if the URI needs a value."""
        uri = self.template.partition("{?")[0]
        if "{" in uri:
            return None
        return types.Resource(
            name=self.name, uri=uri, description=self.description, mime_type=MIME_TYPE
        )


class ReadItem(Request):
    id: Name


class ReadEntity(Request):
    name: Name
    depth: str | None = None
    as_of: str | None = None


def _entity(service: Service, access: Access, request: ReadEntity) -> Neighbourhood:
    arguments = {"entity": request.name, "depth": request.depth, "as_of": request.as_of}
    return graph(service, access, Graph.parse(arguments))


def _item(service: Service, access: Access, request: ReadItem) -> Listed:
    listed = list_memories(service, access, List(ids=[request.id]))
    if not listed.memories:
        raise NotFound("no memory has that id; find ids with recall or list")
    return listed


_RESOURCES = (
    Resource(
        "context",
        "memory://context{?project,query,thread,max_tokens}",
        "The briefing: what an assistant should know before it says anything.",
        Context,
        context,
    ),
    Resource(
        "profile",
        "memory://profile{?project}",
        "Who the user is, each value with the memory that it comes from.",
        Request,
        lambda service, access, _: read_profile(service, access),
    ),
    Resource(
        "core",
        "memory://core/{label}{?project,history}",
        "A core block.",
        Core,
        core,
    ),
    Resource(
        "entity",
        "memory://entity/{name}{?project,depth,as_of}",
        "An entity and its relations.",
        ReadEntity,
        _entity,
    ),
    Resource(
        "recent",
        "memory://recent{?project,cursor}",
        "The latest memories.",
        List,
        list_memories,
    ),
    Resource(
        "projects",
        "memory://projects{?project}",
        "The projects that can be named from here.",
        Request,
        lambda service, access, _: visible_projects(service, access),
    ),
    Resource(
        "item",
        "memory://item/{id}{?project}",
        "One memory or turn, whole, with its history.",
        ReadItem,
        _item,
    ),
    Resource(
        "threads",
        "memory://threads{?project,before}",
        "Recorded conversations, latest first.",
        ReadThreads,
        list_threads,
    ),
    Resource(
        "thread",
        "memory://thread/{id}{?project,before}",
        "A conversation's summary and latest turns, by its name or id.",
        ReadThread,
        read_thread,
    ),
)
RESOURCES = {resource.name: resource for resource in _RESOURCES}


def resolve(uri: str) -> tuple[Resource, dict[str, Any]]:
    for resource in _RESOURCES:
        if (values := resource.pattern.match(uri)) is not None:
            return resource, values
    raise NotFound("no such resource; list the resources and their templates")
