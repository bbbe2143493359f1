"""The tools, as commands."""

from functools import partial
from typing import Annotated

import typer
from typer import Argument, Option

from keepwell.cli.common import (
    Home,
    Json,
    NoProject,
    Project,
    opened,
    run_tool,
    show,
    text_or_stdin,
)

app = typer.Typer()

Kind = Annotated[
    str | None,
    Option(help="identity, preference, fact, state, episode, procedure or insight."),
]
Kinds = Annotated[list[str] | None, Option("--kind", "--kinds", help="Only this kind; repeatable.")]
Tags = Annotated[list[str] | None, Option("--tag", "--tags", help="A tag; repeatable.")]
Paths = Annotated[
    list[str] | None, Option("--path", "--paths", help="Limit a rule to such files; repeatable.")
]
Scope = Annotated[str | None, Option(help="user, project, agent or team.")]
Since = Annotated[str | None, Option(help="From this ISO date or time.")]
Until = Annotated[str | None, Option(help="Up to this ISO date or time.")]
Limit = Annotated[int | None, Option(help="The most results.")]
Importance = Annotated[float | None, Option(help="From 0 to 1.")]
Replaces = Annotated[list[str] | None, Option(help="An id that this supersedes; repeatable.")]
AsOf = Annotated[str | None, Option(help="What was, or will be, true then.")]
HappensAt = Annotated[str | None, Option(help="When the event takes place, as an ISO date.")]
Constraint = Annotated[
    bool | None,
    Option("--constraint/--no-constraint", help="A hard constraint is in every briefing."),
]


