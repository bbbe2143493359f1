import json
import re
import signal
import socket
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from keepwell.domain import InvalidInput
from keepwell.server.http import serve_http
from tests.harness import contents, eventually
from tests.server.http.servers import (
    METRICS_TOKEN,
    Site,
    bearer,
    call_body,
    message,
    no_models,
    running,
    serving,
)

SECRET = "zanzibar"


def samples(site, metric, **labels):
    return [
        sample.value
        for family in text_string_to_metric_families(site.metrics())
        for sample in family.samples
        if sample.name == metric and labels.items() <= sample.labels.items()
    ]


def test_metrics_open_only_to_their_own_token(site):
    for token in (None, site.token(), "x" * len(METRICS_TOKEN)):
        assert site.http.get("/metrics", headers=bearer(token)).status_code == 401
    assert site.post(METRICS_TOKEN).status_code == 401


def test_metrics_time_tools_and_stages_and_hold_nothing_that_a_client_chose(site):
    with site.connect(site.token(SECRET, projects=[SECRET]), name=SECRET) as client:
        client.call("remember", content=f"The {SECRET} trip is on")
        client.call("recall", query=SECRET)
        client.read(f"memory://entity/{SECRET}")
        client.request("call_tool", SECRET, {})
        client.request("call_tool", "list", {SECRET: 1})
    site.http.get(f"/{SECRET}")
    assert samples(site, "keepwell_call_seconds_count", name="recall", outcome="ok")
    assert samples(site, "keepwell_call_seconds_count", name="list", outcome="refused")
    assert len(samples(site, "keepwell_stage_seconds_count", name="recall")) > 2
    assert samples(site, "keepwell_request_seconds_count", route="/mcp", status="200")
    assert SECRET not in site.metrics()


def test_a_replica_without_a_store_is_alive_but_not_ready_and_tells_no_paths(world):
    world.home.mkdir()
    (world.home / "broken.db").write_bytes(b"not a database" * 100)
    service = world.service(
        database_url=f"sqlite:///{world.home}/broken.db",
        http={"metrics_token": METRICS_TOKEN},
        models=no_models(world),
    )
    with serving(service) as site:
        assert site.http.get("/healthz").status_code == 200
        ready, call = site.http.get("/readyz"), site.post("kw_" + "0" * 64)
        assert (ready.status_code, ready.json()["store"]) == (503, "unavailable")
        assert call.status_code == 503 and "broken.db" not in message(call)
        assert samples(site, "keepwell_store_up") == [0]


def test_a_draining_replica_serves_but_is_not_ready_until_a_second_signal_ends_it(world):
    with serving(world.service(http={"drain_seconds": 3600}, models=no_models(world))) as site:
        eventually(lambda: site.http.get("/readyz").json()["model"] == "failed")
        assert site.http.get("/readyz").status_code == 200
        site.server.handle_exit(signal.SIGTERM, None)
        statuses = site.http.get("/readyz").status_code, site.post(site.token()).status_code
        site.server.handle_exit(signal.SIGTERM, None)
    assert statuses == (503, 200)


def test_a_taken_port_is_an_error_with_its_remedy(site):
    with pytest.raises(InvalidInput, match=f"port {site.port} is in use; give another"):
        serve_http(site.service, host="127.0.0.1", port=site.port)


def test_tokens_are_created_listed_and_revoked_by_command(shared_world, site):
    flags = ("--agent", "reviewer", "--project", "shop", "--project", "blog", "--read-only")
    created = shared_world.run("token", "create", "cy", *flags, "--expires", "90d")
    assert re.fullmatch(r"kw_\w+\n", created.stdout), created.stderr
    token = created.stdout.strip()
    assert site.post(token).status_code == 200
    (listed,) = shared_world.json("token", "list", "cy")["tokens"]
    assert (listed["agent"], listed["projects"]) == ("reviewer", ["blog", "shop"])
    assert listed["read_only"] and listed["expires_at"] and token not in json.dumps(listed)
    assert shared_world.run("token", "revoke", listed["id"]).returncode == 0
    assert site.post(token).status_code == 401


@pytest.mark.parametrize("flags", [("--port", "9000"), ("--http", "--project", "shop")])
def test_a_flag_for_the_other_transport_is_a_one_line_error(world, flags):
    done = world.run("serve", *flags)
    assert done.returncode == 1 and done.stderr.count("\n") == 1


def test_stdio_starts_without_the_http_server():
    script = (
        "import sys, keepwell.cli.app, keepwell.server.stdio;"
        "assert not {'keepwell.server.http', 'prometheus_client'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to send")
def test_a_replica_and_a_worker_share_the_work_log_no_text_and_stop_gracefully(world):
    world.configure(
        f'[http]\nmetrics_token = "{METRICS_TOKEN}"\n[models]\nturn_encoder = ""\nreranker = ""'
    )
    with running(world, "serve", "--http", "--port", "0", "--no-worker") as server:
        host, port = server.wait_for("listening")["url"].rsplit(":", 1)
        assert host == "http://127.0.0.1"
        site = Site(world.service(), int(port))
        token = site.token("ana")
        eventually(lambda: site.http.get("/readyz").status_code == 200)

        turns = [{"role": "user", "content": f"I live in {SECRET.title()}."}]
        site.post(token, "record", thread=SECRET, turns=turns)
        site.post(token, "recall", query=SECRET, limit=SECRET)
        site.http.get(f"/{SECRET}", params={"token": token}, headers={"Origin": SECRET})
        accepted = {"Accept": "application/json, text/event-stream"} | bearer(token)
        for body in ({"method": SECRET}, {"id": 1, "method": "tools/call", "params": {SECRET: 1}}):
            site.http.post("/mcp", json={"jsonrpc": "2.0", **body}, headers=accepted)
        for queue in ("embed", "extract"):
            assert samples(site, "keepwell_queue_depth", queue=queue) == [1]

        with running(world, "worker") as worker:
            worker.wait_for("working")
            eventually(lambda: not any(samples(site, "keepwell_queue_depth")))
            site.post(token, "record", thread="later", turns=turns)
            eventually(lambda: not any(samples(site, "keepwell_queue_depth")))
            worker.popen.terminate()
            assert worker.popen.wait() == 0

        body = json.dumps(call_body("remember", content="The roof leaks")).encode()
        with socket.create_connection(("127.0.0.1", site.port)) as unfinished:
            unfinished.sendall(
                f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
                "Accept: application/json\r\nContent-Type: application/json\r\n"
                f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            )
            assert b" 100 " in unfinished.recv(1024)
            server.popen.send_signal(signal.SIGTERM)
            eventually(lambda: stopped_listening(site.port))
            unfinished.sendall(body)
            assert b'"stored"' in unfinished.makefile("rb").read()
        assert server.popen.wait() == 0
        site.http.close()

    assert "The roof leaks" in contents(world.connect(models=False).call("list"))
    requests = [entry for entry in server.events() if entry["event"] == "request"]
    assert ("recall", "refused") in [(one.get("tool"), one.get("outcome")) for one in requests]
    assert server.events()[-1]["event"] == worker.events()[-1]["event"] == "stopped"
    logs = "".join(log.read_text() for log in (server.log, worker.log, world.home / "keepwell.log"))
    assert SECRET not in logs.lower() and token not in logs


def stopped_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0
