"""Recognising the questions that are about the work itself, which no search by subject answers."""

import re
from dataclasses import dataclass
from typing import Literal

from keepwell.service.coding.examples import Examples
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import Question
from keepwell.text.terms import STOP_WORDS, index_terms

LIKELY, SURE = 0.4, 0.55
LONGEST = 200

About = Literal["progress", "files", "commands", "attempts", "to do", "this", "other"]
"""A prompt about "this" points at what is on the screen, and names nothing to look for."""
OF_THE_WORK = ("progress", "files", "commands", "attempts", "to do")
# Brackets mark a subject.
_EXAMPLES: dict[About, str] = {
    "progress": """
        Where did we leave off?|Where were we?|What were we working on?|What did we do last time?
        Pick up where we stopped|Continue from the previous session|Catch me up on this project
        Recap our last conversation|What was I doing here before?|What's the status of the work?
        How far did we get with [the importer]?|Where did we get to on [dark mode]?
        What did the other agent finish?|Remind me what happened most recently|Resume our work
        Summarise the latest progress|Let's carry on with yesterday's task
        What was the last thing done?|Where had I got to?|Fill me in on where things stand
        What was in progress when we quit?|Get me back on track with what I had started
        Where did the work end last night?|What were you busy with earlier?|last session summary
        Get me up to date|What's new in this codebase since I was last here?
    """,
    "files": """
        Which files did we change last time?|What files were modified in the previous session?
        What did you edit yesterday?|List the files that we touched|Which files changed recently?
        Which modules did we update for [the login fix]?|What source code was changed most recently?
        Show the files edited in our last conversation|Which files did [the refactoring] touch?
        What files have I been working in?|Which files got added or rewritten?
        Which files did we edit for [the signup form]?|What did we change in the last session?
    """,
    "commands": """
        How do I run the tests?|What's the test command?|How is this project built?|How to lint
        Which command runs the type checker?|How do I start the dev server?
        How do we format the code?|What commands do we use here?
        How can I run [the integration] test suite?|How do I compile it?
        How are unit tests executed in this repo?|What do I run to check my changes?|build command
        How do I test this?|How do I run the linter here?
    """,
    "attempts": """
        What did we try for that error?|What have we already tried?|How did we fix that failure?
        What was attempted for [the timeout] bug?|What went wrong last time?
        Which fixes didn't work?|How did we solve [the CORS] problem before?
        Why were [the upload] tests failing?|What approaches failed earlier?
        What was the cause of that crash, and the fix?|Have we seen this exception before?
        What did you do about [the linker] errors?|How did we handle or get past that issue?
        What have I done so far to debug it?
        Has this failure happened before?|What did we try when [the nightly job] broke?
    """,
    "to do": """
        open TODOs|What is left to do?|List the outstanding tasks|What's still unfinished?|todo list
        Any pending work items?|What should we work on next?|What remains open on this project?
        Show the remaining follow-ups|What's in the backlog?|Which to-dos are not done yet?
        What are the next steps?|Is anything left over?
    """,
    "this": """
        Please fix these|Fix it|Fix the failing tests|Run the linter|Run all tests again|Continue
        Try again with another approach|Leave it as it is|It doesn't work|Same error as before
        Commit and push|Review my changes|Check the diff|Explain this function
        What does this error mean?|Fix these errors|Update the tests|Revert the last edit
        Refactor this and tidy up|Add a test for that|Open a pull request|The build is broken
        Resolve the lint and type errors|Why is it failing?|Do the same for the rest
        Can you have a look at this?
    """,
    "other": """
        Which database do we use?|Where is the config file?|Where do I live?|Who owns the API?
        What are the coding conventions?|Why did we choose this library?|How does the cache work?
        Add tests for the parser|Change the uploader to use async
        Write a function that sorts the list|Which port does staging use?
        What is the naming rule for files?|Where did I park the car?
        What did we decide about pricing?|What do you know about me?|How do I cook rice?
        What is our policy on error handling?|Where are the tests kept?
        Which file defines the routes?|How do I get to the station?
        What did Sam say last time we met?|Remove the TODO comment in the router
        When is the next release?|Which test framework do we prefer?|What did I eat yesterday?
        How do I add a new endpoint?|Open the settings page|How are errors logged?
        The payment tests are failing again|The login test is flaky|The Docker build fails on ARM
        The compiler complains about the queue module|Fix the crash in the image resizer
        Type errors are back in the scheduler
    """,
}
_SUBJECT = re.compile(r"\[.*?\]")
_ABOUT = Examples({k: re.sub(r"[][]", "", text) for k, text in _EXAMPLES.items()}, queries=True)
_ASKING = STOP_WORDS.union(
    *(
        index_terms(_SUBJECT.sub("", text))
        for about, text in _EXAMPLES.items()
        if about in OF_THE_WORK
    )
)


@dataclass(frozen=True, slots=True)
class Asked:
    about: About
    subject: frozenset[str] = frozenset()
    """The terms that are not just a way of asking."""
    sure: bool = False


def asked_in(service: Service, question: Question) -> Asked:
    text = question.reading.text
    if len(text) > LONGEST:
        return Asked("other")
    probes = next(filter(None, question.probes.values()), None)
    encoder, vector = (service.encoder.get(), probes[0].vectors[0]) if probes else (None, None)
    shares = _ABOUT.shares(text, encoder, vector)
    about = max(shares, key=shares.__getitem__)
    if shares[about] < LIKELY:
        return Asked("other")
    return Asked(about, frozenset(index_terms(text)) - _ASKING, shares[about] >= SURE)
