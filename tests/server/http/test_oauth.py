import time

import jwt
import pytest
from mcp import MCPError

from tests.harness import contents, refusal
from tests.server.http.issuer import AUDIENCE, issuing
from tests.server.http.servers import message, new_user, no_models, serving


def total(site, token):
    return site.post(token).json()["result"]["structuredContent"]["total"]


def test_a_refused_client_is_led_to_the_issuer(site, issuer):
    path = "/.well-known/oauth-protected-resource/mcp"
    challenge = site.post(None).headers["www-authenticate"]
    assert f'resource_metadata="https://memory.example.com{path}"' in challenge
    metadata = site.http.get(path).json()
    assert metadata["resource"] == "https://memory.example.com/mcp"
    assert metadata["authorization_servers"] == [issuer.url]
    assert metadata["scopes_supported"] == ["memory", "memory:write"]


def test_a_subject_is_nobody_but_itself(site, issuer):
    name = new_user()
    with site.connect(issuer.sign(sub=name)) as client:
        client.call("remember", content="I keep bees")
        assert "names an agent" in refusal(client, "remember", content="Mine", scope="agent")
    lookalikes = [site.token(name), *(issuer.sign(sub=s) for s in (name.upper(), f"{name} "))]
    assert [total(site, token) for token in lookalikes] == [0, 0, 0]
    with site.connect(site.token(f"{issuer.url}#{name}")) as on_purpose:
        assert contents(on_purpose.call("list")) == ["I keep bees"]


@pytest.mark.parametrize(
    ("claims", "problem"),
    [
        ({"exp": time.time() - 3600}, "expired"),
        ({"nbf": time.time() + 86400}, "not valid yet"),
        ({"exp": None}, "lacks"),
        ({"aud": None}, "lacks"),
        ({"aud": "https://other.example.com"}, "audience"),
        ({"iss": "http://127.0.0.1"}, "issuer"),
        ({"sub": None}, "no user"),
        ({"sub": ""}, "no user"),
        ({"sub": "a\0b"}, "no user"),
        ({"sub": "x" * 200}, "200 characters"),
    ],
)
def test_a_token_with_a_bad_claim_is_refused_with_the_reason(site, issuer, claims, problem):
    response = site.post(issuer.sign(**claims))
    assert response.status_code == 401 and problem in message(response)


def test_a_token_that_the_issuer_did_not_sign_is_refused(site, issuer):
    claims, header = issuer.claims(), {"kid": "first"}
    altered = issuer.sign(sub="a").rpartition(".")[0] + "." + issuer.sign().rpartition(".")[2]
    for token in (
        jwt.encode(claims, None, "none", header),
        jwt.encode(claims, "a shared secret of thirty-two bytes", "HS256", header),
        altered,
    ):
        assert site.post(token).status_code == 401


def test_scopes_decide_between_nothing_reading_and_writing(site, issuer):
    response = site.post(issuer.sign(scope="profile"))
    assert response.status_code == 403
    assert "insufficient_scope" in response.headers["www-authenticate"]
    reader = issuer.sign(scope=None, scp=["memory"])
    for tool, arguments in (
        ("remember", {"content": "I keep goats"}),
        ("core", {"action": "set", "label": "human", "text": "Keeps goats"}),
        ("record", {"thread": "t", "turns": [{"role": "user", "content": "Hello"}]}),
        ("forget", {"scope": "user"}),
    ):
        response = site.post(reader, tool, **arguments)
        assert response.status_code == 403 and "memory:write" in message(response), tool
        assert 'error="insufficient_scope"' in response.headers["www-authenticate"]
        assert 'scope="memory memory:write"' in response.headers["www-authenticate"]
    with site.connect(reader) as client:
        assert client.call("core")["blocks"] == []
        with pytest.raises(MCPError, match="memory:write"):
            client.call("remember", content="I keep goats")
    with site.connect(site.token(read_only=True)) as client:  # no issuer can widen this one
        assert "read-only" in refusal(client, "remember", content="I keep goats")


def test_entra_is_asked_for_a_scopes_uri_and_grants_its_short_name(world, issuer):
    scopes = {"required_scope": "api://app/memory", "write_scope": "api://app/memory.write"}
    oauth = {"issuer": issuer.url, "audience": AUDIENCE, **scopes}
    with serving(world.service(http={"oauth": oauth}, models=no_models(world))) as site:
        assert " ".join(scopes.values()) in site.post(None).headers["www-authenticate"]
        tokens = [
            issuer.sign(scope=None, scp=granted)
            for granted in ("memory memory.write", "memory", "api://other/memory app")
        ]
        assert [site.post(one).status_code for one in tokens] == [200, 200, 403]
        writes = [site.post(one, "remember", content="I keep bees").status_code for one in tokens]
        assert writes == [200, 403, 403]


def test_an_rsa_key_serves_any_rsa_algorithm_unless_it_names_one(site, issuer):
    assert site.post(issuer.sign(algorithm="PS256")).status_code == 200
    for algorithm, status in (("RS256", 200), ("PS256", 401)):
        token = jwt.encode(issuer.claims(), issuer.keys["first"][1], algorithm, {"kid": "strict"})
        assert site.post(token).status_code == status


def test_keys_are_followed_as_they_rotate_without_flooding_the_issuer(shared_world, site, issuer):
    shared_world.clock.advance(seconds=10)
    key = issuer.add_key()
    token = issuer.sign(key)
    assert site.post(token).status_code == 200
    fetches, unknown = issuer.fetches, issuer.sign(issuer.add_key())
    assert {site.post(unknown).status_code for _ in range(5)} == {401}
    assert issuer.fetches == fetches
    del issuer.keys[key]
    shared_world.clock.advance(minutes=6)
    assert [site.post(one).status_code for one in (token, unknown)] == [401, 200]


def test_an_issuers_outage_is_bridged_for_a_while_then_reported(shared_world, site, issuer):
    shared_world.clock.advance(minutes=6)
    statuses = [site.post(issuer.sign()).status_code]
    for down, minutes in ((True, 30), (True, 60), (False, 1)):
        issuer.down = down
        shared_world.clock.advance(minutes=minutes)
        statuses.append(site.post(issuer.sign()).status_code)
        assert site.post(site.token()).status_code == 200
    assert statuses == [200, 200, 503, 200]


def test_users_and_agents_can_come_from_other_claims(world):
    with issuing() as issuer:
        issuer.discovery = "/.well-known/oauth-authorization-server/realm"
        oauth = {"issuer": issuer.url, "audience": "keepwell", "agent_claim": "azp"}
        oauth |= {"user_claim": "email", "user_prefix": ""}
        claims = {"aud": ["keepwell", "other"], "email": "ana@example.com", "azp": "reviewer"}
        with serving(world.service(http={"oauth": oauth}, models=no_models(world))) as site:
            assert "not verified" in message(site.post(issuer.sign(**claims)))
            verified = issuer.sign(**claims, email_verified=True)
            site.post(verified, "remember", content="Check the tests first", scope="agent")
            assert total(site, site.token("ana@example.com", agent="reviewer")) == 1
            lookalike = issuer.sign(**claims | {"azp": "Reviewer"}, email_verified=True)
            assert total(site, lookalike) == 0
