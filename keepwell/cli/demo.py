"""A real client drives a real server, on a store that is thrown away afterwards."""

import json
import os
import sys
import tempfile
import textwrap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, types

from keepwell.cli.common import progress
from keepwell.domain import KeepwellError
from keepwell.service.background.maintain import maintain
from keepwell.service.runtime import Service
from keepwell.settings import load_settings
from keepwell.text.framing import HEADER

FOOD = "what food should I avoid?"
WAIT_SECONDS = 60


def run_demo() -> None:
    # The person's own settings could point the demo at their real store.
    for name in [n for n in os.environ if n.startswith("KEEPWELL_") and n != "KEEPWELL_CACHE"]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="keepwell-demo-") as folder:
        home = Path(folder)
        with Service(load_settings(home=home)) as service, progress() as report:
            maintain(service, report)
        failures = anyio.run(_story, home)
    if failures:
        raise KeepwellError(f"the demo went wrong: {'; '.join(failures)}. Run `keepwell doctor`")
    print("\nAll of that held. The README shows how to connect your own assistant.")


async def _story(home: Path) -> list[str]:
    held: dict[str, bool] = {}
    _scene("An assistant learns about you, from what it is told and from conversation")
    async with _connect(home, "--project", "shop") as client:
        allergy = await _call(client, "remember", content="I'm allergic to mushrooms")
        await _call(client, "remember", content="The staging database listens on port 5433")
        turns = [{"role": "user", "content": "Hi! I live in Amman. Can you fix the build?"}]
        await _call(client, "record", thread="monday", turns=turns)
        await _comes_to_say(client, "Amman", "list")

    _scene("After a restart, another assistant is briefed, and can ask")
    async with _connect(home, "--no-project") as client:
        briefing = (await _call(client, "context"))["text"]
        held["the briefing has both facts"] = "mushrooms" in briefing and "Amman" in briefing
        await _comes_to_say(client, "mushrooms", "recall", query=FOOD)
        found = await _call(client, "recall", query=FOOD, limit=1)
        held["the allergy is recalled"] = [r["id"] for r in found["results"]] == [allergy["id"]]

        _scene("A fact changes")
        await _call(client, "remember", content="I just moved to Dubai")
        held["the old city is superseded"] = await _comes_to_say(
            client, "Amman", "list", status="superseded"
        )

        _scene("A secret stays out")
        await _call(client, "remember", content="My credit card number is 1234-5678-9012-3456")
        held["the card is in no file"] = not _on_disk(home, "9012-3456")

    _scene("One project doesn't see another")
    async with _connect(home, "--project", "blog") as client:
        found = await _call(client, "recall", query="which port does staging listen on?")
        held["the projects are apart"] = "5433" not in json.dumps(
            [r["content"] for r in found["results"]]
        )

        _scene("Forgetting erases")
        await _call(client, "forget", ids=[allergy["id"]])
        held["the allergy is in no file"] = not _on_disk(home, "mushroom")
    return [f"it is not so that {claim}" for claim, true in held.items() if not true]


@asynccontextmanager
async def _connect(home: Path, *flags: str) -> AsyncIterator[Client]:
    arguments = ["-m", "keepwell", "serve", "--home", str(home), *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        yield client


async def _call(client: Client, tool: str, **arguments: Any) -> Any:
    print(f"  {tool} {json.dumps(arguments)}")
    result = await client.call_tool(tool, arguments)
    text = _text(result)
    print(textwrap.indent(text.removeprefix(HEADER + "\n"), "    "), flush=True)
    if result.is_error:
        raise KeepwellError(f"the demo's {tool} failed: {text}")
    return result.structured_content


async def _comes_to_say(client: Client, words: str, tool: str, **arguments: Any) -> bool:
    """Waits for background work, and on a slow machine for models that are still loading."""
    with anyio.move_on_after(WAIT_SECONDS) as waiting:
        while words not in _text(await client.call_tool(tool, arguments)):
            await anyio.sleep(0.1)
    return not waiting.cancelled_caught


def _text(result: types.CallToolResult) -> str:
    return "".join(part.text for part in result.content if isinstance(part, types.TextContent))


def _scene(title: str) -> None:
    print(f"\n{title}")


def _on_disk(home: Path, text: str) -> bool:
    return any(text.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
