"""Holds a run's history to the guarantees. It uses none of the product's rules, so it cannot share their mistakes."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise

from tests.faults import team
from tests.support.landing import passes

# What a caller may be told during a fault. UNAUTHENTICATED is for a session that has ended.
_EXPECTED = {"answered", "unanswered", "UNAVAILABLE", "UNAUTHENTICATED"}
_WAIT_FOR_OUTPUT_SECONDS = 20  # After so long, a worker ends a session though it still holds some of its output.


def check(history):
    """The violations, by guarantee. Empty if all held."""
    checks = (no_write_lost, one_run_a_card, every_due_card_woken, each_fire_once, each_event_once, no_internal_error)
    checks += (recovery_is_bounded, each_card_lands_once, branch_never_red, no_reply_lost, output_is_whole)
    return {guarantee.__name__: found for guarantee in checks if (found := list(guarantee(history)))}


def no_write_lost(history):
    states, comments = defaultdict(dict), {}
    for board, events in history.events.items():
        if [event["number"] for event in events] != list(range(1, len(events) + 1)):
            yield f"the events of {board} are not numbered from 1 without gaps"
        counted = Counter(card["status"].lower() for card in history.cards.values() if card["boardId"] == board)
        if counted != +Counter(history.counts[board]):
            yield f"{board} counts {history.counts[board]} but holds {dict(counted)}"
    for event in history.all_events():
        if snapshot := event["snapshot"]:
            versions = states[event["cardId"]]
            if versions and snapshot["version"] < next(reversed(versions)):
                yield f"{event['cardId']} went back to version {snapshot['version']}"
            versions[snapshot["version"]] = snapshot
        if event["kind"] == "COMMENTED":
            comments[event["comment"]["id"]] = event["comment"]
    for card in history.cards.values():
        replayed = next(reversed(states[card["id"]].values()), None)
        if replayed is None or any(card[field] != replayed[field] for field in replayed.keys() - {"stage"}):
            yield f"history replays to {replayed}, but the card is {card}"

    notes = {(note["number"], note["sessionId"], note["text"]) for book in history.notebooks.values() for note in book}
    for result in history.acknowledged:
        match result:
            case {"card": card}:
                stored = states[card["id"]].get(card["version"], {})
                is_kept = card["id"] in history.cards and all(stored.get(f) == card[f] for f in ("title", "status"))
            case {"comment": comment}:
                is_kept = comments.get(comment["id"]) == comment
            case {"note": note}:
                is_kept = (note["number"], note["sessionId"], note["text"]) in notes
        if not is_kept:
            yield f"acknowledged but not stored: {result}"
    for card_id, acknowledged, read in history.reads:
        if read < acknowledged:
            yield f"{card_id} was read at version {read} after version {acknowledged} was acknowledged"

    # The load gives each card and comment a text of its own, so a repeat is one request that was carried out twice.
    texts = Counter(each["body"] for each in (*history.cards.values(), *comments.values()))
    yield from (
        f"{text!r} is stored {n} times"
        for text, n in texts.items()
        if n > 1 and text.startswith(("Card ", "Comment ", "Reply "))
    )
    for key, book in history.notebooks.items():
        if [note["number"] for note in book] != list(range(1, len(book) + 1)):
            yield f"the notes of {key} are not numbered from 1 without gaps"


def one_run_a_card(history):
    """Reviewers work on a card beside each other by design, so a review is compared with the same reviewer's."""
    # A scheduled run has let go of its card once it has finished it.
    let_go = {
        event["actor"]["id"]: _time(event["at"])
        for event in history.all_events()
        if event["kind"] == "MOVED" and event["snapshot"]["status"] == "DONE"
        if history.sessions.get(event["actor"]["id"], {}).get("cause") == "SCHEDULE"
    }
    processes, runs = defaultdict(list), defaultdict(list)
    for process in history.processes:
        processes[process.session].append(process)
    for session_id, found in processes.items():
        if len(found) > 1:
            yield f"{session_id} was run by {len(found)} processes"
        if not history.sessions.get(session_id, {}).get("startedAt"):
            yield f"a process ran {session_id}, which was never started"
    for session in sorted(history.sessions.values(), key=lambda session: _time(session["createdAt"])):
        if session["cardId"]:
            runs[session["cardId"], session["cause"] == "REVIEW" and session["agent"]].append(session)

    last_seen, handed_in = {}, set()
    for event in (event for event in history.all_events() if event["snapshot"]):
        before, after = last_seen.get(event["cardId"]), event["snapshot"]
        last_seen[event["cardId"]] = after
        if event["reason"] == "handed_in":
            handed_in.add(event["actor"]["id"])
        if before and event["actor"]["id"].startswith("key_"):
            for session in runs.get((event["cardId"], False), ()):
                is_live = _time(session["startedAt"]) < _time(event["at"]) < _time(session["endedAt"])
                if is_live and _is_taken_away(before, after, session["id"] in handed_in):
                    yield f"{session['id']} went on after an operator took {event['cardId']} from it"

    for (card_id, _), sessions in runs.items():
        for first, second in pairwise(sessions):
            if min(_time(first["endedAt"]), let_go.get(first["id"], _NEVER)) > _time(second["createdAt"]):
                yield f"{card_id} had two live sessions, {first['id']} and {second['id']}"
        busy_until, busy = 0, None
        for session in sessions:
            for process in processes[session["id"]]:
                if process.first_at_work < busy_until:
                    yield f"{card_id} had two processes at work, for {busy} and {session['id']}"
                until = min(process.last_at_work, let_go.get(session["id"], _NEVER))
                if until > busy_until:
                    busy_until, busy = until, session["id"]


