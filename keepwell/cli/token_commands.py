"""Tokens for the HTTP server."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from keepwell.cli.common import Home, Json, opened, show

app = typer.Typer()
token = typer.Typer(help="Create, list or revoke tokens for the HTTP server.", no_args_is_help=True)
app.add_typer(token, name="token")


@token.command()
def create(
    user: Annotated[str, Argument(help="Whose memory the token opens.")],
    agent: Annotated[str | None, Option(help="Names the agent, and opens its own scope.")] = None,
    project: Annotated[
        list[str] | None, Option(help="Allow only this project. Repeat it for several.")
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Allow no changes.")] = False,
    expires: Annotated[
        str | None, Option(help="A date, or a duration such as 12h or 90d. Default: never.")
    ] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Create a token and print it. It can't be shown again."""
    from keepwell.service.admin import api_tokens

    new = api_tokens.NewToken.parse(
        {
            "user": user,
            "agent": agent,
            "projects": project or None,
            "read_only": read_only,
            "expires": expires,
        }
    )
    with opened(home) as (service, _):
        created = api_tokens.create_token(service, new)
    show(created, as_json)
    if not as_json:
        print(f"Created {created.line()}. The token can't be shown again.", file=sys.stderr)


@token.command("list")
def list_tokens(
    user: Annotated[str | None, Argument(help="Only this user's.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List tokens by id, with their limits."""
    from keepwell.service.admin import api_tokens

    with opened(home) as (service, _):
        show(api_tokens.list_tokens(service, user), as_json)


@token.command()
def revoke(
    id: Annotated[str, Argument(help="The token's id, or the token itself.")],
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Revoke a token at once, on every server, with the dashboard sessions that it opened."""
    from keepwell.service.admin import api_tokens

    with opened(home) as (service, _):
        show(api_tokens.revoke_token(service, id), as_json)
