"""A user of the service with no background threads, so that a test says when work is done."""

from keepwell.server.tools import TOOLS
from keepwell.service.admin.audit import audit_log
from keepwell.service.admin.held import held
from keepwell.service.assisted import assist
from keepwell.service.background.maintain import catch_up
from keepwell.service.caller import Caller, access_for
from keepwell.service.resources.threads import ReadThread, read_thread
from keepwell.service.write.pause import set_paused

CALLS = {name: (tool.arguments, tool.run) for name, tool in TOOLS.items()}
CALLS["thread"] = (ReadThread, read_thread)
BEES = "Beekeeping takes up all my weekends."


def found(statement, quote, kind="fact", entities=(), relations=()):
    return {
        "statement": statement,
        "quote": quote,
        "kind": kind,
        "entities": [{"name": name, "type": type} for name, type in entities],
        "relations": [
            dict(zip(("subject", "predicate", "object"), one, strict=True)) for one in relations
        ],
    }


def memories(*finds):
    return {"memories": list(finds)}


BEES_FOUND = memories(found("Beekeeping takes up the user's weekends", BEES))


class User:
    def __init__(self, service):
        self.service = service
        self.caller = Caller("ana", "helper")

    def call(self, tool, **arguments):
        shape, run = CALLS[tool]
        request = shape.parse(arguments)
        access = access_for(self.service, self.caller, request.project)
        return run(self.service, access, request).model_dump()

    def remember(self, content, **options):
        return self.call("remember", content=content, **({"source": "user"} | options))["id"]

    def say(self, *texts, role="user", thread="t", **options):
        turns = [{"role": role, "content": text} for text in texts]
        return self.call("record", thread=thread, turns=turns, **options)

    def work_locally(self):
        for _ in catch_up(self.service):
            pass

    def work(self):
        self.work_locally()
        return assist(self.service)

    def memories(self, **filter):
        return self.call("list", **filter)["memories"]

    def knows(self, **filter):
        return sorted(memory["content"] for memory in self.memories(**filter))

    def held(self):
        return [one.content for one in held(self.service, self.caller, 50).held]

    def pause(self, paused=True):
        set_paused(self.service, self.caller, paused)

    def llm_did(self, id):
        """What the audit log says that the LLM did with this id."""
        entries = audit_log(self.service, self.caller, 50, None, id).entries
        return {entry.action for entry in entries if entry.agent == "keepwell-llm"}