def _is_taken_away(before, after, has_handed_in):
    """A block does not stop a run that has handed its card in and is only winding up, as a gated card's may be."""
    was_blocked = after["status"] == "BLOCKED" and before["status"] != "BLOCKED" and before["stage"] is None
    return (was_blocked and not has_handed_in) or before["assignee"] != after["assignee"]


def stuck(card):
    """Whether a card of the load's should not be like this once no session is live."""
    is_due = card["status"] == "TODO" and card["assignee"] not in (None, team.TIMER)
    return card["status"] == "DOING" or (is_due and (card["gate"] or {}).get("stage") != "BACKLOG")


def every_due_card_woken(history):
    for session in history.sessions.values():
        if not session["endedAt"]:
            yield f"{session['id']} of {session['agent']} is still {session['status']}"
    for card in history.cards.values():
        is_free = all(history.cards[blocker]["status"] == "DONE" for blocker in card["blockers"])
        if stuck(card) or (card["status"] == "BLOCKED" and not card["parked"] and is_free):
            yield f"nothing will move {card}"


def recovery_is_bounded(history):
    by_card = defaultdict(list)
    for session in sorted(history.sessions.values(), key=lambda session: _time(session["createdAt"])):
        if session["cause"] == "WAKE":
            by_card[session["cardId"]].append(session)
    # An operator's write gives a card its retries anew.
    written = defaultdict(list)
    for event in history.all_events():
        if event["actor"]["id"].startswith("key_") and event["kind"] in ("MOVED", "ASSIGNED"):
            written[event["cardId"]].append(_time(event["at"]))
    for card_id, sessions in by_card.items():
        used = 0
        for last, session in pairwise(sessions):
            ended, created = _time(last["endedAt"]), _time(session["createdAt"])
            if session["wakeReason"] not in ("RETRY", "COOLDOWN") or any(
                _time(last["createdAt"]) <= at <= created for at in written[card_id]
            ):
                used = 0
            elif last["stopReason"] != "worker_stopped":
                used += session["wakeReason"] == "RETRY"
                if used > team.RETRIES:
                    yield f"{card_id} was retried {used} times"
                if created - ended < team.BACKOFF_SECONDS - 0.001:
                    yield f"{session['id']} followed {last['id']} without a back-off"


