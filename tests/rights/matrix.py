"""Who may do what, from docs/board.md, gates.md and privacy.md. Every field, route and tool needs a row.

A row names the callers for whom the call succeeds on the scene of tests/support/scene.py, with an admin among them
unless it says otherwise. Everyone else must be denied. `$name` is the id of something in the scene.
"""

from tests.rights.calls import File, GraphQL, Mcp, Rest
from tests.support.scene import DIFF, HEAD, SYNC, TURN, stacked


def these(names):
    return frozenset(names.split())


ADMIN = these("admin")
READ = these("admin read worker")
WRITE = these("admin write person")
CHECKS = these("admin checks")
CONTENT = these("admin content")
RUNS_ANN = these("admin gateway anns_gateway worker")
SENDERS = READ & RUNS_ANN
GATEWAYS = RUNS_ANN | these("bobs_gateway")
# A sign-in code is a key with no scope.
KEYS = READ | WRITE | CHECKS | CONTENT | GATEWAYS | these("code")

OWNER, MEMBER, SHADOW, REVIEWER, STRANGER = map(these, ["owner", "member", "shadow", "reviewer", "stranger"])
TREE = OWNER | MEMBER | SHADOW
SEATED = TREE | REVIEWER
WRITERS = SEATED - SHADOW
SESSIONS = SEATED | STRANGER

OUTSIDER = these("outsider")
SHUT_OUT = these("nobody revoked ended")
CALLERS = KEYS | SESSIONS | OUTSIDER | SHUT_OUT

VIEWERS = READ | SEATED

# Who can ever be shown each `secret-…` text.
SECRETS = {
    "board": VIEWERS,
    "comment": VIEWERS,
    "written": VIEWERS,
    "name": VIEWERS,
    "file": ADMIN | SEATED,
    "agent": READ | SESSIONS,
    "schedule": VIEWERS,
    "key": ADMIN,
    "webhook": READ,
    "hold": READ,
    "patch": ADMIN | SEATED,
    "check": ADMIN | SEATED,
    "note": CONTENT | TREE,
    "finding": CONTENT | SEATED,
    "result": CONTENT | TREE,
    "output": CONTENT,
    # A gateway has to be told what to run, and what to answer.
    "task": CONTENT | TREE | RUNS_ANN,
    "message": CONTENT | TREE | these("gateway"),
    "question": CONTENT | OWNER | MEMBER | these("gateway"),
}


def _row(kind):
    def row(name, who, tool=None, /, *, shows=None, waits=False, finds=None, **arguments):
        return kind(name, arguments, who, name if kind is Mcp else tool, shows, waits, finds)

    return row


gql, rest, mcp, file = map(_row, (GraphQL, Rest, Mcp, File))
WORK = {"artifact": "A patch", "paths": ["a.py"], "confidence": 1}
SEEN = [{"key": "comment-1", "version": "0f"}]
TEAM_FILE = {"repository": "/shop", "path": "team.toml"}
LINE = {"kind": "PROGRAM", "text": "A line"}
PLAN = {"criteria": "It works", "assignee": "bob"}

