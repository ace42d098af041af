"""Calls to the cluster. Not the product's client, whose retries would hide what each request was told."""

import asyncio
from collections import Counter

import aiohttp
import msgspec

CARD = "card { id version status title }"
SELECTIONS = {
    "createCard": f"... on CardCreated {{ {CARD} }}",
    **dict.fromkeys(["commentOnCard", "replyToCard"], "... on CommentAdded { comment { id cardId body } }"),
    "writeNote": "... on NoteWritten { note { number sessionId text } }",
    "startSession": "... on SessionStarted { token }",
    "updateSchedule": "__typename",
} | dict.fromkeys(
    ["createSession", "heartbeat", "endSession", "cancelSession"], "... on SessionChanged { session { id } }"
)
# A server that is frozen must not take up every caller.
_MOST_WAITING = 40


class Calls:
    def __init__(self, http, cluster, history, luck):
        self.http, self.entrances, self.token = http, cluster.entrances, cluster.org.token
        self._history, self._luck = history, luck
        self._waiting = Counter()

    async def query(self, document, token=None, seconds=5, **variables):
        """The field `r` of the answer, or None if there was none."""
        entrance = self._luck.choice(self.entrances)
        if self._waiting[entrance] >= _MOST_WAITING:
            entrance = min(self.entrances, key=self._waiting.__getitem__)
        self._waiting[entrance] += 1
        try:
            async with self.http.post(
                f"{entrance}/graphql",
                data=msgspec.json.encode({"query": document, "variables": variables}),
                headers={"Authorization": f"Bearer {token or self.token}", "Content-Type": "application/json"},
                timeout=aiohttp.ClientTimeout(seconds),
            ) as response:
                reply = msgspec.json.decode(await response.read())
        except (aiohttp.ClientError, OSError):
            self._history.outcomes["unanswered"] += 1
            return None
        finally:
            self._waiting[entrance] -= 1
        if errors := reply.get("errors"):
            self._history.outcomes[errors[0]["extensions"]["code"]] += 1
            return None
        self._history.outcomes["answered"] += 1
        return reply["data"]["r"]

    async def mutate(self, name, token=None, **input):
        """The result, which is empty for a refusal, or None if the write may or may not have been made."""
        selection = SELECTIONS.get(name, f"... on CardChanged {{ {CARD} }}")
        document = f"mutation($i: {name[0].upper()}{name[1:]}Input!) {{ r: {name}(input: $i) {{ {selection} }} }}"
        result = await self.query(document, token, i=input)
        if result and result.keys() & {"card", "comment", "note"}:
            self._history.acknowledged.append(result)
        return result


async def insist(call, tries=200):
    """Repeat a call that is safe to repeat until it is answered."""
    for _ in range(tries):
        if (result := await call()) is not None:
            return result
        await asyncio.sleep(0.3)
    return None
