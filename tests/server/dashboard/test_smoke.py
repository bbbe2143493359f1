"""The other tests run every page on SQLite."""

import pytest

from tests.server.dashboard.people import Person, links, words
from tests.server.dashboard.routes import READS, SECRET, WRITES, plant

pytestmark = pytest.mark.postgres

SPOILING = ("POST /memories/act", "POST /memories/forget", "POST /memories/{id}")
"""These leave the forms that follow nothing to change."""


def test_every_page_and_form_works_on_postgresql(site):
    things = plant(site)
    for route, visit in READS.items():
        responses = visit(things.owner, things)
        assert all(response.status_code < 500 for response in responses), route
        assert any(SECRET in response.text.lower() for response in responses), route
    for route, send in WRITES.items():
        before = things.ana.everything()
        assert all(response.status_code < 500 for response in send(things.owner, things)), route
        assert things.ana.everything() != before, route
        if route in SPOILING:
            things = plant(site)


def test_the_queries_of_single_pages_work_on_postgresql(shared_world, site, ana):
    ben = Person(site)
    team = ana.team_with(ben)
    shared = ana.remember("We are running the pilot", project=team, scope="team")
    cold = ana.remember("I have a cold", kind="state")
    red, _ = (ana.remember(colour, key="bike") for colour in ("Red", "Teal"))
    ben.memories(project=team)
    shared_world.clock.advance(days=1000)
    visitor = ana.visitor()
    assert ben.user in visitor.get("/audit", action="read", id=shared, agent="assistant").text
    assert links(visitor.get("/", status="archived"), "/memories/m_") == [f"/memories/{cold}"]
    assert f"/memories/{shared}" in visitor.post("/search", question="runni pil").text
    visitor.post("/memories/act", id=red, action="constrain")
    assert f"/memories/{red}" not in visitor.get("/", status="constraint").text
    assert "Changed" in words(visitor.get("/timeline", cursor="9999999999999.m"))
