"""Asks an OpenAI-compatible endpoint for JSON.

No error or log line quotes a request or a response: the one holds memories, and the other may
echo them or the key.
"""

import logging
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from keepwell import __version__
from keepwell.domain import Clock, KeepwellError
from keepwell.inference.llm_dialects import Dialect
from keepwell.inference.llm_options import LLMOptions

if TYPE_CHECKING:
    import httpx2

FIRST_REST_SECONDS = 30
LONGEST_REST_SECONDS = 3600
BAD_ANSWERS_BEFORE_REST = 3
LONGEST_RESPONSE = 1_000_000
TRIAL = 'Message: "Hello."'
"""Sent in place of the material, to tell a broken endpoint from a question that breaks it."""

_REMEDIES = {
    400: "check llm.response_format, llm.parameters and the model's context size",
    401: "check the key",
    403: "check the key",
    404: "check llm.model, and that llm.base_url ends as the API's does, often in /v1",
    429: "it is over its rate limit or quota",
}
_INVALID = (400, 422)
# These may be about one request, which must not block those behind it for ever.
_MAY_BE_THE_REQUEST = (*_INVALID, 413, 500)

log = logging.getLogger(__name__)


class LLMError(KeepwellError):
    """No usable answer."""


class Unavailable(LLMError):
    """No question would be answered now."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unanswered(LLMError):
    """This question got no usable answer. Another might."""


class TimedOut(Unanswered):
    """The answer took too long."""


class _Invalid(Unanswered):
    """The endpoint refused something in the request."""


class _CutShort(Unanswered):
    """The model ran out of tokens."""


class Answer(BaseModel):
    """The shape of an answer. Strict endpoints need every field required and no others allowed."""

    model_config = ConfigDict(frozen=True, json_schema_extra={"additionalProperties": False})


A = TypeVar("A", bound=Answer)


def at_most(count: int) -> Any:
    """For a list, which a small model would otherwise extend until it runs out of tokens.

    Only the endpoint is told, so a longer list from one that ignores this is still an answer.
    """
    return Field(json_schema_extra={"maxItems": count})


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Backoff:
    """Rests twice as long after each failure in a row."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._until: datetime | None = None
        self._rests = self._bad_answers = 0
        self._problem = ""

    def require_rested(self) -> None:
        if self._until and self._clock() < self._until:
            raise Unavailable(self._problem)

    def succeeded(self) -> None:
        self._until, self._rests, self._bad_answers = None, 0, 0

    def failed(self, error: LLMError) -> None:
        self._problem = str(error)
        if not isinstance(error, Unavailable | TimedOut):
            self._bad_answers += 1
            if self._bad_answers < BAD_ANSWERS_BEFORE_REST:
                return
        asked = error.retry_after if isinstance(error, Unavailable) else 0
        doubled = FIRST_REST_SECONDS << min(self._rests, 10)
        seconds = min(max(doubled, asked), LONGEST_REST_SECONDS)
        self._rests += 1
        self._until = self._clock() + timedelta(seconds=seconds)
        log.warning("The LLM is left alone for %d s: %s", seconds, error)


