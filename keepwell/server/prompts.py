"""Prompts that a person can pick in their client."""

from dataclasses import dataclass

from mcp import types


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    text: str
    resource: str | None = None
    """The name of a resource whose text comes first."""
    arguments: tuple[str, ...] = ()

    def declaration(self) -> types.Prompt:
        arguments = [types.PromptArgument(name=name, required=False) for name in self.arguments]
        return types.Prompt(name=self.name, description=self.description, arguments=arguments)

    def result(self, preamble: str | None) -> types.GetPromptResult:
        text = f"{preamble}\n\n{self.text}" if preamble else self.text
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(description=self.description, messages=[message])


_PROMPTS = (
    Prompt(
        "brief",
        "Start with what is known about you and this project.",
        "That is what Keepwell remembers about me. Bear it in mind without reciting it, respect "
        "the hard constraints, and tell me if something in it looks out of date.",
        resource="context",
        arguments=("query", "thread", "project"),
    ),
    Prompt(
        "wrap-up",
        "Save what lasts from this conversation.",
        "Before we finish, save what will matter later, with Keepwell:\n"
        "- `remember` each lasting fact, preference, decision (with its reason) and correction, "
        "and anything that we tried and how it ended: one self-contained statement a call. Skip "
        "small talk, guesses, secrets and what is already stored.\n"
        "- If work is unfinished, put where it stands and the next step in the active_context "
        "block with `core`.\n"
        "- If you recorded this thread, give `record` a summary of it.\n"
        "Then tell me in a few lines what you saved.",
    ),
    Prompt(
        "onboard",
        "Answer a few questions, so that your assistants know you.",
        "That is my profile so far. Get to know me: ask about what is missing, one short question "
        "at a time, six at most. Useful things are what to call me, where I live, my work and "
        "current projects, allergies or other hard constraints, and how I like to be answered. I "
        'may skip any. `remember` each answer with scope "user" and source "user".',
        resource="profile",
        arguments=("project",),
    ),
    Prompt(
        "tidy",
        "Work through conflicts, stale memories and duplicates.",
        "Tidy my memory. Call Keepwell's `review`, and settle what it returns with `update`:\n"
        "- A conflict: if one memory is outdated, update the true one with the other's id in "
        "`replaces`. If both hold, use `compatible_with`.\n"
        "- Duplicates: keep the better wording and put the other in `replaces`, or use "
        "`compatible_with` if they differ.\n"
        '- A stale memory: action "confirm" if it still holds, "retire" if not.\n'
        "- A cluster: if it shows a pattern that no one memory states, `remember` that with kind "
        '"insight" and the ids as `evidence`.\n'
        "Ask me whenever you can't tell; retiring a true memory is worse than keeping a stale one. "
        "Erase nothing. Repeat until you can settle no more, then tell me what changed.",
    ),
)
PROMPTS = {prompt.name: prompt for prompt in _PROMPTS}
