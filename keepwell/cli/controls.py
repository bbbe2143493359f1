"""The person's own commands: projects, held memories, the audit log and the pause switch."""

from typing import Annotated

import typer
from typer import Argument, Option

from keepwell.cli.common import Home, Json, opened, show

app = typer.Typer()
projects = typer.Typer(invoke_without_command=True)
held = typer.Typer(invoke_without_command=True)
app.add_typer(projects, name="projects")
app.add_typer(held, name="held")

Name = Annotated[str, Argument(help="A project's name.")]
HeldIds = Annotated[list[str], Argument(help="Ids from `keepwell held`.")]
Limit = Annotated[int, Option(min=1, max=100_000, help="The most entries.")]


@projects.callback()
def list_projects(context: typer.Context, home: Home = None, as_json: Json = False) -> None:
    """List, rename, merge or erase projects, or let one read another."""
    if _lists(context):
        from keepwell.service.caller import access_for
        from keepwell.service.projects.listing import all_projects

        with opened(home) as (service, caller):
            show(all_projects(service, caller, access_for(service, caller).project), as_json)


@projects.command()
def rename(old: Name, new: Name, home: Home = None) -> None:
    """Rename a project. Policies in config.toml go by name, so change them too."""
    from keepwell.service.projects.commands import rename_project

    with opened(home) as (service, caller):
        rename_project(service, caller, old, new)
    print("Renamed.")


@projects.command()
def merge(source: Name, target: Name, home: Home = None) -> None:
    """Move all of the source, and its repositories, into the target. The source may be a path."""
    from keepwell.service.projects.commands import merge_projects

    with opened(home) as (service, caller):
        merge_projects(service, caller, source, target)
    print("Merged.")


@projects.command()
def allow(
    reader: Name,
    other: Name,
    undo: Annotated[bool, Option("--undo", help="Take that back.")] = False,
    home: Home = None,
) -> None:
    """Let assistants in one project read another's memories, when they name it."""
    from keepwell.service.projects.commands import allow_reading

    with opened(home) as (service, caller):
        allow_reading(service, caller, reader, other, not undo)
    print(f"{reader} {'can no longer' if undo else 'can now'} read {other}.")


@projects.command("erase")
def erase_project(
    name: Name,
    confirm: Annotated[str | None, Option(help="Erase what the preview showed.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Preview, then erase, a project and every agent's notes in it."""
    from keepwell.service.admin.erase_all import erase_all
    from keepwell.service.projects.commands import existing_project

    with opened(home) as (service, caller):
        show(erase_all(service, caller, existing_project(service, caller, name), confirm), as_json)


@held.callback()
def list_held(
    context: typer.Context, limit: Limit = 50, home: Home = None, as_json: Json = False
) -> None:
    """List, release or erase what was held for trying to steer an assistant."""
    if _lists(context):
        from keepwell.service.admin import held

        with opened(home) as (service, caller):
            show(held.held(service, caller, limit), as_json)


@held.command()
def release(ids: HeldIds, home: Home = None, as_json: Json = False) -> None:
    """Let assistants see these."""
    from keepwell.service.admin import held

    with opened(home) as (service, caller):
        show(held.release(service, caller, ids), as_json)


@held.command("erase")
def erase_held(ids: HeldIds, home: Home = None, as_json: Json = False) -> None:
    """Erase these for good."""
    from keepwell.service.admin import held

    with opened(home) as (service, caller):
        show(held.erase_held(service, caller, ids), as_json)


@app.command()
def audit(
    limit: Limit = 50,
    since: Annotated[str | None, Option(help="From this ISO date or time.")] = None,
    id: Annotated[str | None, Option(help="Only entries about this id.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show who wrote, read, shared and erased which ids."""

    from keepwell.service.admin.audit import audit_log

    with opened(home) as (service, caller):
        show(audit_log(service, caller, limit, since, id), as_json)


@app.command()
def pause(home: Home = None) -> None:
    """Stop storing anything, in every client. Recall and forget go on working."""
    from keepwell.service.write.pause import set_paused

    with opened(home) as (service, caller):
        set_paused(service, caller, True)
    print("Paused. Nothing is stored until `keepwell resume`.")


@app.command()
def resume(home: Home = None) -> None:
    """Start storing again."""
    from keepwell.service.write.pause import set_paused

    with opened(home) as (service, caller):
        set_paused(service, caller, False)
    print("Resumed.")


def _lists(context: typer.Context) -> bool:
    """Whether a group was called on its own. Its options would not reach a subcommand."""
    if context.invoked_subcommand and (context.params["home"] or context.params["as_json"]):
        raise typer.BadParameter(f"put options after {context.invoked_subcommand}")
    return context.invoked_subcommand is None
