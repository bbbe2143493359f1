from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.domain import MAX_DATES, spelt_out
from keepwell.language.dates import find_dates, resolve_dates, stated_end, stated_start

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 12, 23, 10, 30, tzinfo=ZONE)  # a Wednesday
LATER = NOW + timedelta(days=400)


def midnight(day):
    return day and datetime.combine(date.fromisoformat(day), datetime.min.time(), ZONE)


def spelt(text, now):
    return spelt_out(text, resolve_dates(text, now))


def days(text, now=NOW):
    """The first and last day of the one date in the text."""
    (mention,) = find_dates(text, now)
    first, last = mention.period.start.date(), mention.period.end.date() - timedelta(days=1)
    return str(first) if first == last else f"{first} {last}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yesterday", "2026-12-22"),
        ("last night", "2026-12-22"),
        ("the day after tomorrow", "2026-12-25"),
        ("last Tuesday", "2026-12-22"),
        ("last Wednesday", "2026-12-16"),
        ("next Monday", "2026-12-28"),
        ("Thursday next week", "2026-12-31"),
        ("what did we decide on Friday?", "2026-12-18"),
        ("Dentist on Friday", "2026-12-25"),
        ("two weeks ago", "2026-12-06 2026-12-12"),
        ("a few days ago", "2026-12-18 2026-12-21"),
        ("3 years ago", "2023-01-01 2023-12-31"),
        ("last weekend", "2026-12-19 2026-12-20"),
        ("last week", "2026-12-14 2026-12-20"),
        ("next month", "2027-01-01 2027-01-31"),
        ("in 3 days", "2026-12-26"),
        ("last summer", "2026-06-01 2026-08-31"),
        ("in May 2023", "2023-05-01 2023-05-31"),
        ("where did I go in March?", "2026-03-01 2026-03-31"),
        ("where will I be in march", "2027-03-01 2027-03-31"),
        ("in May last year", "2025-05-01 2025-05-31"),
        ("on 7 May, 2023", "2023-05-07"),
        ("Sunday, May 7, 2023", "2023-05-07"),
        ("we met on May 7th", "2026-05-07"),
        ("it was on 29 February", "2024-02-29"),
        ("2023-05-07", "2023-05-07"),
        ("at 2023-05-07T10:00:00Z", "2023-05-07"),
        ("25/03/2024", "2024-03-25"),
        ("in 2022", "2022-01-01 2022-12-31"),
        ("Q3 2025", "2025-07-01 2025-09-30"),
        ("the first week of June 2023", "2023-06-01 2023-06-07"),
        ("the last Friday of June 2023", "2023-06-30"),
        ("the second half of 2024", "2024-07-01 2024-12-31"),
        ("it was early August", "2026-08-01 2026-08-10"),
        ("mid-August 2023", "2023-08-11 2023-08-20"),
        ("late August 2023", "2023-08-21 2023-08-31"),
        ("between March and May 2023", "2023-03-01 2023-05-31"),
        ("between 3 and 9 May 2023", "2023-05-03 2023-05-09"),
        ("between August 11 and August 15 2023", "2023-08-11 2023-08-15"),
        ("from 2019 to 2021", "2019-01-01 2021-12-31"),
        ("the week before 9 June 2023", "2023-06-02 2023-06-08"),
        ("the Sunday before 9 June 2023", "2023-06-04"),
        ("the past 3 months", "2026-09-23 2026-12-23"),
    ],
)
def test_a_date_phrase_names_its_period(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "may I ask",
        "we march on",
        "this may break",
        "logging in may fail",
        "all 3 may fail",
        "port 2024",
        "v2023.1",
        "in 2048 bytes",
        "Sun bought MySQL",
        "a note from April",
        "every Tuesday",
        "on Tuesdays",
        "the next day",
        "the last Friday of the month",
        "my last year at school",
        "we built it in 3 days",
        "written in Spring",
        "run `date -d yesterday`",
        "```\nsince 2023-05-07\n```",
        "logs/2023-05-07.txt",
        "01/02/2024",
        "2024-02-31",
    ],
)
def test_a_look_alike_is_not_a_date(text):
    assert find_dates(text, NOW) == []


