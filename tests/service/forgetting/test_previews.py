"""A preview is the whole plan, and its token does that and no more."""

import itertools
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keepwell.policies.erasure.plan import Selection
from keepwell.service.background.maintain import maintain
from keepwell.service.caller import Caller, access_for
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.holdings import EVERYTHING, container_texts, item_texts
from tests.harness import refusal
from tests.service.assisted.user import User
from tests.service.transfer.people import Person


def offered(preview):
    return sorted(one["content"] for one in preview["candidates"])


def test_a_query_offers_all_that_is_about_it_and_nothing_else(person):
    ana = person(models=True)
    therapy = ["My therapist is Dr. Lindqvist", "Dr. Lindqvist suggested a journal"]
    health = ["I take 50 mg of sertraline each morning", "I was on citalopram tablets last year"]
    others = ["I work at Arup", "I live in Leeds", "My name is Ana", "Shopping list: eggs, milk"]
    ids = [ana.remember(text) for text in (*health, *therapy, *others)]
    ana.remember("The health check is at /healthz")
    ana.call("update", id=ids[1], action="retire")
    assert offered(ana.call("forget", query="my therapist")) == sorted(therapy)
    found = offered(ana.call("forget", query="Everything about my health"))
    assert {*health, therapy[0]} <= {*found} <= {*health, *therapy}
    assert ana.call("forget", query="my passport")["confirm"] is None


def test_a_query_takes_only_its_sentences_out_of_a_longer_text(ana):
    (turn,) = ana.say("Fix the build. My locker is 12B. Then ship it.")
    block = ana.note("Buy milk.\nThe locker is on floor two.")
    ana.call("forget", confirm=ana.call("forget", query="my locker")["confirm"])
    assert ana.text_of(turn) == "Fix the build. [forgotten] Then ship it."
    assert ana.text_of(block) == "Buy milk.\n[forgotten]"


def test_a_part_of_a_preview_can_be_confirmed(ana):
    tea, coffee = ana.remember("The cafe sells tea"), ana.remember("The cafe roasts coffee")
    (turn,) = ana.say("Sure. The cafe roasts coffee.")
    result = ana.forget(tea, confirm=ana.call("forget", query="cafe")["confirm"])
    assert result["forgotten"] == [tea] and "scrubbed" not in result
    assert (ana.text_of(coffee), ana.text_of(turn)[6:]) == (
        "The cafe roasts coffee",
        "The cafe roasts coffee.",
    )


def test_a_preview_shows_what_is_derived_and_each_edit_in_both_forms(ana):
    fact = ana.remember("I play the oboe")
    insight = ana.remember("Music matters a lot", kind="insight", evidence=[fact])
    ana.say("Hello. I play the oboe.", summary="They talked of an instrument.")
    ana.note("I play the oboe. Buy milk.")
    preview = ana.call("forget", query="oboe")
    assert [one["id"] for one in preview["candidates"]] == [fact, insight]
    assert sorted((edit["place"], edit["after"]) for edit in preview["edits"]) == [
        ("notes block", "[forgotten] Buy milk."),
        ("summary", ""),
        ("user turn", "Hello. [forgotten]"),
    ]
    text = ana.client.text("forget", query="oboe")
    assert all(json.dumps(edit["before"]) in text for edit in preview["edits"])


def test_what_came_or_changed_after_a_preview_is_offered_afresh(ana):
    fact, edited = ana.remember("I play the oboe"), ana.remember("The oboe needs a reed")
    token = ana.call("forget", query="oboe")["confirm"]
    ana.call("update", id=edited, content="The clarinet needs a reed")
    (turn,) = ana.say("Yes. I play the oboe.")
    result = ana.call("forget", confirm=token)
    assert result["forgotten"] == [fact] and sorted(result["mentions"]) == [edited, turn]
    assert ana.text_of(turn) == "Yes. I play the oboe."


