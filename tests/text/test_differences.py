from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.text.differences import difference, merged

LINES = st.lists(st.sampled_from("abcdefgh"), max_size=6)
TEXTS = st.text("ab .\n", max_size=30)
QUICK = settings(derandomize=True, deadline=None, max_examples=150)


@QUICK
@given(LINES, LINES, LINES)
def test_a_merge_loses_no_line_that_either_side_added(base, mine, theirs):
    was, typed, now = map("\n".join, (base, mine, theirs))
    assert {*mine, *theirs} - {*base} <= set(merged(was, typed, now).splitlines())
    assert merged(was, typed, was) == merged(was, was, typed) == typed


def test_a_merge_keeps_a_correction_and_an_addition_beside_it():
    assert merged("one\ntow", "one\ntwo", "one\ntow\nthree") == "one\ntwo\nthree"


@QUICK
@given(TEXTS, TEXTS)
def test_the_stretches_of_short_texts_add_up_to_them(before, after):
    stretches = difference(before, after)
    assert "".join(one.before for one in stretches) == before
    assert "".join(one.after for one in stretches) == after


def test_a_change_deep_in_a_long_text_is_shown_with_a_little_around_it():
    filler = "All is well. " * 8_000
    lead, change, tail = difference(f"{filler}Call Ana. {filler}", f"{filler}Call Bo. {filler}")
    assert (change.before, change.after) == ("Ana", "Bo")
    assert lead.after.endswith("Call ") and len(lead.after + tail.after) < 200
