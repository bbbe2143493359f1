import json
import re
import signal

import httpx2
import pytest
from typer.testing import CliRunner

from keepwell.cli import ui
from keepwell.server.dashboard.forms import MAX_FORM
from keepwell.server.dashboard.routing import PAGES
from keepwell.service.admin.api_tokens import revoke_token
from tests.server.dashboard.people import Person, Visitor, links, words
from tests.server.http.servers import bearer, no_models

FORMS = [page.path for page in PAGES if page.method == "POST"]


def is_in(visitor):
    return visitor.get("/data").status_code == 200


def test_every_page_needs_a_session_and_a_bearer_token_is_none(site, ana):
    token = site.token(ana.user)
    forged = Visitor(site)
    forged.cookies[f"keepwell_session_{site.port}"] = token
    for page in PAGES:
        for visitor in (Visitor(site), forged):
            response = visitor.send(page.method, page.path, bearer(token))
            assert (response.status_code, "Sign in" in response.text) == (401, True), page.path


def test_a_token_signs_in_until_it_is_revoked(site):
    visitor, token = Visitor(site), site.token()
    assert visitor.sign_in("kw_" + "0" * 64).status_code == 401
    assert visitor.sign_in(token).status_code == 200
    revoke_token(site.service, token)
    assert not is_in(visitor)


def test_a_lasting_token_is_not_taken_from_an_address(site):
    visitor = Visitor(site)
    visitor.get("/sign-in", link=site.token())
    assert not is_in(visitor)


def test_a_link_signs_in_one_browser_which_may_follow_it_again(site, ana):
    first, second, link = Visitor(site), Visitor(site), ana.link()
    site.http.head(link)  # as a link preview does
    assert [first.get(link).url.path for _ in range(2)] == ["/", "/"]
    assert "already used" in second.get(link).text
    assert (is_in(first), is_in(second)) == (True, False)


def test_a_link_lasts_minutes_and_a_session_hours(shared_world, site, ana):
    visitor, link = ana.visitor(), ana.link()
    shared_world.clock.advance(minutes=6)
    assert Visitor(site).get(link).status_code == 401 and is_in(visitor)
    shared_world.clock.advance(hours=12)
    assert not is_in(visitor)


def test_another_site_cannot_sign_a_browser_in(site, ana):
    visitor, link = Visitor(site), ana.link()
    visitor.get(link, {"Sec-Fetch-Site": "cross-site"})
    assert visitor.post("/sign-in", token=site.token(), csrf="").status_code == 403
    assert not is_in(visitor)
    assert visitor.post("/sign-in", token=link.partition("=")[2]).status_code == 200


def test_signing_out_ends_the_session_and_not_just_its_cookie(site, ana):
    visitor, copy = ana.visitor(), Visitor(site)
    copy.cookies = dict(visitor.cookies)
    assert is_in(copy)
    visitor.post("/sign-out")
    assert not is_in(copy)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(site, ana, scheme):
    cookie = site.http.get(ana.link(), headers={"X-Forwarded-Proto": scheme}).headers["set-cookie"]
    site.http.cookies.clear()
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert cookie.startswith("__Host-") == ("Secure" in cookie) == (scheme == "https")


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Host": "rebound.example.net"}, 421), ({"Origin": "http://127.0.0.1:1"}, 403)],
)
def test_a_session_does_not_excuse_a_strange_host_or_origin(ana, headers, status):
    visitor = ana.visitor()
    form = {"content": "I like tea", "to": "user:"}
    assert visitor.get("/", headers).status_code == status
    assert visitor.post("/memories/new", headers, **form).status_code == status
    assert ana.memories() == []
    visitor.post("/memories/new", {"Origin": ana.site.url}, **form)
    assert ana.memories() == ["I like tea"]


def test_every_form_needs_its_own_sessions_csrf_token(site, ana):
    visitor = ana.visitor()
    for csrf in ("", "é", ana.visitor().csrf, Person(site).visitor().csrf):
        for path in FORMS:
            response = visitor.post(path, csrf=csrf)
            assert (response.status_code, "out of date" in response.text) == (403, True), path


def test_every_page_forbids_inline_code_framing_and_caching(site, ana):
    visitor = ana.visitor()
    responses = [visitor.get(page.path) for page in PAGES if page.method == "GET"]
    responses += [Visitor(site).get("/"), visitor.get("/nowhere", {"Accept": "text/html"})]
    for response in responses:
        policy = dict(
            rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; ")
        )
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert policy["script-src"] == policy["style-src"] == policy["form-action"] == "'self'"
        assert response.headers["cache-control"] == "no-store"
        assert not re.search(r"<script>|<style| style=| on\w+=|(src|href)=\"[^/#]", response.text)


def test_every_file_that_a_style_names_is_served_and_nothing_beside_them(site, ana):
    sheets = links(ana.visitor().get("/"), "/static/")
    folder = sheets[0].rpartition("/")[0]
    named = re.findall(r"url\(([^#].*?)\)", "".join(site.http.get(one).text for one in sheets))
    assert {site.http.get(f"{folder}/{name}").status_code for name in named} == {200}
    assert site.http.get(f"{folder}/%2e%2e/session.py").status_code == 404


@pytest.mark.parametrize("back", ["//example.net", "https://example.net", "/\\example.net"])
def test_a_form_never_leads_to_another_site(site, ana, back):
    visitor = ana.visitor()
    form = {"csrf": visitor.csrf, "action": "resume", "back": back}
    cookies = {"Cookie": "; ".join(map("=".join, visitor.cookies.items()))}
    assert site.http.post("/data/pause", data=form, headers=cookies).headers["location"] == "/"
    site.http.cookies.clear()


def test_an_oversized_form_is_refused_with_its_limit(ana):
    response = ana.visitor().post("/memories/new", content="a" * MAX_FORM)
    assert (response.status_code, f"{MAX_FORM:,} bytes" in words(response)) == (413, True)


def test_the_ui_command_opens_a_link_on_loopback_that_signs_its_user_in(shared_world, monkeypatch):
    pages = []

    def browse(link):
        try:
            with httpx2.Client(follow_redirects=True, trust_env=False, timeout=120) as web:
                pages.append((link, web.get(link).text))
        finally:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("webbrowser.open", browse)
    monkeypatch.setattr("keepwell.service.logs.start_logging", lambda home: None)  # it is global
    env = shared_world.env | {
        "KEEPWELL_MODELS": json.dumps(no_models(shared_world)),
        "KEEPWELL_HTTP__WORKER": "false",
    }
    done = CliRunner().invoke(ui.app, ["--home", str(shared_world.home)], env=env)
    assert done.exit_code == 0, done.output
    ((link, page),) = pages
    assert link.startswith("http://127.0.0.1:") and done.stdout == f"{link}\n"
    assert "<strong>ana</strong>" in page
