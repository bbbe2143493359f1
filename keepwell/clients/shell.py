"""What in a shell command line is worth keeping: not looking around, and no script or file text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

LONGEST = 300
"""A longer command carries data. It is left out, since cutting it could disguise a secret."""

# The shell's own words and the standard utilities, which say nothing about a project.
_ORDINARY = frozenset(
    """
    . : [ [[ ag awk basename bat case cat cd chmod clear cmp column command cp cut date df diff
    dirname do done du echo egrep elif else esac exit export false fd fi file find for grep head
    hexdump id if jobs jq kill less ln ls lsof man mkdir mv nl od open pgrep pkill popd printenv
    printf ps pushd pwd read readlink realpath rg rm rmdir sed seq set sleep sort source stat
    strings tail tee test then touch tr tree true type uname uniq unset until wait wc which while
    whoami xargs xxd yq { }
    """.split()  # noqa: SIM905
)
_WRAPPERS = ("env", "sudo", "time", "timeout")
_SETTING_UP = (["cd"], ["source"], ["."])
_GIT_ACTIONS = ("checkout", "switch", "merge", "rebase", "cherry-pick", "revert", "reset", "push")
_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|node|deno|bun|tsx|ruby|perl|php|(?:ba|z)?sh)")
_INLINE = frozenset(("-", "-c", "-lc", "-e", "-pe", "-pi", "-p", "-r", "--eval", "eval"))
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<redirect>(?:\d|&)?(?:>>?|<<?<?-?)(?:&[\d-])?)"""
    r"""|(?P<operator>&&|\|\||\|&|[;|&\n])"""
    r"""|(?P<word>(?:'[^']*+'?|"(?:\\.|[^"\\])*+"?|\\.|\$\([^()]*+\)|[^\s;|&<>'"\\()])++)""",
    re.DOTALL,
)
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*["'\\]?(\w++)["']?([^\n]*+).*?(?:\n[ \t]*\1$|\Z)""",
    re.DOTALL | re.MULTILINE,
)
_ASSIGNMENT = re.compile(r"\w+=")
_PLAIN = re.compile(r"[A-Za-z][\w:-]*")
_LITERAL_PATH = re.compile(r"(?!-)[^$`*?{~\n]+")


@dataclass(frozen=True, slots=True)
class Simple:
    """One program with its arguments."""

    words: Sequence[str]
    """As typed, with their quotes."""
    writes: Sequence[str]
    fed: bool
    """Whether its input is a pipe, or text in the command line."""
    then: str
    """The operator after it."""

    @property
    def call(self) -> list[str]:
        """Without quotes, or what only sets its environment or a time limit."""
        words = [word.strip("\"'") for word in self.words]
        while words and (_ASSIGNMENT.match(words[0]) or words[0] in _WRAPPERS):
            del words[: 2 if words[0] == "timeout" else 1]
        return words

    @property
    def git_action(self) -> str:
        words = self.call
        if words[:1] != ["git"]:
            return ""
        while words[1:2] in (["-C"], ["-c"]):
            del words[1:3]
        return next((word for word in words[1:] if not word.startswith("-")), "")

    @property
    def matters(self) -> bool:
        words = self.call
        if not words or self.fed or words[0] in _ORDINARY or {"--help", "--version"} & set(words):
            return False
        if any("\n" in word for word in words):
            return False
        if words[0] == "git":
            return self.git_action in _GIT_ACTIONS
        return not any(
            _INTERPRETER.fullmatch(word) and _INLINE.intersection(_options(words[at + 1 :]))
            for at, word in enumerate(words)
        )

    def changed(self) -> list[str]:
        """The files that it plainly writes, moves or removes."""
        words = self.call[1:] if self.git_action in ("mv", "rm") else self.call
        program, operands = "".join(words[:1]), [w for w in words[1:] if not w.startswith("-")]
        paths = list(self.writes) if program in ("cat", "echo", "printf") else []
        sweeps = not self.git_action and any(re.match("-[a-z]*[rR]", word) for word in words)
        if program in ("mv", "rm") and not sweeps:
            paths += operands
        elif program == "sed" and any(word.startswith("-i") for word in words):
            paths += operands[-1:]
        return [path for path in paths if _LITERAL_PATH.fullmatch(path)]


def _options(words: Sequence[str]) -> Iterator[str]:
    return takewhile(lambda word: word != "-m" and word.startswith(("-", "eval")), words)


def simple_commands(line: str) -> list[Simple]:
    line = _HERE_DOCUMENT.sub(r"<<\1\2", line).replace("\\\n", " ").strip().rstrip(";")
    found: list[Simple] = []
    words: list[str] = []
    writes: list[str] = []
    redirect, fed = "", False
    for token in _TOKEN.finditer(line + "\n"):
        if token["redirect"]:
            redirect = "" if "&" in token[0][1:] else token[0]
            fed |= token[0].startswith("<<")
        elif token["word"] and redirect:
            writes += [token[0].strip("\"'")] if redirect in (">", ">>") else []
            words += [redirect, token[0]] if redirect == "<" else []
            redirect = ""
        elif token["word"]:
            words.append(token[0])
        elif token["operator"] and words:
            found.append(Simple(words, writes, fed, token[0]))
            words, writes, fed = [], [], token[0] in ("|", "|&")
    return found


def essence(commands: Sequence[Simple]) -> tuple[str, bool]:
    """The parts that matter as one line, and whether the line's exit status is theirs."""
    kept = [at for at, one in enumerate(commands) if one.matters]
    if not kept:
        return "", False
    moves = [at for at in range(kept[-1]) if commands[at].call[:1] in _SETTING_UP]
    text = " && ".join(" ".join(commands[at].words) for at in sorted([*moves, *kept]))
    decisive = all(one.then == "&&" for one in commands[kept[0] : -1]) and commands[-1].then != "&"
    return (text if len(text) <= LONGEST else ""), decisive


def family(command: str) -> tuple[str, frozenset[str]]:
    """Such as "uv run pytest", with the names of the files or tests that it is narrowed to."""
    names, operands = [], set()
    for one in simple_commands(command.replace("[redacted: ", "[")):
        if (words := one.call) and words[:1] not in _SETTING_UP:
            name = [words[0], *takewhile(_PLAIN.fullmatch, words[1:])]
            if _INTERPRETER.fullmatch(name[-1]):  # the script or module is the program
                name = words[: len(name) + (2 if words[len(name) :][:1] == ["-m"] else 1)]
            names.append(" ".join(name))
            rest = words[len(name) :]
            operands |= {word.rpartition("/")[2] for word in rest if not word.startswith("-")}
    return " && ".join(names), frozenset(operands - {"", ".", "..."})
