"""The mixed load: operators' writes and reads at a set rate, work and replies for the agents, notes and schedules."""

import asyncio
from collections import deque
from itertools import count

import asyncpg

from tests.faults import team
from tests.faults.calls import insist
from wakeboard.models.storage.database import OUTAGES

_OPEN_CARDS = """query($board: ID, $agent: String) { r: board(ref: $board) {
    cards(assignee: $agent, status: [TODO, DOING, BLOCKED]) { nodes { id parked wokenSessionId gate { stage } } } } }"""
_BOARD = """query($board: ID) { r: board(ref: $board) { counts { todo doing blocked done }
    cards(status: [DOING], first: 10) { nodes { id title waiting { reason } } } } }"""
# Cron cannot fire more often than each minute, so a schedule whose next fire is far off has it brought forward.
_HASTEN = """UPDATE schedules SET next_fire_at = now() + interval '1.2 seconds'
             WHERE id = $1 AND next_fire_at > now() + interval '1 minute' RETURNING true"""
_MOST_UNDER_WAY = 100


class Load:
    def __init__(self, cluster, calls, history, luck, rate, pause):
        """`pause` is the mean time between two looks at an agent's cards, which sets how much the agents run."""
        self._cluster, self._calls, self._history, self._luck, self._rate = cluster, calls, history, luck, rate
        self._boards, self._pause = cluster.team.boards, pause
        self._numbers = count(1)
        self._recent = deque(maxlen=20)  # Few, so that writes through both servers meet on one card.
        self._versions = {}
        self._scribe_token = None

    async def run(self):
        """Until cancelled."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._keep_scribe())
            for owner, agents in team.BOARDS.items():
                for agent in agents:
                    group.create_task(self._feed(owner, agent))
            for schedule in self._cluster.team.schedules:
                if schedule["cron"] == team.HASTENED:
                    group.create_task(self._hasten(schedule["id"]))
            await self._operate(group)

    async def _operate(self, group):
        mix = {self._create: 10, self._comment: 30, self._edit: 20, self._note: 15, self._read: 15, self._look: 10}
        room, loop = asyncio.Semaphore(_MOST_UNDER_WAY), asyncio.get_running_loop()
        due = loop.time()
        while True:
            due = max(due + 1 / self._rate, loop.time() - 0.5)
            await asyncio.sleep(due - loop.time())
            await room.acquire()
            (operation,) = self._luck.choices(list(mix), list(mix.values())) if self._recent else [self._create]
            group.create_task(operation()).add_done_callback(lambda _: room.release())

    def _unique(self, word):
        return f"{word} {next(self._numbers)}"

    def _busy_board(self):
        return self._boards[self._luck.choice(team.BUSY_BOARDS)]

    async def _new_card(self, board, **fields):
        """After a lost reply it asks again with the same key, which must not make a second card."""
        key = self._unique("Card")
        made = await insist(
            lambda: self._calls.mutate("createCard", board=board, title=key, key=key, body=key, **fields), tries=3
        )
        return made and made["card"]["id"]

    async def _create(self):
        if card_id := await self._new_card(self._busy_board()):
            self._recent.append(card_id)

    async def _comment(self):
        await self._calls.mutate("commentOnCard", cardId=self._luck.choice(self._recent), body=self._unique("Comment"))

    async def _edit(self):
        card_id = self._luck.choice(self._recent)
        if edited := await self._calls.mutate("editCard", cardId=card_id, title=self._unique("Title")):
            self._versions[card_id] = max(self._versions.get(card_id, 0), edited["card"]["version"])

    async def _note(self):
        if self._scribe_token:
            scope = "BOARD" if self._luck.random() < 0.2 else "TREE"
            await self._calls.mutate("writeNote", self._scribe_token, text=self._unique(scope), scope=scope)

    async def _read(self):
        card_id = self._luck.choice(self._recent)
        known = self._versions.get(card_id, 0)
        if card := await self._calls.query("query($id: ID!) { r: card(id: $id) { version } }", id=card_id):
            self._history.reads.append((card_id, known, card["version"]))

    async def _look(self):
        await self._calls.query(_BOARD, board=self._busy_board())

    async def _feed(self, owner, agent):
        """Keep an agent supplied with cards and revive those that are parked, as an eager operator would."""
        board, depth = self._boards[owner], 1 if owner == agent else 2
        lately = deque(maxlen=3)  # Between them, these are running, parked, waiting, being landed and done.
        while True:
            if found := await self._calls.query(_OPEN_CARDS, board=board, agent=agent):
                cards = found["cards"]["nodes"]
                for card in cards:
                    if card["parked"]:
                        await self._calls.mutate("updateCard", cardId=card["id"], status="TODO")
                    elif card["wokenSessionId"] and self._luck.random() < 0.02:
                        await self._calls.mutate("cancelSession", sessionId=card["wokenSessionId"])
                    elif card["wokenSessionId"] and self._luck.random() < 0.08:
                        await self._take_away(owner, card["id"])
                lately.extend(card["id"] for card in cards if card["id"] not in lately)
                if lately and self._luck.random() < 0.2:
                    await self._calls.mutate(
                        "replyToCard", cardId=self._luck.choice(lately), body=self._unique("Reply")
                    )
                if len(cards) < depth and self._luck.random() < 0.5:
                    await self._hand_over(owner, agent, [card["id"] for card in cards if self._luck.random() < 0.5])
            await asyncio.sleep(self._luck.uniform(0.4, 1.6) * self._pause)

    async def _take_away(self, owner, card_id):
        """Block or reassign a card that is likely to be running."""
        if self._luck.random() < 0.5:
            await self._calls.mutate("updateCard", cardId=card_id, status="BLOCKED", note="Wait")
        else:
            await self._calls.mutate("assignCard", cardId=card_id, assignee=self._luck.choice(team.BOARDS[owner]))

    async def _hand_over(self, owner, agent, blockers):
        board = self._boards[owner]
        if owner != team.GATED:
            card_id = await self._new_card(board, assignee=agent, blockedBy=blockers)
        elif card_id := await self._new_card(board):
            await self._calls.mutate("planCard", cardId=card_id, criteria="It works", assignee=agent)
        if card_id and owner in team.BUSY_BOARDS:
            self._recent.append(card_id)

    async def _keep_scribe(self):
        """One session after another, each ended well before its tree is full of notes."""
        while True:
            if made := await self._calls.mutate("createSession", agent=team.SCRIBE, message="Take notes"):
                await self._run_scribe(made["session"]["id"])
            await asyncio.sleep(0.3)

    async def _run_scribe(self, session_id):
        started = await insist(lambda: self._calls.mutate("startSession", sessionId=session_id, attempt="only"))
        self._scribe_token = started and started["token"]
        for _ in range(10):
            await asyncio.sleep(1)
            if await self._calls.mutate("heartbeat", sessionId=session_id) == {}:
                break
        self._scribe_token = None
        await self._calls.mutate("endSession", sessionId=session_id, stopReason="end_turn")

    async def _hasten(self, schedule_id):
        while True:
            try:
                connection = await asyncpg.connect(self._cluster.services.database_url)
                try:
                    self._history.maybe_hastened[schedule_id] += 1
                    hastened = await connection.fetchval(_HASTEN, schedule_id)
                    self._history.maybe_hastened[schedule_id] -= 1
                    self._history.hastened[schedule_id] += bool(hastened)
                finally:
                    connection.terminate()
            except OUTAGES:
                pass
            await asyncio.sleep(self._luck.uniform(2, 5))