class LLM:
    """Safe to share between threads. Making one imports nothing and connects to nothing."""

    def __init__(self, options: LLMOptions, clock: Clock) -> None:
        self._options = options
        # A model too slow for a waiting caller may still be fine in the background.
        self._patient, self._hurried = _Backoff(clock), _Backoff(clock)
        self._dialect = Dialect()
        self._closed: Future[str] = Future()
        self._lock = threading.Lock()
        self._http: httpx2.Client | None = None

    @property
    def closed(self) -> bool:
        return self._closed.done()

    def load(self) -> None:
        """Imports the client now, if it is wanted. A fault shows again at the first question."""
        if self._options.enabled:
            with suppress(Unavailable):
                self._client()

    def require_available(self) -> None:
        """Raises `Unavailable` if a background question would not even be sent."""
        if not self._options.enabled or self.closed:
            raise Unavailable("the LLM is off")
        self._patient.require_rested()

    def ask(self, instructions: str, material: str, shape: type[A], *, hurried: bool = False) -> A:
        """Raises `LLMError`, at once when closed or resting.

        Unless it is `hurried`, `Unanswered` means that the endpoint does reply to other material.
        """
        self.require_available()
        backoff = self._hurried if hurried else self._patient
        backoff.require_rested()
        seconds = self._options.recall_timeout if hurried else self._options.timeout

        def reply_to(material: str) -> str:
            client = self._client()
            return self._within(
                seconds, lambda: self._negotiate(client, instructions, material, shape, seconds)
            )

        try:
            try:
                text = reply_to(material)
            except Unanswered as error:
                if not hurried:
                    _blame_the_endpoint(error, unless=lambda: reply_to(TRIAL))
                raise
            answer = _parsed(text, shape)
        except LLMError as error:
            if not self.closed:
                backoff.failed(error)
            raise
        backoff.succeeded()
        return answer

    def close(self) -> None:
        """Abandons requests in flight."""
        with self._lock:
            if not self.closed:
                self._closed.set_result("")
                if self._http:
                    self._http.close()

    def _client(self) -> "httpx2.Client":
        options = self._options
        key = options.key()
        if options.api_key_env and not key:
            # The name isn't shown, since people paste the key itself there.
            raise Unavailable("the variable that llm.api_key_env names is not set; set it")
        if not (key.isascii() and key.isprintable()):
            raise Unavailable("the LLM's key has characters that no key has; copy it again")
        with self._lock:
            self._http = self._http or self._connect(key)
            return self._http

    def _connect(self, key: str) -> "httpx2.Client":
        import httpx2

        headers = {"User-Agent": f"keepwell/{__version__}"}
        try:
            # Neither a redirect nor, for a local model, a proxy may take memories elsewhere.
            return httpx2.Client(
                base_url=self._options.base_url,
                headers=headers | ({"Authorization": f"Bearer {key}"} if key else {}),
                follow_redirects=False,
                trust_env=not self._options.on_this_machine,
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            raise Unavailable(
                "the LLM's client can't start; check llm.base_url and the proxy and SSL variables"
            ) from None

    def _within(self, seconds: float, request: Callable[[], str]) -> str:
        """A socket's timeout starts again with each byte, and nothing can interrupt its read."""
        outcome: Future[str] = Future()

        def run() -> None:
            try:
                outcome.set_result(request())
            except LLMError as error:
                outcome.set_exception(error)
            except Exception as error:  # noqa: BLE001
                outcome.set_exception(Unanswered(f"the LLM's client raised {type(error).__name__}"))

        threading.Thread(target=run, name="keepwell-llm", daemon=True).start()
        wait([outcome, self._closed], seconds, FIRST_COMPLETED)
        if self.closed:
            raise Unavailable("the LLM is off")
        if not outcome.done():
            raise self._timed_out(seconds)
        return outcome.result()

    def _negotiate(
        self,
        client: "httpx2.Client",
        instructions: str,
        material: str,
        shape: type[Answer],
        seconds: float,
    ) -> str:
        """The model's text. The dialect that got it is the first to be tried next time."""
        dialect: Dialect | None = self._dialect
        failure: Unanswered
        deadline = time.monotonic() + seconds
        while dialect:
            request = dialect.request(self._options, instructions, material, shape)
            try:
                text = _text_of(self._post(client, request, seconds))
            except _Invalid as error:
                failure, dialect = error, dialect.plainer(self._options, shape)
            except _CutShort as error:
                failure, dialect = error, dialect.roomier(self._options)
            else:
                self._dialect = dialect
                return text
            if self.closed or time.monotonic() > deadline:
                break
        raise failure

    def _post(self, client: "httpx2.Client", request: dict[str, Any], seconds: float) -> str:
        import httpx2

        options = self._options
        try:
            with client.stream(
                "POST",
                "chat/completions",
                json=request,
                timeout=httpx2.Timeout(seconds, connect=seconds / 2),
            ) as response:
                if not response.is_success:
                    retry_after = response.headers.get("retry-after", "")
                    raise _refusal(options.base_url, response.status_code, retry_after)
                body = ""
                for text in response.iter_text():
                    if len(body := body + text) > LONGEST_RESPONSE:
                        raise Unanswered("the LLM's answer is far too long; check llm.parameters")
                return body
        except httpx2.ReadTimeout:
            raise self._timed_out(seconds) from None
        except httpx2.TransportError:
            raise Unavailable(
                f"{options.base_url} can't be reached; start it, or correct llm.base_url"
            ) from None

    def _timed_out(self, seconds: float) -> TimedOut:
        return TimedOut(
            f"{self._options.base_url} gave no answer in {seconds:g} s; "
            "raise the timeout under [llm], or use a faster model"
        )


def _blame_the_endpoint(error: Unanswered, *, unless: Callable[[], object]) -> None:
    try:
        unless()
    except Unanswered:
        raise Unavailable(str(error)) from None


def _refusal(url: str, status: int, retry_after: str) -> LLMError:
    remedy = "check llm.base_url" if status < 400 else _REMEDIES.get(status, "see its own log")
    message = f"{url} answered with status {status}; {remedy}"
    if status in _MAY_BE_THE_REQUEST:
        return (_Invalid if status in _INVALID else Unanswered)(message)
    return Unavailable(message, int(retry_after) if re.fullmatch("[0-9]{1,9}", retry_after) else 0)


def _text_of(body: str) -> str:
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise Unanswered("the response holds no chat completion; check llm.base_url") from None
    # Some servers leave the model's thinking in its text.
    text = (choice.message.content or "").rpartition("</think>")[2].strip()
    # A small model may finish its JSON, and then spend the rest on spaces.
    if choice.finish_reason == "length" and not 0 < text.count("{") == text.count("}"):
        raise _CutShort(
            "the LLM ran out of tokens before it had answered; raise its limit in llm.parameters, "
            "or use a model that thinks less"
        )
    if not text:
        raise Unanswered("the LLM's answer is empty; see the endpoint's own log")
    return text


def _parsed(text: str, shape: type[A]) -> A:
    try:
        # Models that aren't held to a schema may fence their JSON.
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        raise Unanswered(
            "the LLM's answer is not the JSON asked for; use a stronger model"
        ) from None
