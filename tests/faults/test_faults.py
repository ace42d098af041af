"""The brief run, and proof that the checker can fail."""

import asyncio
from copy import deepcopy
from itertools import count

import pytest

from tests.faults import soak, team
from tests.faults.checker import check, fires_of
from tests.faults.cluster import Cluster
from tests.faults.history import Process
from tests.faults.trial import summary, trial
from tests.support import eventually
from tests.support.agents import run_of
from tests.support.landing import positions_of_branch

pytestmark = pytest.mark.timeout(400)


async def test_every_guarantee_holds_under_each_kind_of_fault(tmp_path, subtests):
    async with trial(tmp_path, seed=1, rate=60) as run:
        history = run.history
        await run.faults.strike(gap=1.5, enough=lambda: history.faults.total() == 10)
        # However slow the machine, there is something of each kind to check.
        await eventually(lambda: history.outcomes["answered"] > 500 and b"DONE" in run.cluster.journal.read_bytes())
        await eventually(
            lambda: all(run.cluster.journal.read_bytes().count(fate) > 2 for fate in (b"limited", b"killed")), 120
        )
        await eventually(lambda: b'"replies"' in run.cluster.journal.read_bytes(), 120)
        await eventually(lambda: len(positions_of_branch(run.cluster.origin)) > 1, 120, pause=0.5)
    assert check(history) == {}
    assert {"COOLDOWN", "RETRY"} <= {session["wakeReason"] for session in history.sessions.values()}
    assert len(history.faults) == 10
    counts = summary(run)
    assert all(counts[name] for name in ("acknowledged writes checked", "agent processes", "fires", "notes"))
    assert all(counts[name] for name in ("cards landed", "replies", "lines of output"))

    for spoil, guarantee in SPOILERS.items():
        with subtests.test(spoil.__name__):
            spoiled = deepcopy(history)
            spoil(spoiled)
            assert guarantee in check(spoiled)


async def test_the_checker_catches_a_removed_lock(tmp_path):
    async with trial(tmp_path, seed=2, rate=5, sabotage="remove_the_lock", patience=0) as run:
        scribe, texts = await run_of(run.cluster.org, team.SCRIBE), count()
        run.cluster.break_safeguard()

        async def two_notes_get_one_number():
            await run.calls.mutate("heartbeat", sessionId=scribe.id)
            writes = [run.calls.mutate("writeNote", scribe.org.token, text=f"Race {next(texts)}") for _ in range(10)]
            numbers = [result["note"]["number"] for result in await asyncio.gather(*writes) if result]
            return len(set(numbers)) < len(numbers)

        await eventually(two_notes_get_one_number)
    assert any("acknowledged but not stored" in line and "Race" in line for line in check(run.history)["no_write_lost"])


async def test_the_checker_catches_a_dropped_event(tmp_path):
    async with trial(tmp_path, seed=3, rate=60, sabotage="drop_an_event", patience=0) as run:
        run.cluster.break_safeguard()
        first = await eventually(lambda: run.history.streams and run.history.streams[0])
        await eventually(lambda: len(first.seen) > 50)
    found = check(run.history)["each_event_once"]
    assert any(first.name in line and "saw (41," in line and "history has (40," in line for line in found)


async def test_the_soak_sees_what_is_held_and_notices_growth(tmp_path):
    async with Cluster.running(tmp_path) as cluster:
        steady = await soak.sample(cluster)
        port = int(cluster.servers[0].url.rpartition(":")[2])
        held = [await asyncio.open_connection("127.0.0.1", port) for _ in range(50)]

        async def grown():
            found = soak.growing([steady] * 3 + [await soak.sample(cluster)])
            return all(any(f"server1's {kind}" in line for line in found) for kind in ("file handles", "connections"))

        await eventually(grown)
        for _, writer in held:
            writer.close()
    assert soak.growing([steady] * 4) == []


def lose_an_edit(history):
    next(result["card"] for result in history.acknowledged if "card" in result)["title"] = "Lost"


def lose_a_comment(history):
    next(result["comment"] for result in history.acknowledged if "comment" in result)["id"] = "bcm_lost"


def lose_a_note(history):
    for book in history.notebooks.values():
        book.clear()


def read_the_past(history):
    history.reads.append((next(iter(history.cards)), 2, 1))


def _a_run(history):
    process = next(process for process in history.processes if history.sessions[process.session]["cause"] == "WAKE")
    return history.sessions[process.session], process


