"""Every refusal in a mutation's result union can really be had. One that it lacks would be an internal error."""

import asyncio
from dataclasses import replace

import pytest
from graphql import get_named_type
from pydantic.alias_generators import to_snake

from tests.rights.calls import DONE, GRAPH, is_refusal
from tests.rights.matrix import ROWS
from tests.support.scene import stacked
from tests.support.waiting import eventually

USUAL = {row.name: row for row in reversed(ROWS)}
LISTED = [
    (name, to_snake(member.name))
    for name, field in GRAPH.mutation_type.fields.items()
    for member in get_named_type(field.type).types
    if is_refusal(member)
]


def do(name, by="admin", /, **changes):
    """A step: the matrix's call of this mutation, with these changes."""
    return lambda scene: USUAL[name].having(**changes).by(scene, by)


def ask(by="owner", **changes):
    return lambda scene: replace(USUAL["askColleague"], waits=False).having(**changes).by(scene, by)


def ask_while(step):
    async def both(scene):
        asking = asyncio.create_task(ask()(scene))

        async def asked():
            return any(row.startswith("questions") for row in await scene.changes())

        await eventually(asked)
        await step(scene)
        return await asking

    return both


async def fill_the_notebook(scene):
    for hundred in range(5):
        writes = (f'n{n}: writeNote(input: {{text: "{hundred} {n}"}}) {{ __typename }}' for n in range(100))
        await scene.org.using(scene.tokens["owner"]).gql(f"mutation {{ {' '.join(writes)} }}")
    return await do("writeNote", "owner")(scene)


async def start_after_a_cancel(scene):
    async def session_of_bob():
        made = await scene.org.gql('{ sessions(agent: "bob", status: [QUEUED]) { nodes { id cardId } } }')
        return made["sessions"]["nodes"]

    await do("createCard", assignee="bob")(scene)
    (first,) = await eventually(session_of_bob)
    await do("startSession", sessionId=first["id"])(scene)
    await do("cancelSession", sessionId=first["id"])(scene)
    await do("assignCard", cardId=first["cardId"], assignee="bob")(scene)
    (second,) = await eventually(session_of_bob)
    return await do("startSession", sessionId=second["id"])(scene)


async def start_during_a_cooldown(scene):
    """The session has no parent: a queued delegate would be cancelled instead of waiting."""
    await do("createSession", agent="ann", message="Waits it out")(scene)
    queued = await scene.org.gql('{ sessions(agent: "ann", status: [QUEUED]) { nodes { id message } } }')
    (session,) = [each for each in queued["sessions"]["nodes"] if each["message"] == "Waits it out"]
    await do("endSession", sessionId="$member", **LIMITED)(scene)
    return await do("startSession", sessionId=session["id"])(scene)


def budget_spent(agent):
    return [
        do("heartbeat", sessionId="$owner", usage={"tokens": 9}),
        do("updateAgent", name=agent, budget={"tokens": 1}),
    ]


def colleagues(agent, **settings):
    return do("updateAgent", name=agent, colleagues=settings)


def policy(**settings):
    return do("configureBoard", gates={"reviewers": ["rex", "rae"]} | settings)


UNGATED = do("configureBoard", gates=None)
UNSEATED = do("updateAgent", name="lead", ceo=False)
ENDED = do("endSession")
ON_CLAIMED = {"cardId": "$claimed", "sessionId": "$member"}
FAILED_COMMIT = [do("openChange", **ON_CLAIMED), do("reportFailedCommit", **ON_CLAIMED)]
WAITING = do("addBlockers")
LIMITED = {"stopReason": "rate_limited", "retryAt": "2999-01-01T00:00:00Z"}
NO_ROOM = [policy(wipInProgress=1), do("planCard")]
NO_WAKES_LEFT = [do("configureBoard", maxWakes=1), do("assignCard", assignee="lead")]
NO_WAKES_LEFT += [
    do("updateCard", "owner", status=status) for status in ("BLOCKED", "DOING", "BLOCKED", "TODO", "BLOCKED")
]

