import pytest


class Person:
    """A client with no models and no extraction, so that only what a test says is stored."""

    def __init__(self, world, project=None, **settings):
        settings = {"models": False, "extraction": {"enabled": False}} | settings
        self.client = world.connect(project, **settings)
        self.call = self.client.call

    def remember(self, content, **more):
        return self.call("remember", content=content, **more)["id"]

    def say(self, *texts, thread="t", **more):
        """Gives the ids of all the thread's turns."""
        turns = [{"role": "user", "content": text} for text in texts]
        self.call("record", thread=thread, turns=turns, **more)
        lines = self.client.read(f"memory://thread/{thread}").splitlines()
        return [line[1:15] for line in lines if line.startswith("[t_")]

    def note(self, text, label="notes", **more):
        return self.call("core", label=label, action="set", text=text, **more)["blocks"][0]["id"]

    def text_of(self, id):
        if id.startswith("b_"):
            return next(b["text"] for b in self.call("core")["blocks"] if b.get("id") == id)
        return self.call("list", ids=[id])["memories"][0]["content"]

    def forget(self, *ids, **more):
        return self.call("forget", ids=list(ids), **more)


@pytest.fixture
def person(world):
    return lambda *project, **settings: Person(world, *project, **settings)


@pytest.fixture
def ana(person):
    return person()
