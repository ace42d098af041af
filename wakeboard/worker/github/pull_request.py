"""One open pull request follows the `land` branch into the base. Nothing here pushes or merges: the queue lands."""

import re
from typing import NamedTuple
from urllib.parse import quote

from wakeboard.errors import UserError
from wakeboard.team.github import GitHubSpec
from wakeboard.worker.github.api import Api, Rejected
from wakeboard.worker.github.markup import code_span
from wakeboard.worker.github.payloads import PullRequest, Ref
from wakeboard.worker.github.unmerged import LandedCard, changes_nothing, unmerged_cards
from wakeboard.worker.worktrees import Repository
from wakeboard.worker.worktrees.repository import FETCHED

# What people write outside these marks is kept.
_START, _END = "<!-- wakeboard:cards -->", "<!-- /wakeboard:cards -->"
_OUR_SECTION = re.compile(f"{_START}.*?{_END}", re.DOTALL)
# A description has at most 65,536 characters.
_LIST_CHARACTERS = 40_000
_RECENT = 20


class _Proposal(NamedTuple):
    cards: list[LandedCard]
    changes_nothing: bool
    # A person has closed a pull request that had all these cards.
    is_declined: bool


class LandingPullRequest:
    def __init__(self, api: Api, spec: GitHubSpec, repository: Repository) -> None:
        assert repository.spec.land and repository.spec.base
        self._api, self._spec, self._repository = api, spec, repository
        self._land, self._base = repository.spec.land, repository.spec.base
        self._last: tuple[object, _Proposal | None] | None = None

    async def follow(self) -> PullRequest | None:
        """Returns the pull request that is open, unless GitHub has yet to move it to the branch's tip."""
        land, base = await self._tip(self._land), await self._tip(self._base)
        head = f"{self._spec.repository.partition('/')[0]}:{self._land}"
        newest_first = {"state": "all", "sort": "created", "direction": "desc"}
        pulls = await self._api.get(
            list[PullRequest], "pulls", head=head, base=self._base, per_page=_RECENT, **newest_first
        )
        pull = next((each for each in pulls if each.state == "open"), None)
        closed = [each for each in pulls if each.state != "open"]

        situation = land, base, closed, await self._repository.commit(f"{FETCHED}/{self._land}")
        if self._last is None or self._last[0] != situation:  # So an idle poll fetches nothing.
            self._last = situation, await self._work_out(closed)
        proposal = self._last[1]
        if proposal is None:
            return None
        if proposal.changes_nothing:
            if pull:
                await self._api.write(PullRequest, "PATCH", f"pulls/{pull.number}", state="closed")
            return None
        if pull is None:
            if proposal.cards and not proposal.is_declined:
                # GitHub refuses a second open one for the same branches, so no crash or rival can make two.
                title, body = f"Merge {self._land} into {self._base}", _section(proposal.cards)
                await self._api.write(PullRequest, "POST", "pulls", title=title, body=body, head=head, base=self._base)
            return None
        if (body := _with_section(pull.body or "", proposal.cards)) != pull.body:
            await self._api.write(PullRequest, "PATCH", f"pulls/{pull.number}", body=body)
        return pull if pull.head.sha == land else None

    async def _tip(self, branch: str) -> str | None:
        try:
            return (await self._api.get(Ref, f"git/ref/heads/{quote(branch)}")).object.sha
        except Rejected as error:
            if error.status != 404:
                raise
            return None

    async def _work_out(self, closed: list[PullRequest]) -> _Proposal | None:
        """None while the remote has no `land` branch, as when GitHub has deleted it after a merge."""
        repository = self._repository
        await repository.fetch()
        base, land = await repository.commits(f"{FETCHED}/{self._base}", f"{FETCHED}/{self._land}")
        if land is None:
            return None
        if base is None or await self._tip(self._land) is None:
            raise UserError(
                f"No pull request can be opened, since {self._spec.repository} lacks {self._land} or {self._base}."
                f" Check that the remote {repository.spec.remote} is that repository, and has both."
            )
        cards = await unmerged_cards(repository, base, land, [each.head.sha for each in closed if each.merged_at])
        declined = await repository.commits(*[each.head.sha for each in closed[:1] if not each.merged_at])
        is_declined = bool(cards) and any([await repository.is_ancestor(cards[0].commit, c) for c in declined if c])
        return _Proposal(cards, await changes_nothing(repository, base, land), is_declined)


def _with_section(body: str, cards: list[LandedCard]) -> str:
    section = _section(cards)
    replaced, count = _OUR_SECTION.subn(lambda _: section, body, count=1)
    return replaced if count else f"{body.replace(_START, '')}\n\n{section}".lstrip()


def _section(cards: list[LandedCard]) -> str:
    lines: list[str] = []
    room = _LIST_CHARACTERS
    for card in reversed(cards):
        line = f"- {card.commit} {code_span(card.title)}"
        if (room := room - len(line)) < 0:
            lines.append(f"- and {len(cards) - len(lines):,} more")
            break
        lines.append(line)
    heading = "1 card has" if len(cards) == 1 else f"{len(cards):,} cards have"
    advice = "A review that requests changes becomes a card, and so does a failed check."
    return "\n\n".join([_START, f"{heading} landed on this branch.", "\n".join(lines), advice, _END])