# fmt: off
ROWS = [
    gql("viewer", KEYS | SESSIONS, shows="$org"),
    gql("agent", READ | SESSIONS, "list_agents", name="rae"),
    gql("agents", READ | SESSIONS, "list_agents", shows="$rae"),
    gql("board", VIEWERS, "board_read", ref="$board"),
    gql("board", VIEWERS, "board_read", ref="$lead"),
    gql("boards", VIEWERS, "board_read", shows="$board"),
    gql("card", VIEWERS, "board_read", id="$card"),
    gql("cardNamed", VIEWERS, "board_read", name="$card"),
    gql("attachment", VIEWERS, "board_read", id="$attachment"),
    gql("session", READ | RUNS_ANN | TREE, id="$member"),
    gql("sessions", READ | RUNS_ANN | TREE, shows="$member"),
    gql("schedules", READ, shows="$schedule"),
    gql("webhooks", READ, shows="$webhook"),
    gql("landingQueues", READ, shows="a-queue"),
    gql("landingQueue", READ, name="a-queue"),
    gql("branchStatuses", GATEWAYS, cardIds=["$reserved"], shows="$reserved"),
    gql("card", VIEWERS, "board_read", id="$reserved"),
    gql("needsYou", READ),
    gql("report", READ),
    gql("appliedEntries", WRITE, shows="$rae"),
    gql("export", READ, shows="$board"),
    gql("syncedCards", READ, keys=["issue-1"], shows="secret-board"),
    gql("unreportedCards", READ, name="a-sync"),
    gql("keys", ADMIN, shows="$spare_key"),
    gql("auditLog", ADMIN),
    gql("retentionDays", ADMIN),
    gql("outputRetentionDays", ADMIN),
    gql("notes", READ | CONTENT | RUNS_ANN | TREE, "notes_read", sessionId="$member"),
    gql("notes", READ | CONTENT | SEATED, "notes_read", board="$board"),
    gql("notebook", READ | CONTENT | RUNS_ANN | TREE, "notes_read", sessionId="$member"),
    gql("notebook", READ | CONTENT | SEATED, "notes_read", board="$board"),
    gql("allNotes", READ | CONTENT | RUNS_ANN | TREE, "notes_read", sessionId="$member"),
    gql("allNotes", READ | CONTENT | SEATED, "notes_read", board="$board"),
    gql("node", READ | SESSIONS, "list_agents", id="$rae", finds="Agent"),
    gql("node", VIEWERS, "board_read", id="$board", finds="Board"),
    gql("node", VIEWERS, "board_read", id="$card", finds="Card"),
    gql("node", VIEWERS, "board_read", id="$comment", finds="Comment"),
    gql("node", READ, id="$schedule", finds="Schedule"),
    gql("node", READ | RUNS_ANN | TREE, id="$member", finds="Session"),

    gql("boardChanged", VIEWERS, "board_read", board="$board", after="$first_cursor"),
    gql("sessionQueued", RUNS_ANN, shows="$queued"),
    gql("noteWritten", READ | CONTENT | RUNS_ANN | TREE, "notes_read", sessionId="$member", after=0),
    gql("questionAsked", READ | CONTENT | RUNS_ANN | MEMBER, shows="$question"),
    gql("replySent", these("gateway stranger"), shows="$reply"),
    gql("sessionOutput", CONTENT, sessionId="$member", shows="secret-output"),
    gql("latestOutput", CONTENT, board="$board", shows="secret-output"),
    gql("landingQueueChanged", READ, name="a-queue"),
    gql("sessionChanged", READ, id="$member"),
    gql("needsYouChanged", READ),
    gql("teamChanged", READ),
    gql("teamApplied", GATEWAYS),
    gql("sessionsErased", RUNS_ANN, shows="$erased"),

    gql("createAgent", WRITE, name="new", roster=["bob"]),
    gql("updateAgent", WRITE, name="bob", description="Changed"),
    gql("renameAgent", WRITE, name="bob", newName="robert"),
    gql("recordApply", WRITE, teamFile=TEAM_FILE, entries=[{"targetId": "new", "hashes": {"budget": "0f"}}]),
    gql("resumeAgent", WRITE, name="bob"),
    gql("deleteAgent", WRITE, name="bob"),
    gql("ensureBoard", WRITE, agentId="$lead"),
    gql("configureBoard", WRITE, board="$board", maxWakes=9),
    gql("configureBoard", ADMIN, board="$lead", gates={"reviewers": ["rex", "rae"]}),
    gql("createCard", WRITE | WRITERS, "board_write", board="$board", title="New"),
    gql("updateCard", WRITE | WRITERS, "board_write", cardId="$card", status="TODO", note="A note"),
    gql("commentOnCard", WRITE | WRITERS, "board_write", cardId="$card", body="A comment"),
    gql("deleteAttachment", WRITE | MEMBER, "board_write", attachmentId="$attachment"),
    gql("replyToCard", WRITE, cardId="$card", body="A reply"),
    gql("askPerson", WRITE | MEMBER, "ask_person", cardId="$claimed", question="Which?", options=["This", "That"]),
    gql("claimReply", these("admin gateway worker stranger"), sessionId="$stranger", replyId="$reply"),
    gql("markRepliesDelivered", these("admin gateway worker stranger"), sessionId="$stranger", replyIds=["$reply"]),
    gql("assignCard", WRITE | WRITERS, "board_write", cardId="$card", assignee="bob"),
    gql("addBlockers", WRITE | OWNER | MEMBER, "board_wait", cardId="$card", blockedBy=["$bystander"]),
    gql("cancelCard", WRITE | OWNER, "board_cancel", cardId="$card", reason="Not needed"),
    gql("editCard", WRITE, cardId="$card", priority=3),
    gql("archiveCard", WRITE, cardId="$done"),
    gql("unarchiveCard", WRITE, cardId="$archived"),
    gql("archiveCards", WRITE, board="$board", doneBefore="2999-01-01T00:00:00Z"),
    gql("unarchiveCards", WRITE, board="$board", archivedSince="2000-01-01T00:00:00Z"),
    gql("archiveBoard", WRITE, board="$bob"),
    gql("unarchiveBoard", WRITE, board="$bob"),
    gql("planCard", WRITE | OWNER, "board_gate", cardId="$backlog", **PLAN),
    gql("submitCard", WRITE | MEMBER, "board_gate", cardId="$claimed", **WORK),
    gql("reviewCard", REVIEWER, "board_gate", cardId="$submitted", revision=1, verdict="PASS"),
    gql("recordCheck", CHECKS | REVIEWER, "board_gate", cardId="$submitted", revision=1, testsPassed=True),
    gql("approveCard", these("person"), cardId="$submitted", revision=1, approved=True),
    gql("forceCard", these("admin person"), cardId="$submitted", stage="DONE", reason="Urgent"),
    gql("createSchedule", WRITE, agent="bob", cron="0 0 29 2 *", prompt="Report"),
    gql("updateSchedule", WRITE, scheduleId="$schedule", timezone="Europe/Paris"),
    gql("fireSchedule", WRITE, scheduleId="$schedule"),
    gql("deleteSchedule", WRITE, scheduleId="$schedule"),
    gql("createSession", WRITE | OWNER | MEMBER | SHADOW, "delegate", agent="bob", message="Go"),
    gql("createSession", WRITE | MEMBER, "delegate", agent="bob", message="Go", parentId="$member"),
    gql("startSession", RUNS_ANN, sessionId="$queued", attempt="1"),
    gql("heartbeat", RUNS_ANN | MEMBER, sessionId="$member"),
    gql("appendOutput", RUNS_ANN | MEMBER, runs=[{"sessionId": "$member", "offset": 1, "entries": [LINE]}]),
    gql("endSession", RUNS_ANN | MEMBER, sessionId="$member", stopReason="end_turn"),
    gql("cancelSession", WRITE | RUNS_ANN, sessionId="$member"),
    gql("writeNote", SESSIONS - SHADOW, "notes_write", text="A finding"),
    gql("askColleague", OWNER | SHADOW, "ask_colleague", to="$member", question="Why?", waits=True),
    gql("answerQuestion", RUNS_ANN | MEMBER, questionId="$question", answer="Because"),
    gql("declineQuestion", RUNS_ANN | MEMBER, questionId="$question", reason="Busy"),
    gql("ensureWebhook", WRITE | SENDERS, name="new", board="$board"),
    gql("claimWebhook", SENDERS, webhookId="$webhook", holder="a-turn"),
    gql("advanceWebhook", SENDERS, webhookId="$webhook", holder="a-turn", cursor="$cursor"),
    gql("claimNotifier", SENDERS, name="CHAT_URL", holder="a-turn"),
    gql("advanceNotifier", SENDERS, name="CHAT_URL", holder="a-turn", announced={"needIds": ["ndy_1"]}),
    gql("claimSync", SENDERS, **SYNC),
    gql("renewSync", SENDERS, **SYNC, problems=[{"key": "token", "message": "It has expired."}]),
    gql("createSyncedCard", WRITE, **SYNC, key="issue-2", address="2", title="New", board="$board", seen=SEEN),
    gql("updateSyncedCard", WRITE, **SYNC, key="issue-1", seen=SEEN, message="A comment"),
    gql("moveWebhook", WRITE, webhookId="$webhook", cursor="$first_cursor"),
    gql("deleteWebhook", WRITE, webhookId="$webhook"),
    gql("openChange", RUNS_ANN, cardId="$committed", sessionId="$coder", branch="a-branch"),
    gql("adoptChange", SENDERS, cardId="$card", branch="a-branch", queue="a-queue"),
    gql("reportChange", RUNS_ANN, cardId="$coding", sessionId="$coder", **DIFF),
    gql("reportFailedCommit", RUNS_ANN, cardId="$coding", sessionId="$coder", problem="The disk is full."),
    gql("reportCheck", RUNS_ANN, cardId="$committed", sessionId="$coder", head=HEAD, passed=True, output="3 passed"),
    gql("approveChange", these("admin person"), cardId="$unapproved", head=HEAD, approved=True),
    gql("claimLandingQueue", SENDERS, **TURN),
    gql("renewLandingQueue", SENDERS, **TURN),
    gql("holdLandingQueue", SENDERS, **TURN, reason="CHECK_FAILS", message="The branch is red."),
    gql("resumeLandingQueue", SENDERS, **TURN),
    gql("checkChanges", SENDERS, **TURN, handIns=[{"cardId": "$in_line", "head": HEAD}]),
    gql("reserveChanges", SENDERS, **TURN, handIns=[stacked("$in_line")]),
    gql("releaseChanges", SENDERS, **TURN),
    gql("landChanges", SENDERS, queue="a-queue", handIns=[stacked("$reserved")]),
    gql("sendBackChange", SENDERS, **TURN, cardId="$in_line", head=HEAD, cause="CHECK"),
    gql("requestApproval", SENDERS, **TURN, cardId="$in_line", head=HEAD),
    gql("stageImport", WRITE, key="new", records=['{"new_card": {"key": "a", "title": "New"}}'], lines=[1]),
    gql("stageImport", ADMIN, key="new", records=['{"end": true}'], lines=[1]),
    gql("finishImport", WRITE, key="staged", board="$board"),
    gql("discardImport", WRITE, key="staged"),
    gql("createKey", ADMIN, name="new", scopes=["admin"]),
    gql("revokeKey", ADMIN, keyId="$spare_key"),
    gql("createSignInCode", ADMIN, person="Operator"),
    gql("redeemSignInCode", these("code"), name="A browser"),
    gql("setRetention", ADMIN, days=30),
    gql("setOutputRetention", ADMIN, days=7),
    gql("redact", ADMIN, text="secret-comment"),
    gql("eraseSubject", ADMIN, subject="a-subject"),

    rest("GET /v1/me", KEYS | SESSIONS, shows="$org"),
    rest("GET /v1/agents", READ | SESSIONS, "list_agents", shows="$rae"),
    rest("GET /v1/agents/{id}", READ | SESSIONS, "list_agents", id="$rae"),
    rest("GET /v1/agents/{id}/board", VIEWERS, "board_read", id="$lead"),
    rest("POST /v1/boards", WRITE, agent_id="$lead"),
    rest("GET /v1/boards/{ref}", VIEWERS, "board_read", ref="$board"),
    rest("GET /v1/boards/{ref}/cards", VIEWERS, "board_read", ref="$board"),
    rest("POST /v1/boards/{ref}/cards", WRITE | WRITERS, "board_write", ref="$board", title="New"),
    rest("GET /v1/boards/{ref}/cards/{card_id}", VIEWERS, "board_read", ref="$board", card_id="$card"),
    rest("PATCH /v1/boards/{ref}/cards/{card_id}", WRITE, ref="$board", card_id="$card", body="A brief"),
    rest("GET /v1/boards/{ref}/cards/{card_id}/comments", VIEWERS, "board_read", ref="$board", card_id="$card"),
    rest("POST /v1/boards/{ref}/cards/{card_id}/comments", WRITE | WRITERS, "board_write", ref="$board", card_id="$card", body="Hi"),  # noqa: E501
    rest("GET /v1/boards", VIEWERS, "board_read", shows="$board"),
    rest("PATCH /v1/boards/{ref}", WRITE, ref="$board", max_wakes=9),
    rest("GET /v1/boards/{ref}/events", VIEWERS, "board_read", ref="$board"),
    rest("GET /v1/boards/{ref}/cards/{card_id}/events", VIEWERS, "board_read", ref="$board", card_id="$card"),
    rest("POST /v1/boards/{ref}/cards/{card_id}/archive", WRITE, ref="$board", card_id="$done"),
    rest("POST /v1/boards/{ref}/cards/{card_id}/unarchive", WRITE, ref="$board", card_id="$archived"),
    rest("POST /v1/boards/{ref}/archive_cards", WRITE, ref="$board", done_before="2999-01-01T00:00:00Z"),
    rest("POST /v1/boards/{ref}/unarchive_cards", WRITE, ref="$board", archived_since="2000-01-01T00:00:00Z"),
    rest("POST /v1/boards/{ref}/archive", WRITE, ref="$bob"),
    rest("POST /v1/boards/{ref}/unarchive", WRITE, ref="$bob"),
    rest("GET /v1/sessions", READ | RUNS_ANN | TREE, shows="$member"),
    rest("POST /v1/sessions", WRITE | OWNER | MEMBER | SHADOW, "delegate", agent_id="$bob", message="Go"),
    rest("GET /v1/sessions/{id}", READ | RUNS_ANN | TREE, id="$member"),
    rest("POST /v1/sessions/{id}/cancel", WRITE | RUNS_ANN, id="$member"),

    mcp("board_read", VIEWERS, shows="$board"),
    mcp("board_read", VIEWERS, card_id="$card"),
    mcp("board_write", WRITE | WRITERS, op="create", title="New", blocked_by=["$card"]),
    mcp("board_write", WRITE | WRITERS, op="update", card_id="$card", status="todo", body="A note"),
    mcp("board_write", WRITE | WRITERS, op="comment", card_id="$card", body="A comment"),
    mcp("board_write", WRITE | WRITERS, op="assign", card_id="$card", assignee="bob"),
    mcp("board_read", ADMIN | SEATED, attachment_id="$attachment"),
    mcp("board_write", WRITE | WRITERS, op="attach", card_id="$card", name="a.txt", body="A file"),
    mcp("board_write", WRITE | MEMBER, op="detach", attachment_ids=["$attachment"]),
    mcp("board_wait", WRITE | OWNER | MEMBER, card_id="$card", blocked_by=["$bystander"]),
    mcp("board_cancel", WRITE | OWNER, card_id="$card", reason="Not needed"),
    mcp("board_gate", WRITE | OWNER, op="plan", card_id="$backlog", **PLAN),
    mcp("board_gate", WRITE | MEMBER, op="submit", card_id="$claimed", **WORK),
    mcp("board_gate", REVIEWER, op="review", card_id="$submitted", revision=1, verdict="pass"),
    mcp("board_gate", CHECKS | REVIEWER, op="check", card_id="$submitted", revision=1, tests_passed=True),
    mcp("ask_person", WRITE | MEMBER, card_id="$claimed", question="Which?", options=["This", "That"]),
    mcp("list_agents", READ | SESSIONS, shows="secret-agent"),
    mcp("delegate", OWNER | MEMBER | SHADOW, to="bob", task="Go", waits=True),
    mcp("notes_write", SESSIONS - SHADOW, text="A finding"),
    mcp("notes_read", TREE, shows="secret-note"),
    mcp("ask_colleague", OWNER | SHADOW, to="$member", question="Why?", waits=True),
]
# These carry bytes and not JSON, so the tests of odd values pass over them. tests/attachments has theirs.
FILE_ROWS = [
    file("POST /attachments", WRITE | WRITERS, "board_write", card="$card", name="a.txt"),
    file("GET /attachments/{id}", ADMIN | SEATED, "board_read", id="$attachment"),
]
# fmt: on

