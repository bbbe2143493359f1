"""Reading the conversations that are on this machine already, as their hooks would have."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from keepwell.clients.client import Host
from keepwell.clients.exchanges import Exchanges
from keepwell.clients.follower import Follower
from keepwell.clients.hook_events import HOOKED, events_of, read_stretch
from keepwell.clients.steps import Past, transcripts_of
from keepwell.domain import Access, KeepwellError, StoreError
from keepwell.service.caller import Caller, access_for
from keepwell.service.hooks.capture import keep, stretches
from keepwell.service.projects.workspace import detect
from keepwell.service.results import Result
from keepwell.service.runtime import Service
from keepwell.service.write.pause import require_capture


class HistoryRead(Result):
    conversations: int
    """Those that had something new."""
    turns: int
    problems: list[str]

    def lines(self) -> list[str]:
        return [
            f"Read {self.turns:,} turns of {self.conversations:,} conversations.",
            *self.problems,
        ]


def past_conversations(host: Host, clients: Iterable[str]) -> list[Past]:
    """Quick, since no transcript is read."""
    return [one for name in clients if name in HOOKED for one in transcripts_of(name).history(host)]


def read_history(
    service: Service, conversations: Sequence[Past], progress: Callable[[int, int], None]
) -> HistoryRead:
    """Each goes to the project that it began in. Repeating it adds only what is new.

    `progress` hears of conversations done, and in all. Vectors are left to the background.
    """
    settings = service.settings
    with service.read(access_for(service, Caller(settings.user, "keepwell"))) as store:
        require_capture(store)
    counts, problems = [], list[str]()
    for done, past in enumerate(conversations):
        progress(done, len(conversations))
        try:
            counts.append(_read(service, past, problems))
        except StoreError:
            raise
        except (OSError, KeepwellError) as error:
            problems.append(f"{past.client} {past.session} can't be read: {error}")
    progress(len(conversations), len(conversations))
    return HistoryRead(conversations=sum(map(bool, counts)), turns=sum(counts), problems=problems)


def _read(service: Service, past: Past, problems: list[str]) -> int:
    exchanges: Exchanges[int] = Exchanges(past.client, past.session, past.folder)
    rows = past.rows if isinstance(past.rows, Path) else past.rows()
    access, recorded = None, 0
    for speeches in filter(None, stretches(Follower(partial(read_stretch, rows), 0, exchanges))):
        access = access or _access(service, past.client, exchanges.folder or past.folder)
        new, refusals = keep(service, access, speeches)
        recorded += new
        problems += [
            f"{past.client} {past.session}: a turn was left out: {why}" for why in refusals
        ]
    return recorded


def _access(service: Service, client: str, folder: str) -> Access:
    """With no folder it could be an isolated project's, so it isn't put where all projects see."""
    if "\0" in folder or not Path(folder).is_absolute():
        raise KeepwellError("it names no folder of this machine; use `keepwell import`")
    settings = service.settings
    agent = settings.agent or events_of(client).AGENT
    return access_for(service, Caller(settings.user, agent, detect(Path(folder))))