def wake_twice(history):
    history.sessions["ses_twin"] = _a_run(history)[0] | {"id": "ses_twin"}


def start_twice(history):
    history.processes.append(_a_run(history)[1])


def let_a_process_outlive_its_session(history):
    session, process = _a_run(history)
    later = dict.fromkeys(["createdAt", "startedAt", "endedAt"], "2100-01-01T00:00:00Z")
    history.sessions["ses_next"] = session | later | {"id": "ses_next"}
    history.processes.append(Process("ses_next", 4_102_444_800, 4_102_444_801))
    process.last_at_work = 4_102_444_802


def work_on_after_a_reassignment(history):
    session, _ = _a_run(history)
    events = history.events[history.cards[session["cardId"]]["boardId"]]
    last = next(event for event in reversed(events) if event["cardId"] == session["cardId"] and event["snapshot"])
    taken = {"actor": {"id": "key_1"}, "snapshot": last["snapshot"] | {"assignee": "other"}}
    events.append(last | taken | {"at": "2099-01-01T00:00:00Z"})
    history.sessions = {session["id"]: session | {"endedAt": "2100-01-01T00:00:00Z"}}
    history.processes.clear()


def leave_a_card_unwoken(history):
    next(card for card in history.cards.values() if not card["assignee"] and not card["gate"])["assignee"] = "ann"


def retry_for_ever(history):
    session = _a_run(history)[0] | {"cardId": "crd_looping", "wakeReason": "RETRY", "stopReason": "signal_9"}
    for day in range(1, team.RETRIES + 3):
        times = dict.fromkeys(["createdAt", "startedAt", "endedAt"], f"2100-01-0{day}T00:00:00Z")
        history.sessions[f"ses_{day}"] = session | times | {"id": f"ses_{day}"}


def fire_twice(history):
    schedule = next(each for each in history.schedules if each["cron"] == team.HASTENED)
    history.hastened[schedule["id"]] = len(fires_of(history, schedule)) - 1
    history.maybe_hastened.clear()


def deliver_twice(history):
    history.streams[0].seen.insert(5, history.streams[0].seen[5])


def deliver_out_of_order(history):
    history.streams[0].seen.insert(5, history.streams[0].seen.pop(6))


def stop_delivering(history):
    del history.streams[0].seen[5:]


def land_twice(history):
    history.branch.landed.append(history.branch.landed[0])


def finish_without_landing(history):
    del history.branch.landed[0]


def land_without_the_work(history):
    history.branch.runs.clear()


def turn_the_branch_red(history):
    next(iter(history.branch.positions.values())).append("bad")


def move_the_branch_back(history):
    history.branch.positions = dict(reversed(history.branch.positions.items()))


def deliver_a_reply_to_nobody(history):
    reply = next(iter(history.replies.values()))
    reply["deliveredAt"] = "2100-01-01T00:00:00Z"
    history.replies_read.discard(reply["body"])


def finish_with_a_reply_unread(history):
    reply = next(iter(history.replies.values()))
    reply["deliveredAt"], history.cards[reply["cardId"]]["status"] = None, "DONE"


def _first_output(history):
    return next(each for entries in history.output.values() for each in entries if "Line 1\n" in each["text"])


def repeat_output(history):
    _first_output(history)["text"] *= 2


def skip_output(history):
    _first_output(history)["text"] = "Line 1\nLine 3\n"


def lose_the_end_of_output(history):
    for process in history.processes:
        process.lines += 100


SPOILERS = {
    **dict.fromkeys([land_twice, finish_without_landing, land_without_the_work], "each_card_lands_once"),
    **dict.fromkeys([turn_the_branch_red, move_the_branch_back], "branch_never_red"),
    **dict.fromkeys([deliver_a_reply_to_nobody, finish_with_a_reply_unread], "no_reply_lost"),
    **dict.fromkeys([repeat_output, skip_output, lose_the_end_of_output], "output_is_whole"),
    **dict.fromkeys([lose_an_edit, lose_a_comment, lose_a_note, read_the_past], "no_write_lost"),
    **dict.fromkeys([wake_twice, start_twice, let_a_process_outlive_its_session], "one_run_a_card"),
    work_on_after_a_reassignment: "one_run_a_card",
    leave_a_card_unwoken: "every_due_card_woken",
    retry_for_ever: "recovery_is_bounded",
    fire_twice: "each_fire_once",
    **dict.fromkeys([deliver_twice, deliver_out_of_order, stop_delivering], "each_event_once"),
}
