"""Prompts that a person can pick in their client."""

from dataclasses import dataclass

from mcp import types


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    text: str

    def declaration(self) -> types.Prompt:
        return types.Prompt(name=self.name, description=self.description)

    def result(self) -> types.GetPromptResult:
        message = types.PromptMessage(role="user", content=types.TextContent(text=self.text))
        return types.GetPromptResult(description=self.description, messages=[message])


_PROMPTS = (
    Prompt(
        "tidy",
        "Work through conflicts, stale memories and duplicates.",
        "Tidy my memory. Call Keepwell's `review`, and settle what it returns with `update`:\n"
        "- A conflict: if one memory is outdated, update the true one with the other's id in "
        "`replaces`. If both hold, use `compatible_with`.\n"
        "- Duplicates: keep the better wording and put the other in `replaces`, or use "
        "`compatible_with` if they differ.\n"
        '- A stale memory: action "confirm" if it still holds, "retire" if not.\n'
        "Ask me whenever you can't tell; retiring a true memory is worse than keeping a stale one. "
        "Erase nothing. Repeat until you can settle no more, then tell me what changed.",
    ),
)
PROMPTS = {prompt.name: prompt for prompt in _PROMPTS}