# These name nothing of the scene's, so another organization's admin makes them in its own.
AT_HOME = these("auditLog retentionDays createKey createSignInCode setRetention eraseSubject stageImport discardImport")
AT_HOME |= these("claimNotifier needsYou needsYouChanged report recordApply redact")
AT_HOME |= these("outputRetentionDays setOutputRetention")
AT_HOME |= these("claimLandingQueue claimSync unreportedCards teamChanged")

ANYONE = KEYS | SESSIONS
BOARD_READERS = READ | SESSIONS

# The fields that load something more: who may ask for each, on an object that they have reached by any path, and the
# tool that a session needs. What a permitted field may then show is in SECRETS.
FIELDS = {
    "Agent.busy": (READ | SESSIONS, None),
    "Agent.cooldown": (READ | SESSIONS, None),
    "Agent.seat": (BOARD_READERS, "board_read"),
    "Agent.spent": (READ, None),
    "Announced.doneCursors": (ANYONE, None),
    "Board.cards": (BOARD_READERS, "board_read"),
    "Board.cardsAt(cursor: $cursor)": (BOARD_READERS, "board_read"),
    "Board.event(number: 2)": (BOARD_READERS, "board_read"),
    "Board.events": (BOARD_READERS, "board_read"),
    "Board.owner": (BOARD_READERS, None),
    "Board.stageCounts": (ANYONE, None),
    "Board.stats": (BOARD_READERS, "board_read"),
    "Card.attachments": (BOARD_READERS, "board_read"),
    "Card.board": (BOARD_READERS, "board_read"),
    "Card.bodyHtml": (ANYONE, None),
    "Card.children": (BOARD_READERS, "board_read"),
    "Card.comments": (BOARD_READERS, "board_read"),
    "Card.history": (BOARD_READERS, "board_read"),
    "Card.noteHtml": (ANYONE, None),
    "Card.questionHtml": (ANYONE, None),
    "Card.sessions": (BOARD_READERS, None),
    "Card.usage": (BOARD_READERS, "board_read"),
    "Card.waiting": (ANYONE, None),
    "Change.files": (ANYONE, None),
    "Change.patch": (ANYONE, None),
    "ChangeCheck.output": (ANYONE, None),
    "Comment.attachments": (BOARD_READERS, "board_read"),
    "Comment.bodyHtml": (ANYONE, None),
    "Event.affected": (BOARD_READERS, None),
    "Event.attachment": (BOARD_READERS, None),
    "Event.card": (BOARD_READERS, None),
    "Event.comment": (BOARD_READERS, None),
    "Event.noteHtml": (ANYONE, None),
    "LandingHold.output": (ANYONE, None),
    "LandingQueue.cards": (READ, None),
    "LandingQueue.claimed": (ANYONE, None),
    "Need.card": (READ, None),
    "NeedsYou.items": (READ, None),
    "Question.answer": (ANYONE, None),
    "Question.text": (ANYONE, None),
    "Report.agents": (READ, None),
    "Report.cards": (READ, None),
    "Report.needsYou": (READ, None),
    "Report.recoveries": (READ, None),
    "Session.briefedReplyIds": (ANYONE, None),
    "Session.briefing": (ANYONE, None),
    "Session.delegating": (ANYONE, None),
    "Session.message": (ANYONE, None),
    "Session.noteReads": (ANYONE, None),
    "Session.output": (ANYONE, None),
    "Session.questions": (READ | GATEWAYS | SESSIONS, None),
    "Session.result": (ANYONE, None),
    "Session.tree": (READ | GATEWAYS | SESSIONS, None),
    "Session.treeCards": (BOARD_READERS, "board_read"),
    "SyncedCard.address": (ANYONE, None),
    "SyncedCard.key": (ANYONE, None),
    "SyncedCard.seen": (ANYONE, None),
    "SyncedCard.sync": (ANYONE, None),
    "SyncedCard.work": (READ, None),
    "Viewer.agent": (ANYONE, None),
    "Viewer.board": (BOARD_READERS, "board_read"),
    "Viewer.scopes": (ANYONE, None),
    "Viewer.session": (ANYONE, None),
    "Webhook.behind": (ANYONE, None),
    "Webhook.claimed": (ANYONE, None),
    **{
        f"{kind}.withheld": (ANYONE, None)
        for kind in ("Agent", "Board", "Card", "Gate", "Schedule", "Session", "Webhook")
    },
}
