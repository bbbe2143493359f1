"""Sharing a project with a team."""

from typing import Annotated

import typer
from typer import Argument, Option

from keepwell.cli.common import Home, Json, opened, show

app = typer.Typer()
member = typer.Typer(
    help="Add, list or remove the members of shared projects.", no_args_is_help=True
)
app.add_typer(member, name="member")

Project = Annotated[str, Argument(help="The shared project's name.")]
User = Annotated[str, Argument(help="The user, as their token names them.")]


@member.command()
def add(
    project: Project,
    user: User,
    role: Annotated[str, Option(help="reader, writer or admin.")] = "writer",
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Add a member, or change their role. The shared project is created if need be."""
    from keepwell.service.admin import members

    with opened(home) as (service, caller):
        members.add_member(
            service,
            caller,
            members.Roster.parse({"project": project, "user": user, "role": role}),
        )
        show(members.list_members(service, project), as_json)


@member.command("list")
def list_members(
    project: Annotated[str | None, Argument(help="Only this project.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List members and their roles."""
    from keepwell.service.admin import members

    with opened(home) as (service, _):
        show(members.list_members(service, project), as_json)


@member.command()
def remove(project: Project, user: User, home: Home = None, as_json: Json = False) -> None:
    """Remove a member at once. They keep their private memories, and the team what they shared."""
    from keepwell.service.admin import members

    with opened(home) as (service, caller):
        members.remove_member(
            service, caller, members.Roster.parse({"project": project, "user": user})
        )
        show(members.list_members(service, project), as_json)
