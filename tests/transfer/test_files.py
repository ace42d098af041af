import csv
import io
import json

import pytest

from wakeboard.errors import UserError
from wakeboard.transfer.files import read_records
from wakeboard.transfer.history_csv import write_history
from wakeboard.transfer.reading import Reading

CLEAN = """key,title,status,priority,labels,blocked_by,Estimate
1,"Caf\u00e9, ""menu""\",done,2,"a, b",,3 days
2,Ship it,in progress,high,,1,
"""


def read(text, **options):
    file = io.TextIOWrapper(io.BytesIO(text.encode() if isinstance(text, str) else text), encoding="utf-8-sig")
    return {line: json.loads(record)["new_card"] for line, record in read_records(file, Reading(**options))}


def saved(separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def test_a_clean_csv():
    first = {"key": "1", "title": 'Caf\u00e9, "menu"', "status": "DONE", "priority": 2, "labels": ["a", "b"]}
    second = {"key": "2", "title": "Ship it", "status": "DOING", "priority": 1, "labels": []}
    assert read(CLEAN) == {
        2: first | {"blocked_by": [], "metadata": {"Estimate": "3 days"}},
        3: second | {"blocked_by": ["1"], "metadata": {}},
    }
    assert read(CLEAN, prefix="q1-")[3]["blocked_by"] == ["q1-1"]


@pytest.mark.parametrize(
    "text",
    [
        saved(";"),
        saved("\t"),
        saved(quoting=csv.QUOTE_ALL),
        saved(lineterminator="\r"),
        "\ufeff" + CLEAN,
        "sep=;\r\n" + saved(";"),
        "\nTitle\nMade on 1 May, by hand,,\n\n" + CLEAN,
        CLEAN.replace("\n", "\n\n,,,,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("key,title", " ID , TITLE").replace("blocked_by", "Blocked By").replace(",2,", ",2.0,"),
    ],
)
def test_a_csv_as_spreadsheets_save_it(text):
    assert list(read(text).values()) == list(read(CLEAN).values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("what,who\nA,b\n", "`title` column"),
        ("title,Title\nA,b\n", "Line 1: Two columns"),
        ('title,body\nA,"two\nlines"\n,b\n', "Line 4: The row has no title"),
        ("title,status\nA,later\n", "Line 2: 'later' is not a status"),
        ("title,priority\nA,1.000\n", "Line 2: '1.000' is not a priority"),
        ("title,body\nA,b,c\n", "Line 2: Column 3"),
        ('title,body\nA,b\nC,"open\nD,e\n', "Line 3: This is not CSV"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ('[{"id": "bd-1"}]', "one JSON array"),
        ('{"id": "bd-1", "title": "A"}\n\n<<<<<<< HEAD\n', "Line 3: This is not a JSON object"),
        ('{"id": "bd-1"}', "Line 1: This is not a Beads issue"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_a_key_is_the_same_however_its_accent_was_typed():
    assert read("title\nCafe\u0301\n")[2]["key"] == "Caf\u00e9"


def test_a_beads_export():
    links = [("bd-2", " Blocks"), ("bd-3", "parent-child"), ("bd-4", "related")]
    issue = {
        "_type": "issue",
        "id": "bd-1",
        "title": "T" * 300,
        "description": "d" * 20_000,
        "design": "Thus",
        "status": "closed",
        "priority": 0,
        "closed_at": "2026-03-01T10:00:00.123456789-07:00",
        "close_reason": "Shipped",
        "dependencies": [{"issue_id": "bd-1", "depends_on_id": other, "type": kind} for other, kind in links],
        "comments": [{"id": 7, "author": "ops", "text": "Seen"}],
    }
    others = [{"_type": "memory", "key": "k"}, {"id": "bd-9", "title": "Gone", "status": "tombstone"}]
    cards = read("\n".join(map(json.dumps, [*others, issue, {"id": "bd-2", "title": "Later", "status": "deferred"}])))
    assert list(cards) == [3, 4]
    card = cards[3]
    assert (card["status"], card["priority"], card["note"], len(card["title"])) == ("DONE", 2, "Shipped", 200)
    assert (card["blocked_by"], card["parent"]) == (["bd-2"], "bd-3")
    assert card["body"] + card["comments"][0] == f"{'T' * 300}\n\n{'d' * 20_000}\n\n## Design\n\nThus"
    assert card["comments"][1] == "ops wrote in Beads:\n\nSeen"
    assert card["metadata"]["beads"]["dependencies"][2] == {"depends_on_id": "bd-4", "type": "related"}
    assert (cards[4]["status"], cards[4]["priority"]) == ("BLOCKED", 0)


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_of_a_history_is_a_formula(separator):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1", "a;=1", 'a;"=1', "a\n=1", 'a",=1']
    file = io.StringIO(newline="")
    write_history([[7, text, "a = b"] for text in texts], file)
    rows = list(csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator))
    assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@\uff1d"))] == []
    assert separator != "," or rows[1] == ["7", "'=1+1", "a = b"]
