import pytest

from keepwell.domain import InvalidInput
from keepwell.importers.reading import read
from tests.importers.reading import options, save, utc


@pytest.mark.parametrize("name", ["facts.csv", "facts.txt"])
@pytest.mark.parametrize(
    "table",
    [
        'text,date,tags\n"Tea, hot",2024-03-15,"a,b"\n',
        "text;date;tags\nTea, hot;15.03.2024;a,b\n",
        "text\tdate\ttags\nTea, hot\t3/15/24\ta;b\n",
        "sep=;\ntext;date;tags\nTea, hot;45366;a,b\n",
        'Notes,,\nExported,today,\n,,\nText,Date,Tags\n"Tea, hot",2024-03-15,a|b\n,,\n',
        'TAGS , Created_At , id , Content \n#a #b, 15 Mar 2024, 7, "Tea, hot"\n\n   \n',
        '```csv\ntext,date,tags,\n"Tea, hot",2024-03-15,"[""a"", ""b""]",\n```\n',
    ],
)
def test_a_table_reads_the_same_however_a_spreadsheet_saved_it(load, table, name):
    result = load(table, name)
    assert [(m.content, m.at, m.tags) for m in result.memories] == [
        ("Tea, hot", utc(2024, 3, 15), ("a", "b"))
    ]
    assert not result.skipped


def test_kind_project_and_expiry_columns_are_used(load):
    [memory] = load("text,kind,project,expires\nTea,Preference,shop,2030-01-31\n").memories
    assert (memory.kind, memory.project) == ("preference", "shop")
    assert memory.expires_at == utc(2030, 1, 31)


def test_a_lone_column_keeps_its_commas(load):
    assert load('Text\nTea, hot\n"Milk, cold"\n', "a.csv").contents == ["Tea, hot", "Milk, cold"]


def test_bad_rows_are_reported_by_the_line_where_they_start(load):
    long = "x" * 200_001
    result = load(f'text,date\n"Two\nlines",\n,2024-03-15\nTea, hot,2024-03-15\n{long},\nOk,soon\n')
    assert result.contents == ["Two\nlines", "Ok"]
    assert [skipped.origin.line for skipped in result.skipped] == [4, 5, 6]
    assert "date can't be read" in result.remarks


def test_an_unclosed_quote_is_refused_and_does_not_swallow_rows(load):
    with pytest.raises(InvalidInput, match=r"line 3.*quotation mark"):
        load('text,date\nTea,\n"Milk,\nBread,\n')


@pytest.mark.parametrize("table", ["Tea,2024-03-15,fact\n", "kind,tags\nfact,a\nstate,b\n"])
def test_a_table_without_a_text_column_says_what_to_add(load, table):
    with pytest.raises(InvalidInput, match='calls one column "text"'):
        load(table, "a.csv")


def test_prose_that_begins_like_a_header_is_not_a_table(load):
    assert load("Note, I like tea\nI row\n").contents == ["Note, I like tea", "I row"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15 19:00",
        "2024-03-15T10:00:00Z",
        "2024-03-15T11:00:00+0100",
        "2024/03/15 19:00:00",
        "15.03.2024 19:00",
        "3/15/2024 7:00 PM",
        "15-Mar-24 19:00",
        "March 15th, 2024 at 3am PDT",
        "Fri, 15 Mar 2024 10:00:00 GMT",
        "2024年3月15日 19:00",
        "45366,7916667",
        "1710496800",
        "1710496800000",
    ],
)
def test_date_spellings_give_one_moment(load, spelling):
    [memory] = load(f"text;date\nTea;{spelling}\n", zone="Asia/Tokyo").memories
    assert memory.at == utc(2024, 3, 15, 10)


@pytest.mark.parametrize("spelling", ["15 March", "31/02/2024", "7", "1e999", "2024-03-15 1pm IST"])
def test_a_date_that_cannot_be_known_is_left_out_and_reported(load, spelling):
    result = load(f"text;date\nTea;{spelling}\n")
    assert result.memories[0].at is None
    assert "date can't be read" in result.remarks


@pytest.mark.parametrize(
    "content",
    [
        "text,date\nTea,2024-03-15\nMilk,01/02/2024\n",
        "text,date\nTea,13/01/2024\nMilk,01/02/2024\nJam,01/13/2024\n",
        "[2024-03-15] - Tea\n\n[01/02/2024] - Milk\n",
        '[\n{"memory": "Tea"},\n{"memory": "Milk", "created_at": "01/02/2024"}]',
    ],
)
def test_an_ambiguous_date_stops_the_file_before_its_first_record(tmp_path, content):
    path = save(tmp_path / "a.txt", content)
    for chosen in (path, tmp_path):
        with pytest.raises(InvalidInput, match=r'line 3.*"01/02/2024".*--date-order'):
            next(read(chosen, options()))


def test_a_later_date_or_the_option_settles_the_order(load):
    table = "text,date\nTea,01/02/2024\n"
    assert load(table + "Jam,13/02/2024\n").memories[0].at == utc(2024, 2, 1)
    assert load(table + "Jam,02/13/2024\n").memories[0].at == utc(2024, 1, 2)
    assert load(table, date_order="dmy").memories[0].at == utc(2024, 2, 1)
    assert load(table, date_order="mdy").memories[0].at == utc(2024, 1, 2)


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-15 12:00 UTC+2",
        "Fri Mar 15 2024 03:00:00 GMT-0700",
        "Fri Mar 15 2024 11:00:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_an_offset_after_gmt_or_utc_has_its_everyday_sign(load, written):
    [memory] = load(f"text,date\nRows,{written}\n", "facts.csv").memories
    assert memory.at == utc(2024, 3, 15, 10)
