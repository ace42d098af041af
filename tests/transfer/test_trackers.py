import csv
import io
import json
from datetime import UTC, datetime

import pytest

from wakeboard.errors import UserError
from wakeboard.transfer.dates import DateOrder, Dates
from wakeboard.transfer.files import read_records
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.statuses import Statuses

JIRA = """\
Summary,Issue key,Issue id,Status,Status Category,Resolution,Priority,Labels,Labels,Comment,Parent,\
Outward issue link (Blocks),Created,Sprint,Sprint
Survey,MAP-1,501,Shipped,Done,Fixed,Blocker,field,gps,03/Feb/26 1:05 PM;u7;Rain; then sun,,,02/Feb/26 9:00 AM,S1,S2
Draw,MAP-2,502,Sketching,In Progress,,Minor,,,,501,MAP-3,,,
Print,MAP-3,503,Waiting,To Do,,Someday,,,,,OTHER-1,,,
Emboss,MAP-4,504,Closed,Done,Won't Do,,,,,,,,,
"""
ASANA = "Task ID,Name,Completed At,Section/Column,Notes,Parent task,Blocked By (Dependencies)\n"
TRELLO = "Card ID,Card Name,List Name,Archived,Labels\n"


def read(text, reading=None):
    cards = [json.loads(record)["new_card"] for _, record in read_records(io.StringIO(text), reading)]
    return {card["key"]: card for card in cards}


def statuses(cards):
    return ["CANCELLED" if card.get("cancelled") else card["status"] for card in cards.values()]


def beads(*issues):
    return "\n".join(json.dumps({"title": "T"} | issue) for issue in issues)


def linked(key, parent=None, blockers=(), **fields):
    links = [(other, "blocks") for other in blockers] + [(parent, "parent-child")] * bool(parent)
    return {"id": key, "dependencies": [{"depends_on_id": other, "type": kind} for other, kind in links], **fields}


def test_jira():
    reading = Reading()
    cards = read(JIRA, reading)
    survey, draw, printing, _ = cards.values()
    assert statuses(cards) == ["DONE", "DOING", "TODO", "CANCELLED"]
    assert [card["priority"] for card in cards.values()] == [2, -1, 0, 0]
    assert (survey["labels"], survey["metadata"]["jira"]["Sprint"]) == (["field", "gps"], ["S1", "S2"])
    assert survey["comments"] == ["u7 wrote in Jira at 03/Feb/26 1:05 PM:\n\nRain; then sun"]
    assert datetime.fromisoformat(survey["created_at"]) == datetime(2026, 2, 2, 9).astimezone()
    assert (draw["parent"], printing["blocked_by"]) == ("MAP-1", ["MAP-2"])
    assert (reading.unknown_links, reading.unknown_priorities) == (1, {"Someday": 1})
    assert read(JIRA, Reading(prefix="old-"))["old-MAP-3"]["blocked_by"] == ["old-MAP-2"]


@pytest.mark.parametrize("separator", ",;\t")
def test_an_export_that_a_spreadsheet_saved_again(separator):
    header, *rows = csv.reader(io.StringIO(JIRA.replace(",501,MAP-3", ",501.0,map-3")))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Open work"], [], [h.upper() for h in header], ["", ""], *rows])
    without_metadata = [[card | {"metadata": 0} for card in read(each).values()] for each in (text.getvalue(), JIRA)]
    assert without_metadata[0] == without_metadata[1]


def test_linear():
    at = "Mon Mar 02 2026 10:00:00 GMT+0100 (Central European Standard Time)"
    cards = read(
        "ID,Team,Title,Status,Started,Completed,Canceled,Archived,Parent issue\n"
        f"A-1,T,'- Live,Live,{at},{at},,{at},\nA-2,T,B,Dropped,,,{at},,\nA-3,T,C,QA,{at},,,,A-1\nA-4,T,D,Triage,,,,,\n"
    )
    assert statuses(cards) == ["DONE", "CANCELLED", "DOING", "TODO"]
    assert (cards["A-1"]["title"], cards["A-1"]["completed_at"]) == ("- Live", "2026-03-02T09:00:00Z")
    assert cards["A-3"]["parent"] == "A-1"


def test_asana_links_by_title_or_id():
    cards = read(
        ASANA + '1,"Cut, sew",2026-02-03,Doing,Linen,,\n2,Dye,,Week 2,,,\n3,Sell,,Doing,,"Cut, sew","Cut, sew, Dye"\n'
    )
    assert statuses(cards) == ["DONE", "TODO", "DOING"]
    assert (cards["1"]["body"], cards["3"]["parent"], cards["3"]["blocked_by"]) == ("Linen", "1", ["1", "2"])


def test_ids_with_thousands_separators():
    assert read(ASANA + '"4,100",A\n"4,101",B,,,,,"4,100"\n')["4101"]["blocked_by"] == ["4100"]


def test_an_id_in_exponent_form_that_has_lost_no_digit():
    assert read(ASANA + "1.201E+03,A\n1.2020E+03,B,,,,,1201\n")["1202"]["blocked_by"] == ["1201"]


@pytest.mark.parametrize("header", ["Card ID,Card Name,Labels,List Name", "key,title,labels"])
def test_a_label_with_a_no_break_space_is_the_same_label(header):
    assert read(f"{header}\nc1,A,help\u00a0wanted\n")["c1"]["labels"] == ["help wanted"]


def test_a_very_long_description_goes_on_in_comments():
    (card,) = read(f"{ASANA}1,A,,,{'x' * 200_000}\n").values()
    assert card["body"] + "".join(card["comments"]) == "x" * 200_000


