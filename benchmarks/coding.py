"""Replays coding conversations through the hooks, then scores what the next agent is given.

python -m benchmarks.coding --data FOLDER [--show] [PROJECT ...]
"""

import re
import tomllib
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.coding_data import Row, as_lines, made_up, recorded
from benchmarks.common import header, mean, parser, row, workplace
from keepwell.clients.claude_code.transcript import reader
from keepwell.clients.hook_events import Task, read_stretch
from keepwell.clients.steps import Prompt
from keepwell.domain import Turn
from keepwell.service.background.maintain import catch_up
from keepwell.service.caller import Caller, access_for
from keepwell.service.hooks.answering import answer
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.projects.workspace import detect
from keepwell.service.runtime import Service
from keepwell.service.tools.recall import Recall, recall
from keepwell.service.tools.remember import Remember, remember
from keepwell.settings import load_settings

PROJECTS = Path(__file__).with_name("projects")
TUNING = ("python", "javascript", "rust", "go")
QUESTIONS = {
    "progress": "Where did we leave off?",
    "files": "Which files did we change last time?",
    "commands": "How do I run the tests?",
    "attempts": "What did we try for that error?",
}
# None of these is among the examples that such questions are recognised by, or was tried on them.
REWORDED = {
    "progress": [
        "what had we gotten done so far",
        "remind me where we stopped",
        "what was I last up to in this repo?",
    ],
    "files": ["which files were edited last session", "list the files you modified"],
    "commands": ["how are the tests run?", "what do I type to execute the test suite"],
    "attempts": ["what fixes did we already try?", "how did we get rid of that error last time?"],
}


@dataclass
class Replay:
    service: Service
    folder: Path
    show: bool
    shown: list[tuple[bool, list[bool], int]] = field(default_factory=list)
    """For each prompt: whether anything would help, which items did, and the characters shown."""

    def __post_init__(self) -> None:
        (self.folder / ".git").mkdir(parents=True)
        self.caller = Caller(self.service.settings.user, "claude-code", detect(self.folder))

    def hook(
        self,
        task: Task,
        session: str,
        rows: bytes = b"",
        prompt: str = "",
        seen: Sequence[str] = (),
        files: Sequence[str] = (),
    ) -> HookAnswer:
        caller = self.caller
        request = HookRequest(
            task=task,
            client="claude-code",
            session=session,
            user=caller.user,
            agent=caller.agent,
            project=None,
            folder=str(self.folder),
            prompt=prompt,
            files=list(files),
            shown=list(seen),
            offset=0,
            last_reply="",
            seconds=600,
        )
        answered = answer(self.service, request, partial(read_stretch, rows))
        if answered.problem:
            raise RuntimeError(answered.problem)
        return answered

    def converse(self, rows: list[Row], labels: Mapping[str, list[str]]) -> None:
        session = next(row["sessionId"] for row in rows if "sessionId" in row)
        seen = list(self.hook("brief", session).ids)
        for entry in map(reader(), rows):
            for step in entry.steps:
                if isinstance(step, Prompt) and entry.ref[:8] in labels:
                    seen += self.prompt(session, step.text, labels[entry.ref[:8]], seen)
        self.hook("record", session, as_lines(rows))
        for _ in catch_up(self.service):
            pass

    def prompt(
        self, session: str, text: str, helpful: list[str], seen: Sequence[str] = ()
    ) -> Sequence[str]:
        answered = self.hook("recall", session, prompt=text, seen=seen)
        useful = [any(label in one for label in helpful) for one in self._origins(answered.ids)]
        self.shown.append((bool(helpful), useful, len(answered.text)))
        if self.show and (useful or helpful):
            print(f"\n{text[:100]!r} {helpful} {useful}\n{answered.text}")
        return answered.ids

    def _origins(self, ids: Sequence[str]) -> Iterator[str]:
        """Each one's conversation. A memory that was stored on purpose is known by its words."""
        with self.service.read(access_for(self.service, self.caller)) as store:
            for id in ids:
                sources = store.links.partners([id], "evidence").get(id, ())
                items = store.items.get([id, *sources]).values()
                names = [one.thread if isinstance(one, Turn) else one.content for one in items]
                yield " ".join([*names, *(thread.name for thread in store.threads.named(id))])

    def answers(self, question: str, words: list[str]) -> bool:
        found = recall(self.service, access_for(self.service, self.caller), Recall(query=question))
        top = [result.content for result in found.results[:3]]
        right = any(all(word.lower() in text.lower() for word in words) for text in top)
        if self.show:
            print(f"\n{question} {right}", *(re.sub(r"\s", " ", one) for one in top[:1]), sep="\n")
        return right


def run(replay: Replay, project: Mapping[str, Any], data: Path) -> list[object]:
    service, start = replay.service, datetime.now(UTC) - timedelta(days=30)
    for content in project.get("memories", ()):
        remember(service, access_for(service, replay.caller), Remember(content=content))
    transcripts = recorded(data / project["recorded"]) if "recorded" in project else []
    for day, conversation in enumerate(project.get("conversations", ())):
        transcripts.append(made_up(conversation, replay.folder, start + timedelta(days=day)))
    for rows in transcripts:
        replay.converse(rows, project.get("typed", {}))
    briefing = replay.hook("brief", "next").text
    if replay.show:
        print(f"\n{briefing}")
    for text, helpful in project["prompts"].items():
        replay.prompt(str(uuid.uuid4()), text, helpful)

    words = project["answers"]
    sets = (
        [(question, words[about]) for about, question in QUESTIONS.items()],
        [(question, words[about]) for about, some in REWORDED.items() for question in some],
        list(project["questions"].items()),
    )
    items = [one for _, useful, _ in replay.shown for one in useful]
    return [
        *(_share([replay.answers(*one) for one in some]) for some in sets),
        _share(items),
        _share([not useful for needs, useful, _ in replay.shown if not needs]),
        _share([any(useful) for needs, useful, _ in replay.shown if needs]),
        round(mean(size for _, _, size in replay.shown)),
    ]


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("projects", nargs="*", default=[*TUNING, "swift"])
    arguments.add_argument("--show", action="store_true", help="print briefings and answers")
    given = arguments.parse_args()
    results = []
    for name in given.projects:
        project = tomllib.loads((PROJECTS / f"{name}.toml").read_text("utf-8"))
        with workplace(None) as work, Service(load_settings(home=work / "home")) as service:
            for model in service.models_in_use:
                model.prepare()
            results.append(
                [name, *run(Replay(service, work / name, given.show), project, given.data)]
            )
    questions = ["Four questions", "Reworded", "With a subject"]
    header(["Project", *questions, "Useful items", "Silent", "Helped", "Characters a prompt"])
    for result in results:
        row(result)


if __name__ == "__main__":
    main()