@app.command()
def remember(
    context: typer.Context,
    content: Annotated[str, Argument(help="The statement, or - to read standard input.")],
    kind: Kind = None,
    scope: Scope = None,
    key: Annotated[str | None, Option(help="A slot with one current value.")] = None,
    replaces: Replaces = None,
    tags: Tags = None,
    paths: Paths = None,
    importance: Importance = None,
    constraint: Constraint = None,
    happens_at: HappensAt = None,
    valid_from: Annotated[str | None, Option(help="When it became true.")] = None,
    expires_at: Annotated[str | None, Option(help="When it stops being true.")] = None,
    source: Annotated[str, Option(help="user, assistant or external.")] = "user",
    relations: Annotated[
        list[str] | None, Option("--relation", help="Such as 'Sara | works at | Acme'; repeatable.")
    ] = None,
    evidence: Annotated[
        list[str] | None, Option(help="An id it is drawn from; repeatable.")
    ] = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Store a memory."""
    from keepwell.service.tools import remember as use

    run_tool(use.Remember, use.remember, context.params | {"content": text_or_stdin(content)})


@app.command()
def recall(
    context: typer.Context,
    query: Annotated[str, Argument(help="A question or keywords.")],
    also: Annotated[list[str] | None, Option(help="A rewrite of the query; repeatable.")] = None,
    limit: Limit = None,
    max_tokens: Annotated[int | None, Option(help="The reply's budget.")] = None,
    search: Annotated[str | None, Option(help="all, memories or turns.")] = None,
    kinds: Kinds = None,
    tags: Tags = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    deep: Annotated[bool, Option("--deep", help="Rerank with a cross-encoder.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show each stage's part.")] = False,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Search by meaning and keyword."""
    from keepwell.service.tools import recall as use

    run_tool(use.Recall, use.recall, context.params)


@app.command("list")
def list_memories(
    context: typer.Context,
    ids: Annotated[list[str] | None, Argument(help="Show these whole, with history.")] = None,
    kinds: Kinds = None,
    tags: Tags = None,
    scope: Scope = None,
    status: Annotated[
        str | None, Option(help="active, scheduled, superseded, expired or archived.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = None,
    cursor: Annotated[str | None, Option(help="Continue an earlier listing.")] = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List memories, newest first."""
    from keepwell.service.tools import listing as use

    run_tool(use.List, use.list_memories, context.params)


@app.command()
def update(
    context: typer.Context,
    id: Annotated[str, Argument(help="The memory's id.")],
    content: Annotated[str | None, Option(help="New wording.")] = None,
    kind: Kind = None,
    tags: Tags = None,
    paths: Paths = None,
    importance: Importance = None,
    constraint: Constraint = None,
    happens_at: HappensAt = None,
    expires_at: Annotated[str | None, Option(help="An ISO date, or never.")] = None,
    pinned: Annotated[
        bool | None, Option("--pinned/--no-pinned", help="A pinned memory never fades.")
    ] = None,
    scope: Scope = None,
    action: Annotated[str | None, Option(help="confirm, retire or restore.")] = None,
    replaces: Replaces = None,
    compatible_with: Annotated[
        list[str] | None, Option(help="An id that is true alongside it; repeatable.")
    ] = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Change a memory, or settle a conflict."""
    from keepwell.service.tools import update as use

    run_tool(use.Update, partial(use.update, by_person=True), context.params)


@app.command()
def forget(
    context: typer.Context,
    ids: Annotated[
        list[str] | None, Argument(help="Erase these at once; with --confirm, only these.")
    ] = None,
    query: Annotated[str | None, Option(help="Preview what matches.")] = None,
    thread: Annotated[str | None, Option(help="Preview a whole thread.")] = None,
    scope: Annotated[
        str | None, Option(help="Preview all of user, project, agent or team.")
    ] = None,
    everything: Annotated[
        bool, Option("--everything", help="Preview all you have stored, in every project.")
    ] = False,
    confirm: Annotated[str | None, Option(help="Erase what a preview showed.")] = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Erase for good: by id, or by a preview and its token."""
    from keepwell.domain import InvalidInput
    from keepwell.service.admin.erase_all import erase_all
    from keepwell.service.tools import forget as use

    if everything:
        if ids or query or thread or scope or project:
            raise InvalidInput("--everything can't be narrowed; leave it out to select less")
        with opened(home) as (service, caller):
            show(erase_all(service, caller, None, confirm), as_json)
        return
    options = {name: value for name, value in context.params.items() if name != "everything"}
    if run_tool(use.Forget, partial(use.forget, by_person=True), options).unknown:
        raise typer.Exit(1)


@app.command()
def review(
    context: typer.Context,
    limit: Limit = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show open conflicts, stale memories and near-duplicates."""
    from keepwell.service.tools import review as use

    run_tool(use.Review, use.review, context.params)


@app.command("context")
def briefing(
    context: typer.Context,
    query: Annotated[str | None, Argument(help="What the conversation is about.")] = None,
    thread: Annotated[str | None, Option(help="A recorded thread to continue.")] = None,
    max_tokens: Annotated[int | None, Option(help="The briefing's budget.")] = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Print the briefing that an assistant gets."""
    from keepwell.service.tools import context as use

    run_tool(use.Context, use.context, context.params)


@app.command()
def core(
    context: typer.Context,
    label: Annotated[
        str | None, Argument(help="persona, user, active_context or your own.")
    ] = None,
    action: Annotated[str | None, Option(help="view, set, append or replace.")] = None,
    text: Annotated[str | None, Option(help="The new text.")] = None,
    old_text: Annotated[str | None, Option(help="The text to replace.")] = None,
    scope: Scope = None,
    version: Annotated[int | None, Option(help="Refuse if the block has moved past it.")] = None,
    history: Annotated[bool, Option("--history", help="Show earlier versions.")] = False,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """View or edit core blocks, including those that assistants may only read."""
    from keepwell.service.tools import core as use
    from keepwell.service.write.blocks import Core

    run_tool(Core, partial(use.core, by_person=True), context.params)


@app.command()
def graph(
    context: typer.Context,
    entity: Annotated[str, Argument(help="A name, or a role such as 'my sister'.")],
    depth: Annotated[int | None, Option(help="From 1 to 3.")] = None,
    as_of: AsOf = None,
    project: Project = None,
    no_project: NoProject = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show an entity's relations."""
    from keepwell.service.tools import graph as use

    run_tool(use.Graph, use.graph, context.params)
