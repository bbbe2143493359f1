import json
import threading

import pytest

from keepwell.domain import InvalidInput
from keepwell.inference.llm import LLM, Answer, TimedOut, Unanswered, Unavailable, at_most
from keepwell.inference.llm_options import LLMOptions
from keepwell.settings import load_settings
from tests.harness import Clock
from tests.service.assisted.endpoint import Endpoint, Raw, completion

KEY = "a-key-for-the-mock"
YES = {"ready": True}


class Ready(Answer):
    ready: bool


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def client(dead_endpoint, clock):
    made = []

    def client(**options):
        given = {"enabled": True, "base_url": dead_endpoint.url, "model": "mock"} | options
        made.append(LLM(LLMOptions(**given), clock))
        return made[-1]

    yield client
    for llm in made:
        llm.close()


@pytest.fixture
def bystander():
    other = Endpoint()
    other.start()
    yield other
    other.close()


def ask(llm, **options):
    return llm.ask("Say so.", "Ready?", Ready, **options).ready


def test_a_request_carries_the_model_the_key_and_a_strict_schema(endpoint, client, monkeypatch):
    monkeypatch.setenv("MOCK_KEY", KEY)
    endpoint.will_reply(YES)
    assert ask(client(api_key_env="MOCK_KEY"))
    (request,) = endpoint.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "mock")
    assert request.headers["authorization"] == f"Bearer {KEY}"
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["ready"], False)


def test_a_fussy_endpoint_can_be_sent_plain_requests(endpoint, client):
    endpoint.will_reply('<think>{maybe}</think>Sure!\n```json\n{"ready": true}\n```')
    assert ask(client(response_format="text", parameters={}))
    assert endpoint.requests[0].body.keys() == {"model", "messages"}


class Listed(Answer):
    words: list[str] = at_most(2)


def vendor(endpoint, refused=(), thinks=0):
    """Refuses any request that holds one of these keys, and thinks unless it is told not to."""

    def reply():
        body = endpoint.requests[-1].body
        if any(f'"{key}":' in json.dumps(body) for key in refused):
            return Raw(400, '{"error": {"message": "Unsupported parameter"}}')
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        if body.get("reasoning_effort") != "none" and limit <= thinks:
            return completion("", "length")
        return {"words": ["yes"]}

    return reply


@pytest.mark.parametrize(
    ("refused", "thinks", "tries"),
    [
        pytest.param((), 50_000, 1, id="Ollama"),
        pytest.param(("reasoning_effort", "max_completion_tokens"), 0, 2, id="an older API"),
        pytest.param(("max_tokens", "temperature"), 3000, 4, id="OpenAI's reasoning models"),
        pytest.param(("temperature", "maxItems"), 0, 3, id="Claude"),
    ],
)
def test_the_defaults_find_what_an_endpoint_accepts_once(endpoint, client, refused, thinks, tries):
    endpoint.otherwise, llm = vendor(endpoint, refused, thinks), client()
    for sent in (tries, tries + 1):
        assert llm.ask("Say so.", "Ready?", Listed).words == ["yes"]
        assert len(endpoint.requests) == sent


def test_a_persons_own_parameters_are_never_changed(endpoint, client):
    endpoint.otherwise = vendor(endpoint, ["maxItems"], thinks=100)
    assert client(parameters={"max_tokens": 200}).ask("Say so.", "Ready?", Listed).words
    with pytest.raises(Unavailable, match="ran out of tokens"):
        client(parameters={"max_tokens": 50}).ask("Say so.", "Ready?", Listed)
    assert {request.body["max_tokens"] for request in endpoint.requests} == {200, 50}


def test_ambient_variables_change_neither_host_nor_headers(
    endpoint, bystander, client, monkeypatch
):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient\nAuthorization: Bearer ambient")
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, bystander.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    endpoint.will_reply(YES)
    assert ask(client())
    headers = endpoint.requests[0].headers
    assert "ambient" not in str(headers) and "authorization" not in headers
    assert bystander.requests == []


