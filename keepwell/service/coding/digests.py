"""Records and exchanges, in as few words as the next agent needs."""

from collections.abc import Iterable, Sequence

from keepwell.clients.shell import family
from keepwell.clients.work import Work, is_work
from keepwell.domain import Turn
from keepwell.service.coding.commands import is_one_off
from keepwell.service.coding.records import ConversationRecord, plain
from keepwell.text import framing
from keepwell.text.budget import shorten

SIZES = (8, 4, 2, 1)
"""For `digest`, largest first."""


def details(record: ConversationRecord) -> list[str]:
    branch = [f"branch {framing.quote(record.work.branch)}"] if record.work.branch else []
    return [record.client, *branch] if record.client.replace("-", "").isalnum() else branch


def digest(record: ConversationRecord, size: int = 4) -> str:
    """Each unit of `size` is up to about 100 tokens."""
    work, thread = record.work, record.thread
    asked = list(dict.fromkeys([*record.asked[:1], *record.asked[-max(size // 2, 1) :]]))
    # The last run of each command says how things stand.
    runs = list({family(run.command)[0]: run for run in work.runs.values()}.values())[::-1]
    runs.sort(key=lambda run: (run.outcome != "Failed", is_one_off(run.command)))
    told = bool(record.summary and record.reply and record.reply.position <= thread.summarised)
    return _labelled(
        ("Title", work.title),
        ("Summary", shorten(record.summary or "", 200 * size)),
        *(("Asked", excerpt(turn, 55 * size)) for turn in asked),
        ("Changed", some(list(work.files), 3 * size)),
        ("Ran", some([_outcome(run.command, run.outcome) for run in runs], size, "; ")),
        ("Committed", some([shorten(one, 90) for one in work.commits[::-1]], size, "; ")),
        ("Answer", excerpt(record.reply, (60 if told else 125) * size)),
        ("Left open", some([shorten(one, 160) for one in record.left_open], 2 * size, "; ")),
    )


def one_line(record: ConversationRecord, answer: int) -> str:
    """With so many characters of the answer, since "please fix these" says nothing."""
    files = some([path.rpartition("/")[2] for path in record.work.files], 2)
    remarks = [f"changed {files}" if files else "", "left work open" if record.left_open else ""]
    said = "; ".join(filter(None, remarks))
    ending = excerpt(record.reply, answer) if answer and not record.summary else ""
    return record.title + (f" ({said})" if said else "") + (f" Answer: {ending}" if ending else "")


def files_digest(record: ConversationRecord) -> str:
    return _labelled(("Changed", some(list(record.work.files), 40)), ("For", record.title))


def open_digest(record: ConversationRecord) -> str:
    return _labelled(("Left open", some(record.left_open, 20, "; ")), ("For", record.title))


def attempts_digest(exchange: Sequence[Turn]) -> str:
    work = Work()
    for note in filter(is_work, exchange):
        work.extend(Work.read(note.content))
    failed = {family(run.command)[0] for run in work.runs.values() if run.failures}
    runs = [run.line() for run in work.runs.values() if family(run.command)[0] in failed]
    prompt, answer = prompt_and_answer(exchange)
    return _labelled(
        ("Asked", excerpt(prompt, 200)),
        *(("Tried", shorten(plain(one), 200)) for one in work.tried[-3:]),
        ("Changed", some(list(work.files), 8)),
        ("Runs", "; ".join(runs[-4:])),
        ("Answer", excerpt(answer, 500)),
    )


def exchange_digest(exchange: Sequence[Turn], found: Turn, passage: str) -> str:
    """With the `passage` of the turn that was `found`, wherever in the turn that lies."""
    prompt, answer = prompt_and_answer(exchange)
    asked, answered = excerpt(prompt, 140), excerpt(answer, 500)
    passage = "" if is_work(found) else shorten(plain(passage), 400)
    remark = ""
    if found == prompt:
        asked = passage
    elif passage and found != answer:
        remark, answered = shorten(passage, 250), excerpt(answer, 400)
    elif passage[:80] not in answered:
        answered = f"{shorten(answered, 200)} … {passage}"
    files = [path for note in filter(is_work, exchange) for path in Work.read(note.content).files]
    return _labelled(
        ("Asked", asked), ("On the way", remark), ("Changed", some(files, 4)), ("Answer", answered)
    )


def prompt_and_answer(exchange: Sequence[Turn]) -> tuple[Turn | None, Turn | None]:
    by_role = {turn.role: turn for turn in exchange}
    return by_role.get("user"), by_role.get("assistant")


def excerpt(turn: Turn | None, characters: int) -> str:
    return shorten(plain(turn.content[: 10 * characters]), characters) if turn else ""


def some(texts: Sequence[str], most: int, gap: str = ", ") -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return gap.join(texts[:most]) + more


def _outcome(command: str, outcome: str) -> str:
    return f"`{shorten(command, 120)}`" + ("" if outcome == "Ran" else f" {outcome.lower()}")


def _labelled(*parts: Iterable[str]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in parts if text)
