"""A store keeps only hashes of these strings, so a change would let forgotten text back in."""

import pytest

from keepwell.service.forgetting.marks import body_mark, fact_marks

# As computed by 0.1.0.
RELEASED = {
    "I live in Amman": "memory live in amman",
    "The user's psychiatrist is Dr. Okafor.": "memory psychiatrist dr okafor",
    "Don't run ERR_CONN_4711 in src/app.py, or getUserName()": (
        "memory dont run err_conn_4711 err conn 4711 in src/app.py src app py "
        "or getusernam get name"
    ),
    "Søren moved to Łódź; his café is naïve": "memory søren move to łodz his cafe naiv",
    "我的猫叫团子": "memory 我 的 猫 叫 团 子 我的 的猫 猫叫 叫团 团子",
    "Моя кошка — Мурка": "memory моя кошка мурка",
    "The freezer is set to -18 °C 🧊": "memory freezer set to 18 c 🧊",
    "C++ and C# are ﬁne, v2.1 isn't": "memory c++ c and c# c are fine v2.1 v2 1 isnt",
    "أنا أعيش في عَمّان": "memory انا اعيش في عمان",
    "แมวของฉัน": "memory แ ม ว ข อ ง ฉ ั น แม มว วข ขอ อง งฉ ฉั ัน",
}


@pytest.mark.parametrize(("text", "mark"), RELEASED.items())
def test_a_fact_has_the_mark_that_the_first_release_gave_it(text, mark):
    assert mark in fact_marks(text)


def test_marks_that_keep_signs_stay_as_they_are():
    text = "The user's freezer, in Łódź, isn't set to -18 °C"
    assert fact_marks(text)[0] == "fact freezer in łodz isnt set to 18 c -18"
    assert body_mark(text) == "body my freezer in łódź isnt set to -18 c"
