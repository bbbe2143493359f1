import json
import re

import pytest
from mcp import types

from keepwell.domain import InvalidInput
from tests.harness import contents
from tests.server.http.servers import METRICS_TOKEN, bearer, call_body, new_user
from tests.service.tools.test_scopes import SECRET, attempts, outcome, plant, snapshot

METADATA = "/.well-known/oauth-protected-resource"
OWN = ["/mcp", "/healthz", "/readyz", "/metrics", f"{METADATA}/mcp", METADATA]


def paths(site):
    """Every route, the dashboard's included, and one that doesn't exist."""
    return [re.sub(r"\{.*?\}", "x", route.path) or "/" for route in site.routes] + ["/nowhere"]


def completions(client, argument, **given):
    reference = types.PromptReference(name="brief")
    if argument == "label":
        uri = "memory://core/{label}{?project,history}"
        reference = types.ResourceTemplateReference(uri=uri)
    typed = {"name": argument, "value": given.pop("typed", "")}
    return client.request("complete", reference, typed, given).completion.values


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "rebound.example.net", 421),
        ("Host", "localhost.example.net", 421),
        ("Host", "localhost:80@example.net", 421),
        ("Host", "0.0.0.0", 421),
        ("Origin", "https://example.net", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "http://memory.example.com", 403),
        ("Origin", "null", 403),
    ],
)
def test_every_route_refuses_a_strange_host_or_origin(site, header, value, status):
    headers = bearer(site.token()) | {header: value}
    for path in paths(site):
        for method in ("GET", "POST"):
            response = site.http.request(method, path, headers=headers)
            assert (response.status_code, "config.toml" in response.text) == (status, True), path


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
        {"Host": "[::1]:9000"},
        {"Host": "Memory.Example.com", "Origin": "https://memory.example.com"},
        {"Host": "keepwell.internal:8765"},
        {"Origin": "https://chat.example.com"},
    ],
)
def test_its_own_names_and_the_listed_ones_are_served(site, headers):
    assert site.post(site.token(), headers=headers).status_code == 200


def test_a_page_of_an_allowed_origin_can_be_a_client(site):
    origin = {"Origin": "https://chat.example.com"}
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, mcp-protocol-version",
    }
    for response in (
        site.http.options("/mcp", headers=origin | asking),
        site.post(None, headers=origin),
    ):
        assert response.headers["access-control-allow-origin"] == origin["Origin"]
        assert "access-control-allow-credentials" not in response.headers


@pytest.mark.parametrize(
    ("http", "named"),
    [
        ({"public_url": "memory.example.com"}, "http.public_url"),
        ({"public_url": "https://example.com/memory"}, "no path"),
        ({"allowed_hosts": ["*"]}, "wildcard"),
        ({"metrics_token": "short"}, "http.metrics_token"),
        ({"oauth": {"issuer": "http://id.example.com", "audience": "a"}}, "https"),
        ({"oauth": {"issuer": "https://id.example.com"}}, "audience"),
    ],
)
def test_an_unsafe_or_useless_setting_is_an_error_that_names_it(world, http, named):
    with pytest.raises(InvalidInput, match=named):
        world.service(http=http)


@pytest.mark.parametrize("intruder", ["another user", "another subject", "another project"])
def test_no_route_shows_or_changes_what_is_anothers(site, issuer, intruder):
    user, project = new_user(), {"project": "alpha"}
    token = {
        "another user": lambda: site.token(projects=["alpha"]),
        "another subject": lambda: issuer.sign(sub=user),
        "another project": lambda: site.token(user, projects=["beta", "gamma"]),
    }[intruder]()
    with site.connect(site.token(user, projects=["alpha"])) as owner, site.connect(token) as other:
        id = plant(owner, "project")
        owner.call("record", thread=SECRET, summary="Private")
        owner.call("core", label=SECRET, action="set", text="Private")
        site.token(user, projects=[SECRET])
        assert SECRET in completions(owner, "thread") and SECRET in completions(owner, "label")
        before = snapshot(owner, "project")
        tools, resources = attempts(id, other.call("remember", content="A note")["id"])

        answers = []
        for named in ({}, project):
            for argument in ("project", "thread", "label"):
                answers.append(outcome(lambda a=argument, n=named: completions(other, a, **n)))
            for uri in resources.values():
                uri += f"{'&' if '?' in uri else '?'}project=alpha" if named else ""
                answers.append(outcome(lambda uri=uri: other.read(uri)))
            for tool, calls in tools.items():
                for arguments in calls:
                    result = other.request("call_tool", tool, arguments | named)
                    answers.append(result.model_dump_json())
                    if confirm := (result.structured_content or {}).get("confirm"):
                        other.call("forget", confirm=confirm, **named)
        assert [route.path for route in site.routes[: len(OWN)]] == OWN
        for path in paths(site):
            for secret in (None, token, METRICS_TOKEN):
                text = site.http.get(path, headers=bearer(secret)).text
                assert user not in text
                answers.append(text)
        assert SECRET not in " ".join(answers).lower()
        assert snapshot(owner, "project") == before


def test_completions_offer_the_callers_own_names(site):
    with site.connect(site.token()) as client:
        for project in ("shop", "shed", "blog", "sealed"):
            client.call("record", thread=f"{project} plans", summary="Plans", project=project)
        assert completions(client, "project", typed="S") == ["shed", "shop"]
        assert completions(client, "thread", project="blog") == ["blog plans"]
        assert completions(client, "thread") == completions(client, "query") == []


def test_a_malformed_or_oversized_request_is_refused_and_the_server_goes_on(site):
    token = site.token()
    headers = bearer(token) | {"Content-Type": "application/json", "Accept": "application/json"}
    assert site.http.post("/mcp", content=b"{\xff", headers=headers).status_code == 400
    assert site.http.get("/mcp", headers=headers).status_code == 405
    huge = (b" " * 1024 * 1024 for _ in range(33))
    assert site.http.post("/mcp", content=huge, headers=headers).status_code == 413
    assert site.post(token).status_code == 200


def test_half_an_emoji_does_not_spoil_a_call(site):
    token = site.token()
    body = json.dumps(call_body("remember", content="I love otters \ud83e"))
    headers = {"Accept": "application/json", "Content-Type": "application/json"} | bearer(token)
    site.http.post("/mcp", content=body, headers=headers).raise_for_status()
    assert contents(site.post(token).json()["result"]["structuredContent"]) == [
        "I love otters \ufffd"
    ]
