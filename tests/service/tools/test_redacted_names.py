"""A key, thread name or ref with a secret in it."""

import hashlib
from contextlib import closing
from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations

from keepwell.storage import tables as t
from keepwell.storage.database import backend_for
from tests.harness import contents
from tests.service.transfer.people import Person

NAME, OTHER = "door code 4711", "door code 1234"
DIGEST = hashlib.sha256(NAME.encode()).hexdigest()[:6]
UNKEYED = f"door code [redacted: pin]#{DIGEST}"


def use(assistant, name, text):
    assistant.call("record", thread=name, turns=[{"role": "user", "content": text, "ref": name}])
    return assistant.call("remember", content=text, key=name)


def test_names_stay_apart_and_their_endings_confirm_no_guess(world):
    assistant = world.connect(models=False, extraction={"enabled": False})
    use(assistant, NAME, "Front")
    assert use(assistant, OTHER, "Back")["superseded"] == []
    assert use(assistant, NAME, "Side")["superseded"]
    assert assistant.read("memory://threads").count("[h_") == 2
    assert world.files_holding("code 4711", DIGEST) == []


def test_names_that_an_earlier_release_stored_are_mended_and_still_answer(world):
    use(world.connect(models=False, extraction={"enabled": False}), NAME, "Front")
    world.close()
    with closing(backend_for(world.home, world.database_url)) as db, db.write() as sql:
        sql.execute(t.thread.update().values(name=UNKEYED))
        for column in (t.item.c.key, t.item.c.ref):
            sql.execute(t.item.update().where(column.is_not(None)).values({column: UNKEYED}))
        sql.execute(t.secret.delete().where(t.secret.c.name == "name"))
        with Operations.context(MigrationContext.configure(sql)):
            import_module("keepwell.storage.migrations.versions.0009_names").upgrade()
    world.json("maintain")
    assert world.files_holding("#" + DIGEST) == []
    assistant = world.connect(models=False, extraction={"enabled": False})
    assert use(assistant, NAME, "Side")["superseded"]
    assert "1 turns" in assistant.read("memory://threads")


def test_an_earlier_releases_export_is_mended_as_it_is_imported(world):
    assistant = world.connect(models=False, extraction={"enabled": False})
    use(assistant, NAME, "Front")
    ana = Person(world.service())
    path, stored = ana.export_file(), ana.exported("thread")[0]["name"]
    path.write_text(path.read_text().replace(stored, UNKEYED))
    ana.but(user="bo").imports(path)
    assert world.files_holding("#" + DIGEST) == []
    assert contents(world.connect(user="bo", models=False).call("list")) == ["Front"]


def test_a_key_given_only_as_a_tag_is_redacted(world):
    key = "AKIA" + "QWERTY23456ZXCVB"
    world.connect(models=False).call("remember", content="Deploy user", tags=[key, "Ops"])
    assert world.files_holding(key) == []
