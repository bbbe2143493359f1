"""Which of Memora's sessions leave a memory, through the real server and with no LLM."""

from benchmarks import common
from benchmarks.common import header, mean, row
from benchmarks.memora_data import load_memora


def main() -> None:
    arguments = common.parser(__doc__).parse_args()
    sessions = [one for one in load_memora(arguments.data) if one.wanted or one.chatter]
    names = [session.thread.name for session in sessions]
    with common.workplace(arguments.work) as folder:
        home = folder / "memora"
        if not common.is_filled(home):
            with common.filling(home, names) as server:
                for session in sessions:
                    common.record(server, session.thread, session.thread.name)
        with common.serving(home, names) as server:
            left = {
                name: any(
                    server.call("list", project=name, status=status)["total"]
                    for status in ("active", "scheduled", "expired")
                )
                for name in names
            }
    header(
        ["Personas", "preference and goal sessions", "leave a memory", "chatter", "leave a memory"]
    )
    for name, tuning in (("tuned on", True), ("held out", False)):
        wanted = [left[s.thread.name] for s in sessions if s.tuning == tuning and s.wanted]
        chatter = [left[s.thread.name] for s in sessions if s.tuning == tuning and s.chatter]
        row([name, len(wanted), mean(wanted), len(chatter), mean(chatter)])


if __name__ == "__main__":
    main()