# The steps that lead to each refusal, where `usual_way` has none.
WAYS = {
    ("deleteAttachment", "unknown_attachment"): [do("deleteAttachment"), do("deleteAttachment")],
    ("deleteAttachment", "not_allowed"): [do("deleteAttachment", "owner")],
    ("createAgent", "name_taken"): [do("createAgent", name="ANN")],
    ("createAgent", "unknown_member"): [do("createAgent", roster=["nobody"])],
    ("renameAgent", "name_taken"): [do("renameAgent", newName="ANN")],
    ("renameAgent", "invalid_input"): [do("renameAgent", newName=" ")],
    ("recordApply", "invalid_input"): [do("recordApply", entries=[{"targetId": "new", "hashes": {"a": "text"}}])],
    ("appendOutput", "invalid_input"): [
        do("appendOutput", runs=[{"sessionId": "$queued", "offset": 0, "entries": []}])
    ],
    ("setOutputRetention", "invalid_input"): [do("setOutputRetention", days=0)],
    ("updateAgent", "invalid_input"): [do("updateAgent", tools=["none"])],
    ("configureBoard", "invalid_input"): [do("configureBoard", maxWakes=0)],
    ("configureBoard", "unknown_member"): [policy(reviewers=["nobody", "rex"])],
    ("createCard", "already_claimed"): [UNGATED, do("createCard", "owner", status="DOING", assignee="bob")],
    ("createCard", "already_working"): [UNGATED, do("createCard", "member", status="DOING")],
    ("createCard", "blocked"): [UNGATED, do("createCard", status="DONE", blockedBy=["$card"])],
    ("createCard", "card_limit"): [
        do("configureBoard", maxCards=1),
        do("createCard", "reviewer"),
        do("createCard", "reviewer", title="One too many"),
    ],
    ("createCard", "illegal_move"): [do("createCard", status="DONE")],
    ("createCard", "missing_assignee"): [UNGATED, do("createCard", status="DOING")],
    ("createCard", "missing_note"): [UNGATED, do("createCard", status="DONE")],
    ("createCard", "not_allowed"): [do("createCard", "owner", assignee="rex")],
    ("createCard", "unknown_card"): [do("createCard", parentId="crd_none")],
    ("updateCard", "already_claimed"): [do("updateCard", "owner", status="DOING")],
    ("updateCard", "already_working"): [do("updateCard", "member", status="DOING")],
    ("updateCard", "blocked"): [WAITING, do("updateCard", status="DOING")],
    ("updateCard", "gate_failed"): [do("updateCard", cardId="$submitted", status="DONE")],
    ("updateCard", "illegal_move"): [do("updateCard", cardId="$backlog", status="DONE")],
    ("updateCard", "missing_assignee"): [do("updateCard", cardId="$bystander", status="DOING")],
    ("updateCard", "missing_note"): [do("updateCard", status="DONE", note=None)],
    ("updateCard", "not_allowed"): [do("updateCard", "reviewer", cardId="$backlog", status="DOING")],
    ("updateCard", "unsupported_update"): [do("updateCard", status=None)],
    ("updateCard", "wake_limit"): [*NO_WAKES_LEFT, do("updateCard", "owner")],
    ("updateCard", "wip_limit"): [*NO_ROOM, do("updateCard", cardId="$backlog", status="DOING")],
    ("assignCard", "already_claimed"): [do("assignCard", "owner", cardId="$claimed")],
    ("assignCard", "already_resolved"): [do("cancelCard"), do("assignCard", "owner")],
    ("assignCard", "illegal_move"): [do("forceCard", stage="BLOCKED"), do("assignCard", "member", cardId="$submitted")],
    ("assignCard", "not_allowed"): [do("assignCard", "owner", cardId="$backlog", assignee="rex")],
    ("assignCard", "wake_limit"): [*NO_WAKES_LEFT, do("assignCard", "owner")],
    ("addBlockers", "dependency_cycle"): [do("addBlockers", blockedBy=["$card"])],
    ("addBlockers", "illegal_move"): [do("addBlockers", cardId="$submitted")],
    ("addBlockers", "invalid_input"): [do("addBlockers", blockedBy=[])],
    ("addBlockers", "not_allowed"): [do("addBlockers", "reviewer")],
    ("addBlockers", "wake_limit"): [*NO_WAKES_LEFT, do("addBlockers", "owner")],
    ("cancelCard", "not_allowed"): [do("cancelCard", "member")],
    ("editCard", "dependency_cycle"): [do("editCard", blockedBy=["$card"])],
    ("editCard", "gate_failed"): [do("editCard", cardId="$submitted", status="DONE")],
    ("editCard", "illegal_move"): [do("editCard", cardId="$backlog", status="DONE")],
    ("editCard", "missing_note"): [do("editCard", status="DONE")],
    ("editCard", "version_conflict"): [do("editCard", expectedVersion=99)],
    ("editCard", "wip_limit"): [*NO_ROOM, do("editCard", cardId="$backlog", status="DOING")],
    ("archiveCard", "still_open"): [do("archiveCard", cardId="$in_line")],
    ("archiveBoard", "still_open"): [do("archiveBoard", board="$board")],
    ("planCard", "gate_failed"): [do("planCard", scope=["../elsewhere"])],
    ("planCard", "not_allowed"): [do("planCard", "member")],
    ("submitCard", "already_claimed"): [do("submitCard", "owner")],
    ("submitCard", "gate_failed"): [do("submitCard", confidence=0)],
    ("submitCard", "wip_limit"): [policy(wipInReview=1), do("submitCard")],
    ("reviewCard", "not_allowed"): [do("reviewCard")],
    ("reviewCard", "not_independent"): [do("reviewCard", "member", cardId="$claimed")],
    ("recordCheck", "not_allowed"): [policy(reviewers=["rae", "zed"]), do("recordCheck", "reviewer")],
    ("recordCheck", "not_independent"): [do("recordCheck", "member", cardId="$claimed")],
    ("approveCard", "not_allowed"): [do("approveCard")],
    ("forceCard", "not_allowed"): [do("forceCard", "write")],
    ("createSession", "cooling_down"): [
        do("endSession", sessionId="$member", **LIMITED),
        do("createSession", "owner", agent="ann"),
    ],
    ("startSession", "cooling_down"): [start_during_a_cooldown],
    ("createSession", "not_allowed"): [do("createSession", "reviewer")],
    ("createSession", "over_budget"): [*budget_spent("lead"), do("createSession", agent="lead")],
    ("createSession", "session_ended"): [do("createSession", parentId="$ended")],
    ("startSession", "already_started"): [do("startSession", sessionId="$member", attempt="2")],
    ("startSession", "over_budget"): [*budget_spent("lead"), do("startSession")],
    ("startSession", "still_stopping"): [UNGATED, do("configureBoard", paused=False), start_after_a_cancel],
    ("writeNote", "already_superseded"): [do("writeNote", "owner", text=text, supersedes=1) for text in "ab"],
    ("writeNote", "no_board"): [UNSEATED, do("writeNote", "member", scope="BOARD")],
    ("writeNote", "not_allowed"): [do("writeNote", "shadow")],
    ("writeNote", "notes_full"): [fill_the_notebook],
    ("writeNote", "unknown_note"): [do("writeNote", "owner", supersedes=9)],
    ("askColleague", "ambiguous_colleague"): [ask(to="ann")],
    ("askColleague", "colleague_ended"): [ask_while(ENDED)],
    ("askColleague", "does_not_answer"): [ask(to="$shadow")],
    ("askColleague", "may_not_ask"): [colleagues("lead", ask=["bob"]), ask()],
    ("askColleague", "no_answer"): [colleagues("lead", timeoutSeconds=1), ask()],
    ("askColleague", "no_such_colleague"): [ask(to="rex")],
    ("askColleague", "not_allowed"): [ask("admin")],
    ("askColleague", "over_budget"): [*budget_spent("lead"), ask()],
    ("askColleague", "question_limit"): [colleagues("lead", maxQuestions=1), ask()],
    ("askColleague", "session_ended"): [ask_while(do("endSession", sessionId="$owner"))],
    ("updateCard", "unread_reply"): [do("replyToCard"), do("updateCard", "member", status="DONE")],
    ("cancelCard", "unread_reply"): [do("replyToCard"), do("cancelCard", "owner")],
    ("submitCard", "unread_reply"): [do("replyToCard", cardId="$claimed"), do("submitCard", "member")],
    ("askPerson", "unread_reply"): [do("replyToCard", cardId="$claimed"), do("askPerson", "member")],
    ("claimReply", "already_delivered"): [do("markRepliesDelivered"), do("claimReply")],
    ("askPerson", "already_resolved"): [do("cancelCard"), do("askPerson", cardId="$card")],
    ("askPerson", "not_allowed"): [do("askPerson", "owner")],
    ("updateCard", "uncommitted_work"): [do("updateCard", cardId="$uncommitted", status="DONE")],
    ("editCard", "uncommitted_work"): [do("editCard", cardId="$uncommitted", status="DONE", note="A note")],
    ("submitCard", "uncommitted_work"): [*FAILED_COMMIT, do("submitCard")],
    ("forceCard", "uncommitted_work"): [*FAILED_COMMIT, do("forceCard", cardId="$claimed")],
    ("editCard", "being_landed"): [do("editCard", cardId="$reserved", status="TODO")],
    ("forceCard", "being_landed"): [
        do("openChange", **ON_CLAIMED, queue="a-queue"),
        do("reportChange", **ON_CLAIMED),
        do("forceCard", cardId="$claimed"),
        do("reserveChanges", handIns=[stacked("$claimed")]),
        do("forceCard", cardId="$claimed", stage="PLANNED"),
    ],
    ("openChange", "already_resolved"): [do("cancelCard", cardId="$committed"), do("openChange")],
    ("openChange", "session_ended"): [do("endSession", sessionId="$coder"), do("openChange")],
    ("openChange", "stale_change"): [do("openChange", cardId="$in_line")],
    ("openChange", "still_stopping"): [
        do("assignCard", "member", cardId="$coding", assignee="ann"),
        do("openChange", cardId="$coding", sessionId="$member"),
    ],
    ("reportChange", "stale_change"): [do("reportChange", **ON_CLAIMED)],
    ("reportFailedCommit", "stale_change"): [do("reportFailedCommit", cardId="$in_line")],
    ("approveChange", "not_allowed"): [do("approveChange", "write")],
    ("setRetention", "invalid_input"): [do("setRetention", days=-1)],
}