def each_fire_once(history):
    for schedule in history.schedules:
        fires = fires_of(history, schedule)
        if schedule["cron"] == team.EVERY_MINUTE:
            for minute, count in Counter(_time(fire["at"]) // 60 for fire in fires).items():
                if count > 1:
                    yield f"{schedule['id']} fired {count} times in the minute from {minute * 60:.0f}"
        else:
            due = history.hastened[schedule["id"]]
            if not due <= len(fires) <= due + history.maybe_hastened[schedule["id"]]:
                yield f"{schedule['id']} was due {due} times and fired {len(fires)} times"
        started = sum("queued session" in fire["comment"]["body"] for fire in fires)
        sessions = sum(session["cardId"] == schedule["cardId"] for session in history.sessions.values())
        if started != sessions:
            yield f"{started} fires of {schedule['id']} made {sessions} sessions"


def fires_of(history, schedule):
    """Each fire leaves a comment, whether or not it starts a run."""
    comments = (e for e in history.all_events() if e["kind"] == "COMMENTED" and e["cardId"] == schedule["cardId"])
    return [event for event in comments if event["comment"]["body"].startswith("The schedule fired")]


def each_event_once(history):
    feeds = history.feeds
    for stream in history.streams:
        stored = feeds[stream.feed]
        due = stored[stream.after : None if stream.stays else stream.after + len(stream.seen)]
        wrong = next(((seen, right) for seen, right in zip(stream.seen, due, strict=False) if seen != right), None)
        if wrong:
            yield f"{stream.name} saw {wrong[0]} where the history has {wrong[1]}"
        elif len(stream.seen) < len(due):
            yield f"{stream.name} never saw {due[len(stream.seen)]}"
        elif any(mark[0] != number for number, mark in enumerate(stream.seen, stream.after + 1)):
            yield f"{stream.name} saw something again at the end"


def each_card_lands_once(history):
    """A reply reopens a card that has landed, so it has a commit for each time that it became done."""
    commits, handed_in_by, finishers = defaultdict(list), {}, defaultdict(list)
    for card_id, commit in history.branch.landed:
        commits[card_id].append(commit)
    last_status = {}
    for event in (event for event in history.all_events() if event["snapshot"]):
        card_id, status = event["cardId"], event["snapshot"]["status"]
        if event["reason"] == "handed_in":
            handed_in_by[card_id] = event["actor"]["id"]
        if status == "DONE" != last_status.get(card_id) and event["snapshot"]["assignee"] in team.CODERS:
            finishers[card_id].append(handed_in_by.get(card_id))
        last_status[card_id] = status
    for card_id in commits.keys() | finishers.keys():
        if len(commits[card_id]) != len(finishers[card_id]):
            yield f"{card_id} became done {len(finishers[card_id])} times, and landed {len(commits[card_id])} times"
        elif commits[card_id][-1] != history.cards[card_id]["change"]["landedAs"]:
            yield f"{card_id} landed as {commits[card_id][-1]}, but says {history.cards[card_id]['change']}"
        for session_id in set(finishers[card_id]) - history.branch.runs:
            yield f"{card_id} is done, but the branch lacks the work of {session_id}"


def branch_never_red(history):
    branch = history.branch
    for commit, names in branch.positions.items():
        if not passes(names):
            yield f"the branch stood at {commit}, where the check fails"
    if [commit for commit in branch.ancestors if commit in branch.positions] != list(branch.positions):
        yield "the branch has moved other than forward"


def no_reply_lost(history):
    """A reply to a card that is still open can wait for its next run."""
    for reply_id, reply in history.replies.items():
        if reply["deliveredAt"] and reply["body"] not in history.replies_read:
            yield f"{reply_id} on {reply['cardId']} counts as delivered, but no process read it"
        if not reply["deliveredAt"] and history.cards[reply["cardId"]]["status"] == "DONE":
            yield f"{reply['cardId']} is done, and {reply_id} was never delivered"


def output_is_whole(history):
    """What a killed worker still held is lost, so a run whose end no worker reported may lack its last lines."""
    for session_id, entries in history.output.items():
        if [(each["number"], each["omittedBefore"]) for each in entries] != [(n + 1, 0) for n in range(len(entries))]:
            yield f"the entries of {session_id} are not numbered from 1 without gaps"
        if (lines := _lines_in(entries)) != list(range(1, len(lines) + 1)):
            yield f"the output of {session_id} has a gap or a repeat: {lines}"
    followed = {stream.feed: stream for stream in history.streams if stream.saw_the_end}
    for process in history.processes:
        session, entries = history.sessions.get(process.session), history.output.get(process.session, [])
        if not session or not re.fullmatch(r"end_turn|rate_limited|exit_\d+|signal_\d+", session["stopReason"] or ""):
            continue
        if _time(session["endedAt"]) - process.last_at_work >= _WAIT_FOR_OUTPUT_SECONDS:
            continue
        if len(_lines_in(entries)) < process.lines:
            yield f"{session['id']} printed {process.lines} lines, of which {len(_lines_in(entries))} are stored"
        if (stream := followed.get(f"output of {session['id']}")) and len(stream.seen) < len(entries):
            yield f"{stream.name} was told of the end before it had seen everything"


def _lines_in(entries):
    return [int(number) for number in re.findall(r"Line (\d+)\n", "".join(entry["text"] for entry in entries))]


def no_internal_error(history):
    yield from (f"{count} answers of {code}" for code, count in history.outcomes.items() if code not in _EXPECTED)
    yield from history.crashes


_NEVER = float("inf")


def _time(text):
    return datetime.fromisoformat(text).timestamp() if text else _NEVER
