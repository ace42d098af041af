"""A review that requests changes, or a failed check, becomes a card. Its work then lands as any card's does."""

from typing import NamedTuple

from wakeboard.client.text import one_line
from wakeboard.worker.github.api import Api, Rejected
from wakeboard.worker.github.cards import Cards, Text, digest
from wakeboard.worker.github.payloads import CheckRuns, LineComment, PullRequest, Review, Statuses

# A reply renews a card's allowances, so without a limit a check that agents cannot mend would keep them going for ever.
MOST_ATTEMPTS = 3
_FAILED = ("failure", "timed_out", "startup_failure", "error")
_PASSED = ("success", "neutral", "skipped")
_MOST_NAMED = 20
_NO_PUSHING = "Work that lands joins the pull request by itself, so push nothing."


class _Check(NamedTuple):
    name: str
    result: str | None
    url: str | None


async def bring_in_reviews(api: Api, cards: Cards, pull: PullRequest) -> dict[str, str]:
    """Returns the problems that need a person."""
    standing: list[Review] = []
    for review in await api.all(list[Review], f"pulls/{pull.number}/reviews"):
        if review.state == "APPROVED":
            standing = [each for each in standing if each.user != review.user]
        elif review.state == "CHANGES_REQUESTED":
            standing.append(review)
    known = await cards.find([cards.key("review", review.id) for review in standing])
    problems = {}
    for review in standing:
        key = cards.key("review", review.id)
        if key in known and known[key].work.finished:
            continue
        if not (review.user and await api.can_write(review.user)):
            problems[f"reviews-{pull.id}"] = (
                f"{review.html_url} requests changes and has no card, since its author has no write access."
                " Request them in a review of your own if you agree, and dismiss that one."
            )
            continue
        texts = [Text("review", f"The review, by {review.user.login}", review.body)] if review.body.strip() else []
        for each in await api.all(list[LineComment], f"pulls/{pull.number}/reviews/{review.id}/comments"):
            place = f"{one_line(each.path)[-300:]}{f', line {each.original_line}' if each.original_line else ''}"
            texts += [Text(f"comment-{each.id}", f"On {place}", each.body)] if each.user == review.user else []
        title = f"Make the changes that {review.user.login} requests on pull request {pull.number}"
        opening = f"This card stands for the review {review.html_url}. {_NO_PUSHING}"
        seen = known[key].seen if key in known else await cards.create(key, pull.number, title, opening, texts)
        await cards.pass_on(key, texts, seen, as_replies=True)
    return problems


async def bring_in_checks(api: Api, cards: Cards, pull: PullRequest) -> dict[str, str]:
    """A pull request has one card for all its checks. Returns the problems that need a person."""
    checks, key, head = await _checks_of(api, pull.head.sha), cards.key("checks", pull.id), pull.head.sha
    failed = sorted((check for check in checks if check.result in _FAILED), key=lambda check: check.name)
    known = (await cards.find([key])).get(key)
    attempts = int(known.seen["attempts"]) if known else 0
    if not failed:
        if attempts and checks and all(check.result in _PASSED for check in checks):
            await cards.update(key, {"attempts": "0"})
        return {}

    # Only names and links. What a check prints can be anyone's text.
    named = [f"- {one_line(check.name)[:200]} {one_line(check.url or '')[:500]}" for check in failed[:_MOST_NAMED]]
    news = "\n".join([f"These checks fail on {head}:", "", *named])
    seen = {"head": head, "failed": digest(*(check.name for check in failed))}
    if known is None:
        title = f"Make the checks pass on pull request {pull.number}"
        opening = f"{news}\n\n{_NO_PUSHING} This card stands for {pull.html_url}."
        await cards.create(key, pull.number, title, opening, [], seen=seen | {"attempts": "1"})
    elif not known.work.finished or (attempts and known.seen["head"] == head):
        if seen.items() - known.seen.items():
            await cards.update(key, seen, news)
    elif attempts < MOST_ATTEMPTS:
        await cards.update(key, seen | {"attempts": str(attempts + 1)}, news, is_reply=True)
    else:
        stuck = f"Checks still fail on {pull.html_url} after {attempts} attempts, so no more are made."
        return {f"checks-{pull.id}": f"{stuck} Mend them, or reply to card #{known.card.number} with what to try."}
    return {}


async def _checks_of(api: Api, commit: str) -> list[_Check]:
    """Apps such as GitHub Actions report check runs, and other services report statuses."""
    checks = []
    try:
        async for runs in api.pages(CheckRuns, f"commits/{commit}/check-runs"):
            checks += [_Check(run.name, run.conclusion, run.html_url) for run in runs.check_runs]
    except Rejected as error:
        if error.status != 403:
            raise
        cure = "GitHub offers a fine-grained token no permission for checks, so use a classic one with `repo`."
        raise Rejected(f"{error} {cure}", error.status) from None
    async for combined in api.pages(Statuses, f"commits/{commit}/status"):
        checks += [_Check(status.context, status.state, status.target_url) for status in combined.statuses]
    return checks
