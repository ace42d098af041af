"""A finished card's result goes back as a comment, and closes its issue if the work has landed."""

from wakeboard.client.syncs import SyncedCard
from wakeboard.team import Team
from wakeboard.worker.github.api import Api, Rejected
from wakeboard.worker.github.cards import CardRefused, Cards, digest
from wakeboard.worker.github.issues import Issues
from wakeboard.worker.github.markup import code_block, code_span
from wakeboard.worker.github.payloads import Issue
from wakeboard.worker.github.threads import post_once, read_thread
from wakeboard.worker.masking import Masker, secrets_of

_GONE = (404, 410)
# After this many, the cause is most likely the token, and the rest would fail too.
_MOST_FAILURES = 5
_MOST_NAMED = 20


class Results:
    def __init__(self, api: Api, cards: Cards, issues: Issues, team: Team) -> None:
        self._api, self._cards, self._issues = api, cards, issues
        self._must_land = any(repository.land for repository in team.repositories)
        self._masker = Masker(secrets_of(None, {}, team.secret_names))

    async def send(self) -> dict[str, str]:
        """Returns the problems that need a person."""
        problems = {}
        for done in await self._cards.unreported():
            try:
                await self._send(done)
            except (CardRefused, Rejected) as error:
                problems[done.card.id] = f"The result of card #{done.card.number} has yet to reach GitHub. {error}"
                if len(problems) == _MOST_FAILURES:
                    break
        return problems

    async def _send(self, done: SyncedCard) -> None:
        key, completed_at = done.key, done.card.completed_at
        assert completed_at
        mark = f"result-{digest(key, completed_at.timestamp())}"
        issue = await self._issue_of(done)
        if issue is None:
            message = "The result was not sent to GitHub, where its issue has been deleted or moved."
            return await self._cards.update(key, {"unsent": mark}, message, reported=completed_at)
        thread, is_issue = await read_thread(self._api, issue.number), issue.pull_request is None
        if is_issue:  # A comment that came at the last moment reopens the card, and must not be closed over.
            await self._issues.follow(issue, (await self._cards.find([key]))[key], thread)
        done = (await self._cards.find([key]))[key]
        if done.card.completed_at != completed_at or not done.work.finished:
            return None

        paragraphs = self._describe(done)
        may_close = is_issue and self._issues.is_wanted(issue)
        why_open = self._why_open(done)
        if may_close and why_open:
            paragraphs.append(f"This issue stays open, since {why_open}. A comment here sends the card back to work.")
        elif may_close:
            paragraphs.append("To ask for more, reopen this issue and say what is missing.")
        await post_once(self._api, thread, mark, "\n\n".join(paragraphs))
        if may_close and not why_open:
            await self._api.write(Issue, "PATCH", f"issues/{issue.number}", state="closed", state_reason="completed")
        return await self._cards.update(key, {}, reported=completed_at)

    async def _issue_of(self, done: SyncedCard) -> Issue | None:
        """For the card of a review or a check, the pull request in its role as an issue."""
        try:
            issue = await self._api.get(Issue, f"issues/{int(done.address)}")
        except Rejected as error:
            if error.status not in _GONE:
                raise
            # A token that has lost the whole repository gets 404 as well. Then this raises, and the result waits.
            await self._api.get(list[Issue], "issues", per_page=1)
            return None
        has_moved = issue.pull_request is None and self._issues.key_of(issue) != done.key
        return None if has_moved else issue

    def _describe(self, done: SyncedCard) -> list[str]:
        card, work = done.card, done.work
        paragraphs = [f"Card {card.number} {'is done' if card.outcome == 'COMPLETED' else 'was cancelled'}."]
        if card.note and card.note.strip():
            paragraphs.append(code_block(self._masker.mask(card.note)))
        if work.landed_as:
            paragraphs.append(f"Landed as {_listed(work.landed_as)}.")
        if work.unlanded_branches:
            paragraphs.append(f"Not landed: {_listed([code_span(branch) for branch in work.unlanded_branches])}.")
        return paragraphs

    def _why_open(self, done: SyncedCard) -> str | None:
        if done.card.outcome != "COMPLETED":
            return "the work was not completed"
        if done.work.given_up:
            return "some of the work was cancelled"
        if done.work.unlanded_branches:
            return "some of the work has not landed"
        return "nothing has landed for it" if self._must_land and not done.work.landed_as else None


def _listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