def test_unclear_statuses_are_all_named_and_can_be_mapped():
    text = TRELLO + "a,A,Ideas,false,Art (sky_dark)\nb,B,Sent off,FALSE,\nc,C,Ideas,TRUE,\nd,D,Done,true,\n"
    with pytest.raises(UserError, match=r"Line 2: 'Ideas'.*'Sent off' \(line 3\).*--status Ideas=todo"):
        read(text)
    cards = read(text, Reading(statuses=Statuses(["ideas=blocked", "Sent off=done"])))
    assert (statuses(cards), cards["a"]["labels"]) == (["BLOCKED", "DONE", "CANCELLED", "DONE"], ["Art"])
    assert statuses(read("title,status\nA,later\n", Reading(statuses=Statuses(["Later=cancelled"])))) == ["CANCELLED"]
    with pytest.raises(UserError, match="NAME=STATUS"):
        Statuses(["Ideas=soon"])


def test_github_as_csv_and_as_json():
    url = "https://example.com/maps/atlas/issues/"
    comments = [{"author": {"login": "ann"}, "body": "No"}]
    issues = [
        {"number": 4, "title": "A", "url": f"{url}4", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
        {"number": 5, "title": "A", "url": f"{url}5", "state": "OPEN", "closedAt": None, "comments": comments},
    ]
    issues[1] |= {"labels": [{"name": "ui"}], "blockedBy": {"nodes": [{"number": 4, "url": f"{url}4"}]}}
    for text in json.dumps(issues), json.dumps(issues, indent=2), "\n".join(map(json.dumps, issues)):
        cards = read(text)
        card = cards["maps/atlas#5"]
        assert statuses(cards) == ["CANCELLED", "TODO"]
        assert (card["labels"], card["blocked_by"]) == (["ui"], ["maps/atlas#4"])
        assert card["comments"] == ["ann wrote in GitHub:\n\nNo"]
    table = read(f"number,title,state,state_reason,html_url\n4,A,closed,not_planned,{url}4\n5,A,open,,{url}5\n")
    assert (list(table), statuses(table)) == (list(cards), statuses(cards))
    assert read("[]\n") == {}


def test_only_what_beads_calls_ready_is_ready():
    reading = Reading()
    cards = read(
        beads(
            linked("leaf", parent="part"),
            linked("part", parent="epic"),
            linked("epic", blockers=["first", "part"]),
            linked("first", defer_until="2001-01-01T00:00:00Z"),
            linked("later", defer_until="2999-01-01T00:00:00Z"),
            linked("with-later", parent="later"),
            linked("pin", pinned=True),
            linked("wisp", ephemeral=True),
            linked("mr", issue_type="merge-request"),
        ),
        reading,
    )
    assert [key for key, card in cards.items() if card["status"] == "TODO" and not card["blocked_by"]] == ["first"]
    assert (cards["leaf"]["blocked_by"], cards["part"]["blocked_by"], reading.skipped) == (["first"], ["first"], 2)


def test_a_child_does_not_inherit_a_blocker_that_waits_on_it():
    text = beads(linked("epic", blockers=["audit"]), linked("audit", blockers=["part"]), linked("part", parent="epic"))
    assert read(text)["part"]["blocked_by"] == []


def test_what_is_too_large_for_a_card_is_kept():
    labels = [f"l{n}" for n in range(25)]
    card = read(f"Card ID,Card Name,List Name,Labels,Log\na,A,Done,{';'.join(labels)},{'x' * 17_000}\n")["a"]
    assert (card["labels"], card["metadata"]["trello"]["labels"]) == (labels[:20], labels)
    assert card["comments"] == [f"Log:\n\n{'x' * 17_000}"]


@pytest.mark.parametrize(
    "text",
    ["14/Mar/26 6:30 PM", "3/14/2026 18:30", "14.03.2026, 18:30", "March 14th, 2026 at 6:30pm", "46095.7708333"],
)
def test_spellings_of_a_date(text):
    assert Dates().read(1, text) == datetime(2026, 3, 14, 18, 30).astimezone(UTC)


def test_the_order_of_day_and_month_comes_from_the_file_or_the_option():
    def month(text, order=None):
        return datetime.fromisoformat(read(text, Reading(date_order=order))["1"]["completed_at"]).astimezone().month

    text = ASANA + "1,A,01/02/2026\n"
    with pytest.raises(UserError, match=r"Line 2: '01/02/2026' could be .* --dates"):
        read(text)
    assert (month(text, DateOrder.MONTH_FIRST), month(text + "2,B,25/02/2026\n")) == (1, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ASANA + "1,A,,Done\n", "Line 2: 'Done' is not a status with one clear meaning"),
        (ASANA + "1,A\n2,A\n3,B,,,,A\n", "Line 4: The link to 'A' could mean line 2 or line 3"),
        (ASANA + "1.20457E+15,A\n", "Line 2: A spreadsheet rounded"),
        (ASANA + "1.204571234567890E+15,A\n", "Line 2: A spreadsheet rounded"),
        (ASANA + "1,A,soon\n", "Line 2: 'soon' is not a date"),
        (ASANA + "1,A\n1,B\n", "Line 3: Line 2 has the same key"),
        ("Issue key,Issue Type,Status\nA-1,Task,Done\n", "Line 1: This Jira header has no column of titles"),
        ("Issue Number,Title,State\n#REF!,A,open\n", "Line 2: '#REF!' is not an issue's number"),
        (JIRA + "Exported on Monday\n", "Line 6: The row has no id"),
        (TRELLO + "a,A,Done,maybe\n", "Line 2: 'maybe' does not say if it is archived"),
        ("Summary,Issue key,Issue id\nA,B-1,1\n", "No column says which are finished"),
        ('[{"number": 1, "title": "A"}]', "number,title,state"),
    ],
)
def test_what_cannot_be_read_with_certainty_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)
