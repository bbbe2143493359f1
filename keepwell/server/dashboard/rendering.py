"""Templates, and the headers that go with every page."""

from functools import cache
from pathlib import Path

import jinja2
from starlette.responses import HTMLResponse, Response

from keepwell.clients.work import is_work
from keepwell.domain import InvalidInput, KeepwellError, NotFound, Refused
from keepwell.server.dashboard import assets, glossary, wording
from keepwell.server.dashboard.forms import TooLarge
from keepwell.text.differences import difference

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under no-referrer a browser sends its own forms with `Origin: null`, which is refused.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
STATUSES = ((TooLarge, 413), (NotFound, 404), (Refused, 403), (InvalidInput, 400))


def protected(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


def html(template: str, status: int, /, **values: object) -> Response:
    return HTMLResponse(_environment().get_template(template).render(values), status)


def problem_page(message: str, status: int) -> Response:
    """Needs neither the store nor a session."""
    return html("fault.html", status, problem=wording.sentence(message))


def status_of(error: KeepwellError) -> int:
    return next((status for kind, status in STATUSES if isinstance(error, kind)), 503)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(asset=assets.url, difference=difference, glossary=glossary)
    environment.tests["work"] = is_work
    environment.filters.update(wording.FILTERS)
    return environment
