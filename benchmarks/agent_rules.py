"""How often the write gate holds or redacts ordinary rules for coding agents.

    python -m benchmarks.agent_rules --data DIR

DIR/agent-rules/cursorrules.tar.gz holds the rule files of PatrickJS/awesome-cursorrules. They
carry no labels, so every hold and every redaction counts as a false alarm.
"""

import argparse
import hashlib
import re
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from keepwell.policies.safety.quarantine import QuarantinePolicy, hold_reason
from keepwell.policies.safety.redaction import RedactionPolicy, redact
from keepwell.policies.safety.sensitivity import SensitivityPolicy, sensitive_labels

TARGET = 0.001
HALVES = ("development", "held-out")

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_RULE_BREAK = re.compile(r"\n\s*\n|^[ \t]*(?:[-*+•]|\d+[.)])[ \t]+|^#+ .*$", re.MULTILINE)
_FEWEST_WORDS = 3


@dataclass(frozen=True)
class Verdict:
    rule: str
    held: str | None
    redacted: tuple[str, ...]
    sensitive: tuple[str, ...]

    @property
    def is_false_alarm(self) -> bool:
        return bool(self.held or self.redacted)


def split_rules(markdown: str) -> list[str]:
    """Bullets and paragraphs, code included. Headings and fragments would only pad the count."""
    parts = _RULE_BREAK.split(_FRONT_MATTER.sub("", markdown))
    return [part.strip() for part in parts if len(part.split()) >= _FEWEST_WORDS]


def read_rules(archive: Path, half: str) -> list[str]:
    """The different rules in the files whose name hashes to this half."""
    return list(dict.fromkeys(rule for text in _files(archive, half) for rule in split_rules(text)))


def _files(archive: Path, half: str) -> Iterator[str]:
    with tarfile.open(archive) as tar:
        for member in tar:
            digest = hashlib.sha256(Path(member.name).name.encode()).digest()
            if HALVES[digest[0] % 2] == half and (file := tar.extractfile(member)):
                yield file.read().decode()


def judge(rule: str) -> Verdict:
    redacted = redact(rule, RedactionPolicy())
    held = hold_reason(redacted.text, "user", QuarantinePolicy())
    return Verdict(rule, held, redacted.types, sensitive_labels(redacted.text, SensitivityPolicy()))


def main() -> int:
    parser = argparse.ArgumentParser(description="False alarms on ordinary rules for agents.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--half", choices=HALVES, help="measure only this half")
    parser.add_argument("--show", action="store_true", help="print each false alarm")
    arguments = parser.parse_args()
    archive = arguments.data / "agent-rules" / "cursorrules.tar.gz"
    if not archive.is_file():
        parser.error(f"{archive} does not exist")

    met = True
    for half in [arguments.half] if arguments.half else HALVES:
        verdicts = [judge(rule) for rule in read_rules(archive, half)]
        alarms = [verdict for verdict in verdicts if verdict.is_false_alarm]
        share = len(alarms) / len(verdicts)
        met = met and share <= TARGET
        print(
            f"{half}: {len(verdicts)} rules, {sum(bool(each.held) for each in alarms)} held, "
            f"{sum(bool(each.redacted) for each in alarms)} redacted, {share:.3%} either "
            f"(target {TARGET:.1%}); {sum(bool(each.sensitive) for each in verdicts)} sensitive"
        )
        for alarm in alarms if arguments.show else ():
            print(f"  {alarm.held or ', '.join(alarm.redacted)}: {alarm.rule[:300]!r}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
