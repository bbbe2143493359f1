import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from keepwell.domain import InvalidInput, Refused
from keepwell.service.admin.api_tokens import NewToken, create_token, revoke_token, verify_token
from keepwell.service.admin.backups import back_up, restore
from keepwell.service.admin.members import Roster, add_member, list_members, remove_member
from keepwell.service.write.pause import set_paused
from tests.harness import contents
from tests.service.transfer.people import Person, furnish, without_models


def join(admin, team, user, role="writer"):
    add_member(admin.service, admin.caller, Roster(project=team, user=user, role=role))


@pytest.mark.sqlite
def test_a_restore_gives_back_every_row_and_keeps_what_it_replaces(ana, elsewhere, tmp_path):
    furnish(ana)
    rows, backup = ana.rows(), Path(back_up(ana.service, tmp_path).path)
    ana.remember("Written after the backup")
    later = ana.rows()
    kept = restore(ana.service, backup, tmp_path / "kept").kept
    assert ana.rows() == rows
    elsewhere.service.database.path.unlink()
    assert restore(elsewhere.service, Path(kept), tmp_path / "kept").kept is None
    assert elsewhere.rows() == later
    assert backup.stat().st_mode == ana.service.database.path.stat().st_mode


@pytest.mark.sqlite
def test_a_backup_taken_beside_a_writer_has_all_that_was_acknowledged(world, ana, tmp_path):
    writer, acknowledged = Person(without_models(world)), []
    wrote, stop = threading.Semaphore(0), threading.Event()

    def write():
        while not stop.is_set():
            acknowledged.append(writer.remember(f"Count {len(acknowledged)}", key="count"))
            wrote.release()

    thread = threading.Thread(target=write)
    thread.start()
    try:
        for _ in range(4):
            assert wrote.acquire(timeout=120)
            before = set(acknowledged)
            with closing(sqlite3.connect(back_up(ana.service, tmp_path).path)) as copy:
                ends = dict(copy.execute("SELECT id, valid_to FROM item"))
            assert before <= ends.keys() and list(ends.values()).count(None) == 1
    finally:
        stop.set()
        thread.join()


@pytest.mark.sqlite
def test_a_running_server_sees_the_restored_store_and_goes_on_writing(world, ana, tmp_path):
    server = world.connect()

    def found(query):
        return contents(server.call("recall", query=query))

    beagle = server.call("remember", content="I have a beagle", kind="identity")["id"]
    backup = Path(back_up(ana.service, tmp_path).path)
    server.call("forget", ids=[beagle])
    server.call("remember", content="I play the cello", kind="identity")
    assert found("which musical instrument?") == ["I play the cello"]
    assert "cello" in server.call("context")["text"]
    restore(ana.service, backup, tmp_path / "kept")
    assert found("which dog breed?") == found("beagle") == ["I have a beagle"]
    assert "I play the cello" not in found("which musical instrument? cello")
    briefing = server.call("context")["text"]
    assert "beagle" in briefing and "cello" not in briefing
    server.call("remember", content="I drive a Volvo")
    assert found("what car?")[0] == "I drive a Volvo"
    assert world.files_holding("cello") == []
    ana.service.database.check()


@pytest.mark.sqlite
def test_going_back_revives_no_token_and_ends_no_pause(ana, tmp_path):
    ana.remember("Prefers tea")
    secret = create_token(ana.service, NewToken(user="ana")).token
    backup = Path(back_up(ana.service, tmp_path).path)
    revoke_token(ana.service, secret)
    set_paused(ana.service, ana.caller, True)
    restore(ana.service, backup, tmp_path)
    assert verify_token(ana.service, secret) is None
    with pytest.raises(Refused, match="paused"):
        ana.remember("Prefers coffee")


