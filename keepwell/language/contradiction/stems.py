"""One key for all the forms of a word, and helpers for writing tables of words."""

from functools import lru_cache

from keepwell.text import terms

_PAST = """
    became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build rebuilt:rebuild came:come chose:choose chosen:choose did:do done:do drank:drink
    driven:drive
    drove:drive ate:eat eaten:eat fell:fall felt:feel flew:fly found:find gave:give given:give
    gone:go got:get gotten:get grew:grow grown:grow had:have held:hold kept:keep knew:know led:lead
    left:leave lost:lose made:make met:meet outgrew:outgrow outgrown:outgrow paid:pay ran:run
    rewritten:rewrite rewrote:rewrite rode:ride rose:rise said:say sat:sit saw:see seen:see
    sent:send slept:sleep sold:sell spent:spend spoke:speak swam:swim taken:take taught:teach
    thought:think told:tell took:take was:be went:go were:be been:be woke:wake won:win wore:wear
    written:write wrote:write
"""
_OTHER = """
    am:be is:be are:be has:have does:do goes:go children:child kid:child kids:child people:person
    favourite:favorite colour:color licence:license mum:mother mom:mother dad:father flat:apartment
    db:database repo:repository prod:prod-env production:prod-env dev:dev-env development:dev-env
    config:configuration doc:document docs:document documentation:document app:application
    apps:application auth:authentication env:environment max:maximum req:request reqs:request
    postgres:postgresql k8s:kubernetes mongo:mongodb js:javascript ts:typescript nodejs:node
    node.js:node golang:go vscode:vs-code nyc:new-york sf:san-francisco usa:united-states
    uk:united-kingdom smoker:smoke runner:run allergy:allergic allergies:allergic stand-up:standup
    e-mail:email wi-fi:wifi appt:appointment dosage:dose owner:own maintainer:maintain leader:lead
    remotely:remote indentation:indent daily:day weekly:week monthly:month yearly:year annual:year
    annually:year hourly:hour nightly:night quarterly:quarter min:minute mins:minute sec:second
    secs:second hr:hour hrs:hour
"""

PAST_FORMS = dict(pair.split(":") for pair in _PAST.split())
_BASES = PAST_FORMS | dict(pair.split(":") for pair in _OTHER.split())


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    """The key of a lower-case word."""
    word = _BASES.get(word, word)
    if not word.isalpha():
        return word
    return terms.stem(word)


def words(table: str) -> frozenset[str]:
    """The words of a table, as written."""
    return frozenset(table.split())


def stems(table: str) -> frozenset[str]:
    """The keys of a table's words."""
    return frozenset(map(stem, table.split()))