def test_mentions_give_their_place_and_whether_they_depend_on_today():
    text = "Signed on 7 May 2023, renewed yesterday."
    found = [(text[m.start : m.end], m.form) for m in find_dates(text, NOW)]
    assert found == [("7 May 2023", "absolute"), ("yesterday", "deictic")]


def test_the_day_the_clocks_change_lasts_23_hours():
    (mention,) = find_dates("yesterday", datetime(2026, 3, 30, 0, 30, tzinfo=ZONE))
    start, end = mention.period.start.astimezone(UTC), mention.period.end.astimezone(UTC)
    assert end - start == timedelta(hours=23)


def test_summer_follows_the_hemisphere():
    sydney = NOW.astimezone(ZoneInfo("Australia/Sydney"))
    assert days("last summer", sydney) == "2025-12-01 2026-02-28"


@pytest.mark.parametrize(
    "pinned",
    [
        "Dentist tomorrow[ (2026-12-24)]",
        "Dentist on Friday[ (2026-12-25)] at 3",
        "Moving to Berlin next month[ (2027-01)].",
        "I'm moving in March[ (2027-03)]",
        "We shipped it last week[ (2026-12-14 to 2026-12-20)]",
        "I graduated last year[ (2025)]",
        "My lease ends in 3 months[ (2027-03)]",
        "Yesterday’s[ (2026-12-22)] outage was DNS",
        "Starting tomorrow[ (2026-12-24)] I run every day",
        "The report always covers last month",
        "The dashboard shows the last 30 days",
        "Put today's date in the header",
        "Orders ship the next day",
        "Tokens expire in 30 days",
        "We deploy on Friday",
        "I work from Monday to Friday",
        "We married in June",
        "My birthday is 3 March",
        'She wrote "see you tomorrow" and left',
        "Run `date -d tomorrow`",
        "Signed on 7 May 2023",
    ],
)
def test_only_dates_that_mean_one_time_are_resolved_and_none_that_is_spelt_out(pinned):
    head, _, tail = pinned.partition("[")
    pin, _, tail = tail.partition("]")
    assert spelt(head + tail, NOW) == head + pin + tail
    assert spelt(head + pin + tail, LATER) == head + pin + tail


def test_a_date_that_is_spelt_out_keeps_its_meaning():
    assert days(spelt("Dentist tomorrow", NOW), LATER) == "2026-12-24"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Moving to Berlin next month", "2027-01-01"),
        ("The user starts a new job at Stripe on 4 January", "2027-01-04"),
        ("We're switching to pnpm next week", "2026-12-28"),
        ("Starting Monday, I work from home", "2026-12-28"),
        ("From March on, invoices go to Dana", "2027-03-01"),
        ("I moved to Dubai in March 2024", "2024-03-01"),
        ("Since 2019 I work at Acme", "2019-01-01"),
        ("Yesterday we fixed the outage", "2026-12-22"),
        ("My wife and I are moving to Oslo in March", "2027-03-01"),
        ("Dentist tomorrow", None),
        ("The concert starts at 8 tomorrow", None),
        ("I'm joining Sara for a hike tomorrow", None),
        ("Mia is 6 and starts school in September", None),
        ("The release is next Friday", None),
        ("My passport expires in 2030", None),
        ("I'm flying to Rome next week", None),
        ("I'm on holiday starting Monday", None),
        ("The review is moving to Friday", None),
        ("I might move to Berlin next month", None),
        ("I'm not moving to Berlin next month", None),
        ("I live in Istanbul but I'm moving to Berlin next month", None),
        ("I live in Istanbul. Moving to Berlin next month.", None),
        ("I live in a house built in 1920", None),
        ("I lived in Paris until 2019", None),
        ("I moved to Dubai today", None),
        ("I joined in 2019 and left in 2021", None),
        ("", None),
    ],
)
def test_a_statement_starts_when_it_plainly_says(text, expected):
    assert stated_start(text, NOW) == midnight(expected)
    assert stated_start(spelt(text, NOW), NOW) == midnight(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm in Lisbon until Friday", "2026-12-26"),
        ("Until 3 January, Dana is on call.", "2027-01-04"),
        ("Don't deploy until Monday", "2026-12-29"),
        ("I'm away for the next 3 days", "2026-12-27"),
        ("I was in Lisbon until Friday", None),
        ("The parts won't arrive until Friday", None),
        ("The launch is postponed until March", None),
        ("I'm in Lisbon until Friday, then Porto", None),
        ("I'm vegan and I'm in Lisbon until Friday", None),
        ("My passport expires in 2030", None),
    ],
)
def test_a_statement_ends_only_when_all_of_it_does(text, expected):
    assert stated_end(text, NOW) == midnight(expected)
    assert stated_end(spelt(text, NOW), NOW) == midnight(expected)


