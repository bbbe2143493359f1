import subprocess

import pytest

from benchmarks.coding import Replay
from benchmarks.coding_data import as_lines, made_up
from tests.service.assisted.user import User


class Coder(User):
    """Works in one repository, with hooks that are answered in this process."""

    def __init__(self, service, folder):
        super().__init__(service)
        self.folder, self._replay = folder, Replay(service, folder, show=False)
        self.caller = self._replay.caller

    def rows(self, id, *exchanges, branch="main"):
        conversation = {"id": id, "branch": branch, "exchanges": exchanges}
        return made_up(conversation, self.folder, self.service.clock())

    def converse(self, id, *exchanges, branch="main"):
        rows = self.rows(id, *exchanges, branch=branch)
        self.service.clock.advance(hours=2)
        self.hook("record", id, rows=as_lines(rows))
        return rows

    def hook(self, task, session="next", **given):
        return self._replay.hook(task, session, **given)

    def briefing(self, session="next"):
        return self.hook("brief", session).text

    def top(self, query, count=3):
        return " ".join(
            one["content"] for one in self.call("recall", query=query)["results"][:count]
        )

    def git(self, *arguments):
        identity = ("-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=0")
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True
        )


@pytest.fixture
def coder_in(world, tmp_path):
    def coder_in(name, models=False):
        chosen = {"turn_encoder": "", "reranker": ""} | ({} if models else {"encoder": "./none"})
        coder = Coder(world.service(models=chosen), tmp_path / name)
        (coder.folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        return coder

    return coder_in


@pytest.fixture
def coder(coder_in):
    return coder_in("shop")