def test_a_redirect_is_not_followed(endpoint, bystander, client):
    endpoint.will_reply(Raw(307, headers={"Location": f"{bystander.url}/chat/completions"}))
    with pytest.raises(Unavailable, match="status 307"):
        ask(client())
    assert bystander.requests == []


def test_the_key_is_in_no_error_log_or_repr_even_if_the_endpoint_echoes_it(
    endpoint, client, caplog
):
    caplog.set_level("DEBUG")
    endpoint.will_reply(Raw(401, f'{{"error": {{"message": "wrong key {KEY}"}}}}'))
    with pytest.raises(Unavailable, match="check the key") as failure:
        ask(client(api_key=KEY))
    assert KEY not in f"{failure.value} {caplog.text} {LLMOptions(api_key=KEY)!r}"


@pytest.mark.parametrize("options", [{"api_key_env": "MOCK_UNSET"}, {"api_key": "one\ntwo"}])
def test_without_a_usable_key_nothing_is_sent(endpoint, client, options):
    with pytest.raises(Unavailable, match="key"):
        ask(client(**options))
    assert endpoint.requests == []


@pytest.mark.parametrize(
    "reply",
    [
        "no JSON at all",
        '{"ready": tr',
        {"ready": "perhaps"},
        Raw(body="<html>a web page</html>"),
        Raw(body='{"choices": []}'),
        Raw(body='{"choices": [{"message": {"content": null}}]}'),
        Raw(body=" " * 1_100_000),
        Raw(413),
    ],
)
def test_one_bad_answer_fails_only_its_own_question(endpoint, client, reply):
    llm = client()
    endpoint.will_reply(reply, YES)
    with pytest.raises(Unanswered):
        ask(llm)
    assert ask(llm)


def test_rests_double_until_an_answer_comes_and_heed_retry_after(endpoint, client, clock):
    llm = client()
    endpoint.will_reply(Raw(503), Raw(503), Raw(429, headers={"Retry-After": "600"}), YES)
    for sent, seconds in enumerate((30, 60, 600), 1):
        for _ in range(2):
            with pytest.raises(Unavailable):
                ask(llm)
            assert len(endpoint.requests) == sent
            clock.advance(seconds=seconds * 0.55)
    assert ask(llm)


def test_a_run_of_bad_answers_rests_the_endpoint_too(endpoint, client):
    llm = client()
    for _ in range(5):
        with pytest.raises((Unanswered, Unavailable)):
            ask(llm)
    assert len(endpoint.requests) == 3


def test_being_too_slow_for_recall_does_not_stop_background_work(endpoint, client):
    llm = client(recall_timeout=0.05)
    endpoint.otherwise = lambda: YES if "Later" in endpoint.sent else endpoint.hang()
    with pytest.raises((TimedOut, Unavailable)):
        ask(llm, hurried=True)
    with pytest.raises(Unavailable):
        ask(llm, hurried=True)
    assert llm.ask("Say so.", "Later", Ready).ready


def test_closing_abandons_a_request_in_flight(endpoint, client):
    llm = client(timeout=3600)
    endpoint.will_reply(lambda: threading.Thread(target=llm.close).start() or endpoint.hang())
    with pytest.raises(Unavailable, match="off"):
        ask(llm)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"enabled": True, "model": "mock"}, "needs base_url and model"),
        ({"base_url": "localhost:11434"}, "llm.base_url: not a URL"),
        ({"base_url": f"https://me:{KEY}@llm.invalid/v1"}, "takes no credentials"),
        ({"api_key": KEY, "api_key_env": "MOCK_KEY"}, "keep one"),
        ({"tasks": ["dreaming"]}, "llm.tasks"),
        ({"send_sensitive": ["gossip"]}, "not a sensitive label"),
        ({"parameters": {"messages": []}}, "sets messages itself"),
    ],
)
def test_a_bad_setting_is_named_without_showing_the_key(tmp_path, table, message):
    with pytest.raises(InvalidInput, match=message) as failure:
        load_settings(home=tmp_path, user="ana", llm=table)
    assert KEY not in str(failure.value)
