"""Lets the cluster come to rest, then reads all that it holds into the history, through the API and git."""

import asyncio
import re
import time

import msgspec

from tests.faults import team
from tests.faults.calls import insist
from tests.faults.checker import stuck
from tests.faults.history import Branch, Process
from tests.support.landing import LAND, landed_commits, positions_of_branch
from tests.support.repositories import git

_CARD = "id boardId title body status assignee version parked blockers blockedBy gate { stage } change { landedAs }"
_EVENT = """number kind reason at cardId sessionId actor { id } comment { id cardId body }
            snapshot { title status assignee version stage }"""
_OUTPUT = "output(first: 500, after: $after) { nodes { cursor number text omittedBefore } }"
_SESSION = "id agent cause status cardId stopReason wakeReason createdAt startedAt endedAt"


class Ending:
    def __init__(self, cluster, calls, history):
        self._cluster, self._calls, self._history = cluster, calls, history
        self._boards = cluster.team.boards
        self._cursors = {}

    async def settle_and_read(self, patience):
        """What is still unfinished after `patience` seconds is left for the checker to find."""
        history, deadline = self._history, time.monotonic() + patience
        history.schedules = self._cluster.team.schedules
        await self._stop_schedules(deadline)
        # Cards and history are compared, so they must be of one moment. A late digest makes it start over.
        while True:
            while time.monotonic() < deadline and not await self._is_at_rest():
                await asyncio.sleep(0.5)
            await self._read_new_events()
            await self._read_state()
            is_busy = any(not session["endedAt"] for session in history.sessions.values())
            if not (await self._read_new_events() or is_busy) or time.monotonic() > deadline:
                break
        self._read_journal()
        await self._read_notes()
        await self._read_replies()
        await self._read_output()
        self._read_branch()
        lengths = {feed: len(marks) for feed, marks in history.feeds.items()}
        deadline = time.monotonic() + patience
        for stream in history.streams:
            while stream.stays and (stream.seen[-1][0] if stream.seen else stream.after) < lengths[stream.feed]:
                if time.monotonic() > deadline:
                    break
                await asyncio.sleep(0.1)
        self._read_logs()

    async def _ask(self, document, **variables):
        answer = await insist(lambda: self._calls.query(document, seconds=60, **variables), tries=20)
        assert answer is not None, f"no answer to {document}"
        return answer

    async def _all(self, field, arguments, selection, board=None, after=None):
        """Every node of a connection, and the last cursor."""
        page = f"{field}({arguments} first: 500, after: $after) {{ nodes {{ {selection} }} pageInfo {{ endCursor }} }}"
        body = f'board(ref: "{board}") {{ page: {page} }}' if board else page
        nodes = []
        while True:
            answer = await self._ask(f"query($after: String) {{ r: {body} }}", after=after)
            answer = answer.get("page", answer)
            nodes += answer["nodes"]
            after = answer["pageInfo"]["endCursor"] or after
            if len(answer["nodes"]) < 500:
                return nodes, after

    async def _stop_schedules(self, deadline):
        # A pause would void a fire that is due, so those that were hastened get their time first.
        while time.monotonic() < deadline:
            schedules, _ = await self._all("schedules", "", "cron nextFireAt")
            if all("-02-29T00:00:00" in each["nextFireAt"] for each in schedules if each["cron"] == team.HASTENED):
                break
            await asyncio.sleep(0.3)
        for schedule in self._history.schedules:
            await insist(lambda id=schedule["id"]: self._calls.mutate("updateSchedule", scheduleId=id, paused=True), 3)

    async def _is_at_rest(self):
        live, _ = await self._all("sessions", "status: [QUEUED, RUNNING],", "id agent")
        for session in live:
            if session["agent"] == team.SCRIBE:  # Its gateway was the load, which has stopped.
                await self._calls.mutate("cancelSession", sessionId=session["id"])
        if live:
            return False
        for owner, agents in team.BOARDS.items():
            for agent in agents:
                arguments = f'assignee: "{agent}", status: [TODO, DOING],'
                if any(map(stuck, (await self._all("cards", arguments, _CARD, self._boards[owner]))[0])):
                    return False
        return True

    async def _read_new_events(self):
        found = 0
        for board in self._boards.values():
            events, self._cursors[board] = await self._all("events", "", _EVENT, board, self._cursors.get(board))
            self._history.events.setdefault(board, []).extend(events)
            found += len(events)
        return found

    async def _read_state(self):
        history = self._history
        history.sessions = {session["id"]: session for session in (await self._all("sessions", "", _SESSION))[0]}
        for board in self._boards.values():
            history.cards |= {card["id"]: card for card in (await self._all("cards", "", _CARD, board))[0]}
            document = "query($board: ID) { r: board(ref: $board) { counts { todo doing blocked done } } }"
            history.counts[board] = (await self._ask(document, board=board))["counts"]

    async def _read_notes(self):
        writers = {result["note"]["sessionId"] for result in self._history.acknowledged if "note" in result}
        for argument, key in [("board", self._boards["boss"]), *(("sessionId", writer) for writer in writers)]:
            notes, _ = await self._all("allNotes", f'{argument}: "{key}",', "number sessionId text")
            self._history.notebooks[key] = notes

    async def _read_replies(self):
        for event in self._history.all_events():
            if event["kind"] == "COMMENTED" and event["reason"] == "reply":
                document = "query($id: ID!) { r: node(id: $id) { ... on Comment { cardId body deliveredAt } } }"
                self._history.replies[event["comment"]["id"]] = await self._ask(document, id=event["comment"]["id"])

    async def _read_output(self):
        document = f"query($id: ID!, $after: String) {{ r: session(id: $id) {{ {_OUTPUT} }} }}"
        for session_id in (key for key, session in self._history.sessions.items() if session["startedAt"]):
            entries = self._history.output[session_id] = []
            while True:
                after = entries[-1]["cursor"] if entries else None
                entries += (page := (await self._ask(document, id=session_id, after=after))["output"]["nodes"])
                if len(page) < 500:
                    break

    def _read_branch(self):
        origin = self._cluster.origin
        if positions := positions_of_branch(origin):
            self._history.branch = Branch(
                landed=landed_commits(origin),
                positions={commit: git(origin, "ls-tree", "--name-only", commit).split() for commit in positions},
                ancestors=git(origin, "rev-list", "--reverse", "--topo-order", LAND).split(),
                runs=set(re.findall(r"ses_\w+", git(origin, "ls-tree", "--name-only", LAND, "runs/"))),
            )

    def _read_journal(self):
        history, processes = self._history, {}
        lines = self._cluster.journal.read_bytes().splitlines() if self._cluster.journal.exists() else []
        for entry in map(msgspec.json.decode, lines):
            key = entry["session"], entry["process"]
            process = processes.setdefault(key, Process(entry["session"], entry["at"], entry["at"]))
            process.last_at_work, process.lines = entry["at"], process.lines + 1
            history.replies_read.update(entry.get("replies", ()))
            if "acknowledged" in entry:
                history.acknowledged.append(entry["acknowledged"])
            elif "error" in entry:
                history.outcomes[entry["error"]] += 1
        history.processes = list(processes.values())

    def _read_logs(self):
        for program in (*self._cluster.servers, *self._cluster.workers):
            for line in re.findall(r"^.*Traceback \(most recent call last\).*$", program.log_path.read_text(), re.M):
                self._history.crashes.append(f"{program.name} logged: {line[:150]} ... {line[-250:]}")
