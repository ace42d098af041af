"""The board's side of the sync: making a card from texts on GitHub, and passing later ones on."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

from wakeboard.client import AsyncClient, Refusal, accepted
from wakeboard.client.syncs import SyncedCard
from wakeboard.client.text import one_line
from wakeboard.errors import UserError
from wakeboard.team import Team
from wakeboard.team.fields import fold
from wakeboard.worker.lease import persist
from wakeboard.worker.masking import Masker
from wakeboard.worker.turns import TurnOver

T = TypeVar("T")

_TITLE_CHARACTERS, _BRIEF_CHARACTERS = 200, 20_000
_PART_CHARACTERS = 18_000  # It leaves room for a heading, and for the opening of a brief.
# Ends the version of a text that became only a comment, so that it can still become a reply.
_ONLY_NOTED = "-noted"
_CLOSING_NOTE = "This card's closing note will be posted there as a comment, which anyone who can see it may read."


class CardRefused(UserError):
    """The server would not change one card. It may well change others."""


class Text(NamedTuple):
    """Something that a person with write access wrote."""

    key: str
    heading: str
    body: str


class _Part(NamedTuple):
    key: str
    version: str
    message: str


def digest(*values: object) -> str:
    return hashlib.sha256("\0".join(map(str, values)).encode()).hexdigest()[:16]


class Cards:
    def __init__(self, client: AsyncClient, team: Team, holder: str, masker: Masker) -> None:
        assert team.github and team.github_board
        self._client, self._holder, self._masker = client, holder, masker
        self._spec, self._owner = team.github, team.github_board
        self._board: str | None = None

    def key(self, kind: str, github_id: int) -> str:
        """GitHub's ids outlast the renaming of a repository."""
        return f"{urlsplit(self._spec.api_url).hostname}/{kind}/{github_id}"

    async def find(self, keys: Sequence[str]) -> dict[str, SyncedCard]:
        return await persist(lambda: self._client.syncs.cards(keys))

    async def unreported(self) -> list[SyncedCard]:
        return await persist(lambda: self._client.syncs.unreported(self._spec.identity))

    async def create(
        self,
        key: str,
        number: int,
        title: str,
        opening: str,
        texts: Sequence[Text],
        *,
        assignee: str | None = None,
        seen: Mapping[str, str] | None = None,
    ) -> dict[str, str]:
        """The brief has as many of the texts as fit. Returns what the card has seen, for `pass_on` to send the rest."""
        brief, seen = self._clean(f"{opening} {_CLOSING_NOTE}"), dict(seen or {})
        for part in self._parts(texts, {}):
            if len(longer := f"{brief}\n\n{part.message}") > _BRIEF_CHARACTERS:
                break
            brief, seen[part.key] = longer, part.version
        board = await self._board_id()
        answer = await persist(
            lambda: self._client.syncs.create_card(
                self._spec.identity,
                self._holder,
                key,
                address=str(number),
                title=one_line(self._clean(title))[:_TITLE_CHARACTERS] or f"{self._spec.repository}#{number}",
                body=brief,
                board=board,
                assignee=assignee or self._owner,
                labels=["github"],
                seen=seen,
            )
        )
        accepted(_while_held(answer))
        return seen

    async def pass_on(self, key: str, texts: Sequence[Text], seen: Mapping[str, str], *, as_replies: bool) -> None:
        """Send those that are new or have been edited. A reply wakes the card, and a comment does not."""
        for part in self._parts(texts, seen):
            version = part.version if as_replies else part.version + _ONLY_NOTED
            if seen.get(part.key) not in (part.version, version):
                await self.update(key, {part.key: version}, part.message, is_reply=as_replies)

    async def update(
        self,
        key: str,
        seen: Mapping[str, str],
        message: str | None = None,
        *,
        is_reply: bool = False,
        reported: datetime | None = None,
    ) -> None:
        name, cleaned = self._spec.identity, message and self._clean(message)
        answer = await persist(
            lambda: self._client.syncs.update_card(
                name, self._holder, key, seen=seen, message=cleaned, is_reply=is_reply, reported=reported
            )
        )
        if isinstance(refusal := _while_held(answer), Refusal):
            raise CardRefused(refusal.message)

    def _parts(self, texts: Sequence[Text], seen: Mapping[str, str]) -> list[_Part]:
        """A text on GitHub can be three times as long as one on the board."""
        parts = []
        for text in texts:
            body, version = self._clean(text.body), digest(text.body)
            is_edited = seen.get(text.key, version).removesuffix(_ONLY_NOTED) != version
            for start in range(0, len(body) or 1, _PART_CHARACTERS):
                heading = self._clean(text.heading) + (", continued" if start else ", as edited since" * is_edited)
                message = f"{heading}:\n\n{body[start : start + _PART_CHARACTERS]}"
                parts.append(_Part(f"{text.key}+{start}" if start else text.key, version, message))
        return parts

    def _clean(self, text: str) -> str:
        return self._masker.mask(text).replace("\0", "")

    async def _board_id(self) -> str:
        async def owner_id() -> str | None:
            ids = {fold(agent.name): agent.id async for agent in self._client.team.all()}
            return ids.get(fold(self._owner))

        self._board = self._board or await persist(owner_id)
        if self._board is None:
            raise UserError(f"The server has no agent named {self._owner!r}. Run `wakeboard apply` first.")
        return self._board


def _while_held(answer: T | Refusal) -> T | Refusal:
    if isinstance(answer, Refusal) and answer.code == "already_claimed":
        raise TurnOver
    return answer