PIECES = """last next this the in on of from to between and before after until early end first half
week weekend day month year years hours ago May Friday summer tomorrow 0 3 31 999 2023 2023-05-07
(9999-12-31) (0000) will was I , . ' " ` ſeptember frİday"""


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=10).map(" ".join))
def test_any_text_gives_ordered_mentions_and_dates_in_its_own_words(text):
    reached = 0
    for mention in find_dates(text, NOW):
        assert reached <= mention.start < mention.end <= len(text)
        assert mention.period.start < mention.period.end
        reached = mention.end
    assert all(date.words in text for date in resolve_dates(text, NOW))
    stated_start(text, NOW)
    stated_end(text, NOW)


def test_a_text_has_only_so_many_dates():
    text = " ".join(f"I swam {days} days ago." for days in range(500))
    assert len(resolve_dates(text, NOW)) == MAX_DATES


@pytest.mark.parametrize(
    "text",
    [
        "I love the film Tomorrow Never Dies",
        "My song is Yesterday",
        "I watch Last Week Tonight",
        "My favourite film is The Day After Tomorrow",
        "my favourite film is the day after tomorrow",
        "The Day After Tomorrow was on television",
        "Tomorrow Never Dies is the best Bond",
        "Yesterday is my favourite Beatles song",
        "Favourite song: Yesterday",
        "I watched Edge of Tomorrow",
        "We saw *Freaky Friday* at the cinema",
        "I watched Saturday Night Live",
        "I loved The Thursday Murder Club",
        "I watched I Know What You Did Last Summer",
        "Sam subscribed to USA Today",
        "I watched Yesterday with Sam",
    ],
)
def test_a_title_is_not_given_a_date(text):
    assert resolve_dates(text, NOW) == ()
    assert stated_start(text, NOW) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I saw The Day After Tomorrow yesterday", "yesterday"),
        ("Tomorrow Sara arrives", "Tomorrow"),
        ("Tomorrow is the film premiere", "Tomorrow"),
        ("Reminder: Tomorrow I fly to Rome", "Tomorrow"),
        ("Dentist Appointment Tomorrow", "Tomorrow"),
        ("The rent is due TOMORROW", "TOMORROW"),
        ("Last Friday I met Sam", "Last Friday"),
        ("I finished the book yesterday", "yesterday"),
    ],
)
def test_a_date_near_a_name_is_still_a_date(text, words):
    assert [date.words for date in resolve_dates(text, NOW)] == [words]


@pytest.mark.parametrize(
    ("text", "valid_from", "means"),
    [
        ("Went to pottery on Tuesday", "2026-12-22", "2026-12-22"),
        ("Went to pottery on Tuesday", "2026-12-01", "2026-12-01"),
        ("Went to pottery last Tuesday", "2026-12-08", "2026-12-08"),
        ("Went to pottery on Wednesday", "2026-12-23", "2026-12-23"),
        ("Went to pottery yesterday", "2026-12-22", "2026-12-22"),
        ("Moved to Dubai last month", "2026-11-15", "2026-11"),
        ("Dentist on Friday", "2027-01-08", "2027-01-08"),
        ("Went to pottery yesterday", "2026-06-10", "2026-06-09"),
        ("I'm in Lisbon until next Friday", "2026-12-04", "2026-12-11"),
    ],
)
def test_a_date_means_the_given_start_if_it_can_and_else_counts_from_it(text, valid_from, means):
    (date,) = resolve_dates(text, NOW, valid_from=midnight(valid_from))
    assert date.means == means
