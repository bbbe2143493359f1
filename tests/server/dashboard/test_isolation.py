"""Each route is aimed at one user's things by people who may not reach them, and then by the owner.

The owner's turn shows that the request was a real one, so that a refusal means something.
"""

import pytest

from tests.server.dashboard.people import Person
from tests.server.dashboard.routes import ALPHA, READS, SECRET, WRITES, plant

ELSEWHERE = {
    "/static/{version}/{name:path}": "test_authentication.py",
    "/sign-in": "test_authentication.py",
    "/sign-out": "test_authentication.py",
    **dict.fromkeys(("/mcp", "/healthz", "/readyz", "/metrics"), "../http/test_routes.py"),
}


@pytest.fixture(scope="module")
def things(site):
    return plant(site)


@pytest.fixture(scope="module")
def intruders(site, things):
    ben = Person(site)
    things.other = ben.remember("Sara works at Initech", **ALPHA)
    return {
        "another user": ben.visitor(),
        "another project": things.ana.visitor(projects=["beta"]),
        "other projects": things.ana.visitor(projects=["beta", "gamma"]),
    }


def shown(responses):
    assert all(response.status_code < 500 for response in responses)
    return " ".join(response.text for response in responses).lower()


def test_every_route_is_covered(site):
    routes = {
        f"{method} {route.path}"
        for route in site.routes
        if route.path not in ELSEWHERE
        for method in (route.methods or {"ANY"}) - {"HEAD"}
    }
    assert routes == READS.keys() | WRITES.keys()


@pytest.mark.parametrize("route", READS)
def test_no_page_shows_what_is_anothers(things, intruders, route):
    for who, visitor in intruders.items():
        assert SECRET not in shown(READS[route](visitor, things)), who
    assert SECRET in shown(READS[route](things.owner, things))


@pytest.mark.parametrize("route", WRITES)
def test_no_form_changes_what_is_anothers_or_obeys_a_reader(site, things, intruders, route):
    before = things.ana.everything()
    for who, visitor in intruders.items():
        assert SECRET not in shown(WRITES[route](visitor, things)), who
    shown(WRITES[route](things.ana.visitor(read_only=True), things))
    assert things.ana.everything() == before

    spare = plant(site)
    before = spare.ana.everything()
    shown(WRITES[route](spare.owner, spare))
    assert spare.ana.everything() != before
