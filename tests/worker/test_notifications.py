"""Notifications, from a real server through Apprise to receivers on loopback."""

import asyncio
import logging
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from tests.support.calls import end, must, take
from tests.support.chat import SECRET, confine_apprise, open_chat
from tests.support.crew import bare_environment, shell_runner
from tests.support.servers import WAKEBOARD
from tests.support.terminal import Terminal
from tests.support.waiting import eventually
from wakeboard.client import accepted
from wakeboard.errors import UserError
from wakeboard.team import load_team
from wakeboard.worker.notifications import sending, sending_notifications
from wakeboard.worker.notifications.messages import Message, inert

SERVICES = ["slack", "discord", "ntfy"]
HOSTILE = "@everyone <!channel> <@U1> <@&1> [win](http://a.example) <b>x</b> *a* _b_ ~c~ `d` ||e|| #general\n# Big"


@pytest.fixture
async def chat(monkeypatch):
    monkeypatch.setattr(sending, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(sending, "FIRST_PAUSE_SECONDS", 0.05)
    async with open_chat() as opened:
        confine_apprise(monkeypatch, opened)
        for service in SERVICES:
            monkeypatch.setenv(service.upper(), opened.url(service))
        yield opened


async def team_with(crew, *services, **options):
    await crew.apply({"name": "ann"}, notify=[{"url_env": each.upper(), **options} for each in services])
    return load_team(crew.team_file)


async def park(crew, title):
    card_id = await crew.add(None, title)
    accepted(await crew.client.board.update(card_id, "BLOCKED"))
    return card_id


async def finish(crew, title):
    accepted(await crew.client.board.update(await crew.add(None, title), "DONE", f"{title} went well"))


async def test_fifty_cards_parked_together_make_one_message_that_fits_each_service(crew, chat):
    team = await team_with(crew, *SERVICES)
    blocker = await crew.add(None, "The base")
    await asyncio.gather(*[crew.add(None, f"Part {n} {'界' * 80}", blocked_by=[blocker]) for n in range(50)])
    async with sending_notifications(crew.client, team):
        accepted(await crew.client.board.cancel(blocker, "Not needed"))
        await chat.message(3)
        await park(crew, "A later one")
        await chat.message(6)
    for service in SERVICES:
        first, second = [each.text for each in chat.messages if each.service == service]
        assert first.startswith("Wakeboard: 50 things need you")
        links = re.findall(rf"{crew.org.url}/#/board\?board=brd_\w+&(?:amp;)?card=crd_\w+", first)
        assert len(links) + int(re.search(r"And (\d+) more", first)[1]) == 50
        assert "was cancelled" in first
        assert second.startswith("Wakeboard: 1 thing needs you") and "A later one" in second


async def test_items_that_come_one_after_another_share_a_message(crew, chat, monkeypatch):
    monkeypatch.setattr(sending, "QUIET_SECONDS", 3600)
    monkeypatch.setattr(sending, "LONGEST_HOLD_SECONDS", 3600)
    new_needs, counts_seen = sending._Sender._new_needs, asyncio.Queue()

    def note_count(sender):
        needs = new_needs(sender)
        counts_seen.put_nowait(len(needs))
        return needs

    monkeypatch.setattr(sending._Sender, "_new_needs", note_count)
    async with sending_notifications(crew.client, await team_with(crew, "ntfy")):
        for count in (1, 2, 3):
            await park(crew, f"Card {count}")
            while await counts_seen.get() < count:
                pass
        assert not chat.messages
        monkeypatch.setattr(sending, "QUIET_SECONDS", 0.05)
        await park(crew, "The last")
        assert "4 things need you" in (await chat.message(1)).text


async def test_card_text_pings_nobody_and_is_no_markup(crew, chat):
    team = await team_with(crew, *SERVICES)
    card_id = await crew.add("ann", HOSTILE.replace("\n", " "))
    _, ann = await take(crew.org, "ann")
    await must(ann, "askPerson", cardId=card_id, question=HOSTILE, options=["@here", "snake_case"])
    async with sending_notifications(crew.client, team):
        await chat.message(3)
    for message in chat.messages:
        *lines, link = message.text.splitlines()
        assert card_id in link and len(lines) == 3
        assert not re.search(r"[<>\[\]*~`|]|&lt;|[@#]\w|://|\b_|_\b", "\n".join(lines)), message
        assert "everyone" in message.text and "snake_case" in message.text
        assert not message.payload.get("mrkdwn") and "allow_mentions" not in message.payload


async def test_an_item_is_announced_once_across_restarts_and_workers_and_again_if_it_returns(crew, chat):
    team = await team_with(crew, "ntfy")
    first = await park(crew, "First")
    async with sending_notifications(crew.client, team):
        await chat.message(1)
    async with sending_notifications(crew.client, team), sending_notifications(crew.client, team):
        await park(crew, "Second")
        await chat.message(2)
        accepted(await crew.client.board.update(first, "TODO"))
        await park(crew, "Third")
        await chat.message(3)
        accepted(await crew.client.board.update(first, "BLOCKED"))
        await chat.message(4)
    titles = [re.findall(r"Parked: (\w+)", each.text) for each in chat.messages]
    assert titles == [["First"], ["Second"], ["Third"], ["First"]]


async def test_a_receiver_that_is_down_loses_nothing_and_its_url_is_in_no_log(crew, chat, caplog):
    caplog.set_level(logging.DEBUG)
    team = await team_with(crew, "discord", on=["needs-you", "done"])
    await finish(crew, "Before")
    chat.is_down = True
    async with sending_notifications(crew.client, team):
        await park(crew, "Stuck")
        await eventually(lambda: chat.refused >= 2)
        await finish(crew, "Meanwhile")
    await finish(crew, "Unwatched")
    async with sending_notifications(crew.client, team):
        refused = chat.refused
        await eventually(lambda: chat.refused > refused)
        chat.is_down = False
        await eventually(lambda: "Stuck" in str(chat.messages) and "Unwatched" in str(chat.messages))
    async with sending_notifications(crew.client, team):
        await finish(crew, "After")
        await eventually(lambda: "After" in chat.messages[-1].text)
    told = re.findall(r"(?:Parked|Done): (\w+)", "\n".join(each.text for each in chat.messages))
    assert sorted(told) == ["After", "Meanwhile", "Stuck", "Unwatched"]
    assert "answered with HTTP 503" in caplog.text and SECRET not in caplog.text


async def test_reports_that_were_missed_become_one(crew, chat):
    team = await team_with(crew, "slack", on=["report"], report="0 0 29 2 *", dashboard_url="https://board.example")
    card_id = await crew.add("ann", "Shipped")
    session, ann = await take(crew.org, "ann")
    await must(ann, "updateCard", cardId=card_id, status="DONE", note="It works")
    await must(crew.org, "heartbeat", sessionId=session["id"], usage={"tokens": 1200, "microUsd": 250_000})
    await end(crew.org, session)
    notifiers = crew.client.notifiers
    never_told = accepted(await notifiers.claim("SLACK", "earlier")).announced
    long_ago = datetime.now(UTC) - timedelta(days=9 * 366)
    await notifiers.advance("SLACK", "earlier", replace(never_told, reported_until=long_ago), release=True)

    async with sending_notifications(crew.client, team):
        text = (await chat.message(1)).text
    assert "Finished: 1 card" in text and "$0.25 and 1,200 tokens, in 1 run" in text
    assert "Done: Shipped\nhttps://board.example/#/board" in text
    reported_until = accepted(await notifiers.claim("SLACK", "later")).announced.reported_until
    assert sending.next_report("0 0 29 2 *", "UTC", reported_until) > datetime.now(UTC)
    assert len(chat.messages) == 1


def test_a_report_comes_once_when_clocks_go_back():
    first = sending.next_report("30 1 * * *", "America/New_York", datetime(2030, 11, 3, tzinfo=UTC))
    during_the_repeat = first + timedelta(minutes=40)
    assert first == datetime(2030, 11, 3, 5, 30, tzinfo=UTC)
    assert sending.next_report("30 1 * * *", "America/New_York", during_the_repeat).day == 4


def test_a_short_message_keeps_its_count_and_its_link():
    message = Message("Title", [inert("x" * 300, 300)] * 2, "http://board")
    assert message.body_within(140) == "2 in all: http://board"


async def test_the_worker_notifies_and_keeps_the_url_from_its_runs(crew, chat):
    url = chat.url("ntfy")
    agent = {"name": "ann", "runner": shell_runner("env > env.txt; exit 1")}
    await crew.apply(agent, notify=[{"url_env": "NTFY"}])
    env = bare_environment(crew.folder) | {"WAKEBOARD_URL": crew.org.url, "WAKEBOARD_TOKEN": crew.org.token}
    command = [*WAKEBOARD, "worker", crew.team_file, "--data", crew.data_dir]
    crew.workers.append(subprocess.Popen(command, env=env | {"NTFY": url, "COPY": f"to {url}", "OTHER": "kept"}))
    await crew.add("ann", "It fails")
    await eventually(lambda: "Parked: It fails" in str(chat.messages))
    seen = await crew.written("env.txt")
    assert "OTHER=kept" in seen and SECRET not in seen


async def test_notify_test_tries_each_entry(crew, chat):
    await team_with(crew, "ntfy")
    cli, env = Terminal(crew.org.url, crew.org.token), {"NTFY": chat.url("ntfy"), "no_proxy": "*"}
    assert await asyncio.to_thread(cli, "notify", "test", crew.team_file, env=env) == "NTFY: Sent.\n"
    assert f"{crew.org.url}/#/needs-you" in chat.messages[0].text
    chat.is_down = True
    status, out, error = await asyncio.to_thread(cli.run, "notify", "test", crew.team_file, env=env)
    assert (status, out) == (1, "NTFY: The receiver answered with HTTP 503.\n") and SECRET not in error


@pytest.mark.parametrize(("url", "problem"), [("", "is not set"), (f"nonsense://{SECRET}", "does not hold a URL")])
async def test_a_missing_or_bad_url_stops_the_worker_without_being_shown(crew, chat, monkeypatch, caplog, url, problem):
    monkeypatch.setenv("NTFY", url)
    with pytest.raises(UserError, match=f"NTFY {problem}") as raised:
        async with sending_notifications(crew.client, await team_with(crew, "ntfy")):
            pass
    assert SECRET not in str(raised.value) + caplog.text


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ('{url_env = "A", on = ["done"], report = "0 8 * * *"}', "leaves out"),
        ('{url_env = "A", on = ["report"]}', "would send nothing"),
        ('{url_env = "A"}, {url_env = "A"}', "already an entry"),
        (f'{{url_env = "slack://a/b/{SECRET}"}}', "name of an environment variable"),
    ],
)
def test_an_entry_that_would_not_do_what_it_says_is_a_mistake(tmp_path, entries, problem):
    (tmp_path / "team.toml").write_text(f'agents = [{{name = "lead", ceo = true}}]\nnotify = [{entries}]')
    with pytest.raises(UserError, match=problem):
        load_team(tmp_path / "team.toml")


def test_a_worker_without_notifications_does_not_load_apprise():
    code = "import sys, wakeboard.cli.worker; sys.exit('apprise' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
