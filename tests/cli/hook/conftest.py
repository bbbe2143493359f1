from contextlib import ExitStack

import pytest

from keepwell.server.hooks.listener import answering_hooks
from keepwell.service.caller import Caller
from keepwell.service.projects.workspace import detect
from tests.cli.hook.claude import Conversation
from tests.service.assisted.user import User


@pytest.fixture
def project(tmp_path):
    def project(name):
        (tmp_path / name / ".git").mkdir(parents=True, exist_ok=True)
        return tmp_path / name

    return project


@pytest.fixture
def claude(world, project):
    return Conversation(world, project("web-shop"))


@pytest.fixture
def serve(world, project, monkeypatch):
    """Answers hooks from this process, and gives a user who works in the web shop."""
    # A server answers only hooks whose environment has the settings that its own has.
    monkeypatch.setenv("KEEPWELL_TIMEZONE", "UTC")
    if world.database_url:
        monkeypatch.setenv("KEEPWELL_DATABASE_URL", world.database_url)

    def serve(encoder=False):
        models = {"turn_encoder": "", "reranker": ""}
        service = world.service(models=models if encoder else models | {"encoder": "./no-model"})
        if encoder:
            service.encoder.prepare()
        stack.enter_context(answering_hooks(service))
        user = User(service)
        user.caller = Caller("ana", "claude-code", detect(project("web-shop")))
        return user

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def user(serve):
    return serve()