@pytest.mark.sqlite
def test_going_back_leaves_every_member_and_role_as_it_is_now(ana, tmp_path):
    for user in ("ben", "cy"):
        join(ana, "shop", user, "admin")
    ben, cy, dee = (ana.but(user=user, binding="shop") for user in ("ben", "cy", "dee"))
    ben.remember("Ships on Fridays", scope="team")
    backup = Path(back_up(ana.service, tmp_path).path)
    remove_member(ana.service, ana.caller, Roster(project="shop", user="ben"))
    join(ana, "shop", "cy", "reader")
    join(ana, "shop", "dee")
    join(ana, "kiln", "dee")
    secret = create_token(ana.service, NewToken(user="dee", projects=["kiln"])).token
    members, token = list_members(ana.service), verify_token(ana.service, secret)
    assert "member list" not in restore(ana.service, backup, tmp_path).notice
    assert list_members(ana.service) == members and verify_token(ana.service, secret) == token
    assert list(ben.memories()) == []
    assert list(cy.memories()) == list(dee.memories()) == ["Ships on Fridays"]
    with pytest.raises(Refused):
        cy.remember("Ships on Mondays", scope="team")
    dee.but(binding="kiln").remember("Fires at cone 6", scope="team")
    assert restore(ana.service, Path(back_up(ana.service, tmp_path).path), tmp_path).memories == 2


@pytest.mark.sqlite
def test_a_backup_from_another_store_brings_its_teams_text_but_not_its_members(
    ana, elsewhere, tmp_path
):
    for team in ("shop", "kiln"):
        join(elsewhere, team, "ben")
        elsewhere.but(user="ben", binding=team).remember(f"The {team} opens at 9", scope="team")
    join(ana, "shop", "cy")
    restore(ana.service, Path(back_up(elsewhere.service, tmp_path).path), tmp_path)
    assert list_members(ana.service).lines() == ["shop: cy, writer"]
    join(ana, "kiln", "cy")
    for team in ("shop", "kiln"):
        assert list(ana.but(user="cy", binding=team).memories()) == [f"The {team} opens at 9"]


@pytest.mark.sqlite
def test_a_new_store_takes_its_members_from_the_backup_and_says_so(ana, elsewhere, tmp_path):
    join(ana, "shop", "ben")
    backup = Path(back_up(ana.service, tmp_path).path)
    assert "member list" in restore(elsewhere.service, backup, tmp_path).notice
    assert list_members(elsewhere.service).lines() == ["shop: ben, writer"]


@pytest.mark.sqlite
def test_a_bad_backup_is_refused_and_changes_nothing(ana, tmp_path):
    ana.remember("Prefers tea")
    backup = Path(back_up(ana.service, tmp_path / "good.db").path)
    with pytest.raises(InvalidInput, match="exists"):
        back_up(ana.service, backup)
    whole, rows = backup.read_bytes(), ana.rows()
    with closing(sqlite3.connect(backup)) as newer, newer:
        newer.execute("UPDATE alembic_version SET version_num = '9999'")
    for data, message in (
        (whole[: len(whole) // 2], "damaged or cut short"),
        (whole[:-8192] + bytes(8192), "damaged or cut short"),
        (ana.export().encode(), "keepwell import"),
        (b"", "not a Keepwell backup"),
        (backup.read_bytes(), "newer version"),
    ):
        (bad := tmp_path / "bad.db").write_bytes(data)
        with pytest.raises(InvalidInput, match=message):
            restore(ana.service, bad, tmp_path / "kept")
    assert ana.rows() == rows and not (tmp_path / "kept").exists()


@pytest.mark.sqlite
def test_a_damaged_store_is_replaced_and_its_bytes_are_kept(world, ana, tmp_path):
    ana.remember("Prefers tea")
    backup, store = Path(back_up(ana.service, tmp_path).path), ana.service.database.path
    world.close()
    store.write_bytes(wreck := b"not a database" * 500)
    ana = Person(without_models(world))
    assert Path(restore(ana.service, backup, tmp_path).kept).read_bytes() == wreck
    assert [one.content for one in ana.call("recall", query="tea").results] == ["Prefers tea"]


@pytest.mark.postgres
def test_on_postgresql_they_name_its_own_tools(ana, tmp_path):
    with pytest.raises(Refused, match="pg_dump"):
        back_up(ana.service, tmp_path)
    with pytest.raises(Refused, match="pg_restore"):
        restore(ana.service, tmp_path / "backup.db")