def test_repeating_a_forget_that_was_cut_short_clears_the_files(world, ana, monkeypatch):
    first = ana.remember("My gecko is Quillon")
    ana.remember("My newt is Vexmoor")
    world.close()
    service = world.service(models={"encoder": "./none", "turn_encoder": "", "reranker": ""})
    user = User(service)

    def killed(**arguments):
        with monkeypatch.context() as patch:
            patch.setattr(Eraser, "finished", lambda self, result, **_: result)
            user.call("forget", **arguments)
        assert service.database.erasure_pending()

    killed(ids=[first])
    again = world.run("forget", first)
    assert "Erasure: done" in again.stdout and "Nothing was erased" not in again.stdout
    assert world.files_holding("quillon") == []
    token = user.call("forget", query="newt")["confirm"]
    killed(confirm=token)
    assert "used" in refusal(
        world.connect(models=False, agent=user.caller.agent), "forget", confirm=token
    )
    assert world.files_holding("vexmoor") == []


FACTS = st.sampled_from(["I keep a {}ling", "The {}ware runs on port 80", "My {}ist is Dr. Bo"])
AROUND = st.sampled_from(
    ["{}.", "{}, and lunch is at one.", "Good  morning!\r\n\t{} 😀", "Buy milk. {}. Ça va?", "No."]
)
PLACES = st.sampled_from(["turn", "summary", "block", "old block", "old wording", "memory"])
_runs = itertools.count()


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(FACTS, st.lists(st.tuples(PLACES, AROUND, st.booleans()), min_size=1, max_size=6))
def test_a_preview_is_what_happens_and_all_else_stays_byte_for_byte(world, fact, texts):
    run = "".join(chr(97 + int(digit)) for digit in str(next(_runs)))
    code, other = f"zorb{run}q", f"plix{run}q"
    models = {"encoder": "./none", "turn_encoder": "", "reranker": ""}
    user = User(world.service(models=models, extraction={"enabled": False}))
    user.caller = Caller(f"user-{run}", "helper")
    access = access_for(user.service, user.caller)
    for n, (place, around, same) in enumerate(texts):
        text = around.format(fact.format(code if same else other))
        if place == "turn":
            user.call("record", thread=f"t{n}", turns=[{"role": "user", "content": text}])
        elif place == "summary":
            user.call("record", thread=f"t{n}", summary=text)
        elif "block" in place:
            for one in [text, "Later."][: 1 + place.startswith("old")]:
                user.call("core", label=f"b{n}", action="set", text=one)
        else:
            id = user.call("remember", content=f"Note {n} is filed. {text}")["id"]
            if place == "old wording":
                user.call("update", id=id, content=f"Note {n} was rewritten")
    target = user.call("remember", content=fact.format(code))["id"]

    def everything():
        with user.service.read(access) as store:
            items = store.items.get(store.items.ids(EVERYTHING)).values()
            found = [*item_texts(items, store.erasure.earlier_wordings()), *container_texts(store)]
        return {(text.holder.id, text.version): text.content for text in found}

    before = everything()
    preview = Eraser(user.service, access).preview(Selection([target]))
    assert everything() == before
    done = user.call("forget", confirm=preview.confirm)
    assert (done["forgotten"], done.get("scrubbed", [])) == ([target], preview.scrubbed)
    shown = {(edit.id, edit.before): edit.after for edit in preview.edits}
    expected = {
        place: shown.get((place[0], text), text)
        for place, text in before.items()
        if place[0] != target
    }
    assert everything() == expected
    assert all(
        after.replace("[forgotten]", fact.format(code), 1) == was
        or after.replace("[forgotten]", fact.format(code) + ".", 1) == was
        for (_, was), after in shown.items()
    )
    assert world.files_holding(code) == []
    world.close()


def test_what_is_extracted_after_a_preview_goes_with_its_turn(world):
    ana = Person(world.service())
    ana.call("record", thread="t", turns=[{"role": "user", "content": "I really like rooibos."}])
    token = ana.call("forget", thread="t").confirm
    assert maintain(ana.service, print).extracted == 1
    ana.call("forget", confirm=token)
    assert world.files_holding("rooibos") == []