def _hand_in(row, **changes):
    return {"handIns": [each | changes for each in row.arguments.get("handIns", [])]}


def usual_way(name, code):
    row = USUAL[name]
    by = "admin" if "admin" in row.who else min(row.who)
    texts = [key for key, field in row.inputs.items() if str(field.type).rstrip("!") == "String"]
    member = next((key for key in ("assignee", "agent", "agentId", "name") if key in row.inputs), "")
    changes = {
        "invalid_input": dict.fromkeys(texts or row.arguments, "\0"),
        "no_board": {"board": "brd_none"},
        "missing_card": {"cardId": ""},
        "unknown_card": {"cardId": "crd_none"} if "cardId" in row.inputs else _hand_in(row, cardId="crd_none"),
        "missing_title": {"title": ""},
        "missing_assignee": {"assignee": ""},
        "unknown_member": {member: "nobody"},
        "illegal_move": {"cardId": "$card"},
        "stale_revision": {"revision": 9},
        "being_landed": {"cardId": "$reserved"},
        "stale_change": {"head": "0" * 40} if "head" in row.inputs else _hand_in(row, head="0" * 40),
        "session_ended": {"sessionId": "$ended"},
        "already_claimed": {"holder": "another turn"},
    }
    if code == "no_board" and "board" not in row.inputs:
        return [UNSEATED, do(name, "member")]
    if code == "already_resolved":
        return [do("cancelCard"), do(name, by)]
    if code == "invalid_input" and "sessionId" in row.inputs:
        return [do(name, by, sessionId="ses_none")]
    assert code in changes, "Add the way to this refusal to WAYS, or take it out of the union."
    return [do(name, by, **changes[code])]


def test_every_way_leads_to_a_refusal_that_is_listed():
    assert set(WAYS) <= set(LISTED)


@pytest.mark.parametrize(("name", "code"), LISTED)
async def test_a_listed_refusal_can_be_had(scene, name, code):
    *before, last = WAYS.get((name, code)) or usual_way(name, code)
    for step in before:
        answer = await step(scene)
        assert answer.outcome == DONE, answer
    answer = await last(scene)
    assert answer.outcome == code, answer
