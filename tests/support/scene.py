"""One organization with something of every kind, a token for every kind of caller, and a way to put it all back."""

import asyncio
import json
import os
import re
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import asyncpg

from tests.support.api import Org, new_org
from tests.support.waiting import eventually

# With these settings the clock leaves the scene as it is, and the log holds all that it can.
QUIET = {"lease_seconds": 86_400, "digest_delay_seconds": 86_400, "log_level": "debug", "access_log": True}
KEYS = {
    "read": {"scopes": ["agents:read"]},
    "write": {"scopes": ["agents:write"]},
    "person": {"scopes": ["agents:write"], "person": "Operator"},
    "checks": {"scopes": ["checks:write"]},
    "content": {"scopes": ["content:read"]},
    "gateway": {"scopes": ["sessions:write"]},
    "anns_gateway": {"scopes": ["sessions:write"], "agents": ["ann"]},
    "bobs_gateway": {"scopes": ["sessions:write"], "agents": ["bob"]},
    "worker": {"scopes": ["sessions:write", "agents:read"]},
    "revoked": {"scopes": ["admin"]},
    "spare": {"scopes": ["agents:read"]},
}
ID = re.compile(r"\b[a-z]{3}_[0-9a-z]{26}\b")
HEAD = "a1" * 20
DIFF = {"base": "b2" * 20, "head": HEAD, "files": [{"path": "a.py", "added": 1, "removed": 0}], "patch": "secret-patch"}
SYNC = {"name": "a-sync", "holder": "a-turn"}
TURN = {"queue": "a-queue", "holder": "a-turn"}
_TABLES = """SELECT table_name, string_agg(quote_ident(column_name), ', ') FROM information_schema.columns
             WHERE table_schema = 'public' AND is_generated = 'NEVER' AND table_name <> 'installation' GROUP BY 1"""


def stacked(card_id):
    return {"cardId": card_id, "head": HEAD, "commit": "c3" * 20}


@dataclass
class Scene:
    """`lead` is the CEO. Its session, `owner`, is the parent of three of `ann`'s: `member`, `shadow` and `ended`.

    `reviewer` has the same seat and another tree, and `stranger` has a board of its own. `outsider` is the admin of
    another organization. Text that not everyone may see is `secret-KIND`.
    """

    server: object
    org: Org
    other_org: Org
    tokens: dict
    ids: dict
    rows: frozenset = frozenset()

    def fill(self, value, ids=None):
        """Replace each `$name` with that thing's id."""
        return json.loads(re.sub(r"\$(\w+)", lambda match: (ids or self.ids)[match[1]], json.dumps(value)))

    @asynccontextmanager
    async def open(self):
        self._database = await asyncpg.connect(self.server.database_url)
        self._tables = dict(await self._database.fetch(_TABLES))
        try:
            async with self.org.using(None).http() as self.http:
                with self.server.log_path.open() as self._log:
                    self._log.seek(0, os.SEEK_END)
                    yield self
        finally:
            await self.reset()
            await self._database.close()

    async def changes(self):
        """The rows that have come or gone since the scene was set, each as its table's name and its values."""
        return await self._all_rows() ^ self.rows

    async def reset(self):
        # With the boards locked, a sweep that the last write asked for is either over, or finds nothing to do.
        sql = "BEGIN; SET LOCAL session_replication_role = replica; LOCK boards IN EXCLUSIVE MODE;"
        for table, columns in self._tables.items():
            sql += f"DELETE FROM {table}; INSERT INTO {table} ({columns}) SELECT {columns} FROM saved.{table};"
        while True:
            with suppress(asyncpg.DeadlockDetectedError):
                return await self._database.execute(sql + "COMMIT")
            await self._database.execute("ROLLBACK")

    async def swept(self):
        async def nothing_due():
            return not await self._database.fetchval("SELECT count(*) FROM boards WHERE sweep_at <= now()")

        await eventually(nothing_due)

    def logged_errors(self):
        """The ends of those that the server has logged since the last call."""
        return [line[-300:].strip() for line in self._log if '"level":"error"' in line]

    async def _all_rows(self):
        selects = (f"SELECT '{table} ' || t::text FROM {table} t" for table in self._tables)
        return frozenset(await self._database.fetchval(f"SELECT ARRAY({' UNION ALL '.join(selects)})"))

    async def _save(self):
        await self.swept()
        copies = "".join(f"CREATE TABLE saved.{table} AS TABLE {table};" for table in self._tables)
        await self._database.execute(f"CREATE SCHEMA saved; {copies}")
        self.rows = await self._all_rows()


async def set_scene(server):
    admin, other_org = await new_org(server), await new_org(server, "Other")
    tokens = {"nobody": None, "admin": admin.token, "outsider": other_org.token}
    scene = Scene(server, admin, other_org, tokens, {"org": admin.id})
    ids = scene.ids

    async def write(mutation, wanted="", by="admin", /, **input):
        name = mutation[0].upper() + mutation[1:]
        document = f"mutation($i: {name}Input!) {{ it: {mutation}(input: $i) {{ ... on Refusal {{ no: message }} {wanted} }} }}"  # noqa: E501
        result = (await admin.using(tokens[by]).gql(document, i=scene.fill(input)))["it"]
        assert "no" not in result, result
        return result

    async def make(name, mutation, payload, by="admin", /, **input):
        kind = re.match("[A-Z][a-z]+", payload)[0].lower()
        ids[name] = (await write(mutation, f"... on {payload} {{ it: {kind} {{ id }} }}", by, **input))["it"]["id"]

    async def run(name, agent, **input):
        await make(name, "createSession", "SessionChanged", agent=agent, **{"message": "Go"} | input)
        started = await write("startSession", "... on SessionStarted { token }", "gateway", sessionId=ids[name], attempt="1")  # fmt: skip # noqa: E501
        tokens[name] = started["token"]

    async def card(name, **input):
        await make(name, "createCard", "CardCreated", **{"title": "secret-written"} | input)

    for name, input in KEYS.items():
        key = await write("createKey", "... on KeyCreated { keyId token }", name=name, **input)
        tokens[name], ids[f"{name}_key"] = key["token"], key["keyId"]
    await write("createKey", name="secret-key", scopes=["admin"])
    await write("revokeKey", keyId="$revoked_key")
    tokens["code"] = (await write("createSignInCode", "... on SignInCodeCreated { it: code }", person="Operator"))["it"]
    del tokens["spare"]

    patient = {"timeoutSeconds": 3600}
    for name, input in {
        "bob": {},
        "rex": {},
        "rae": {"description": "secret-agent"},
        "zed": {"board": True},
        "ann": {"roster": ["bob"], "colleagues": patient},
        "lead": {"ceo": True, "roster": ["ann", "bob"], "colleagues": patient},
    }.items():
        await make(name, "createAgent", "AgentChanged", name=name, **input)
    await make("board", "configureBoard", "BoardConfigured", paused=True)
    await make("other_board", "ensureBoard", "BoardEnsured", agentId="$zed")
    await make(
        "schedule", "createSchedule", "ScheduleChanged", agent="bob", cron="0 0 29 2 *", prompt="secret-schedule"
    )
    await write("updateSchedule", scheduleId="$schedule", paused=True)

    entry = {"targetId": scene.ids["rae"], "hashes": {}}
    await write("recordApply", "", teamFile={"repository": "/shop", "path": "team.toml"}, entries=[entry])
    await make("webhook", "ensureWebhook", "WebhookEnsured", name="secret-webhook")
    await write("claimWebhook", webhookId="$webhook", holder="a-turn")
    await write("claimNotifier", name="CHAT_URL", holder="a-turn")
    await write("claimSync", **SYNC)
    await write("createSyncedCard", **SYNC, key="issue-1", address="1", title="secret-board", board="$board")

    for by in ("admin", "write", "person"):
        await write("stageImport", "", by, key="staged", records=[], lines=[])

    await run("owner", "lead", subject="a-subject")
    await run("member", "ann", parentId="$owner", message="secret-message")
    said = [{"kind": "SAID", "text": "secret-output"}]
    await write("appendOutput", runs=[{"sessionId": "$member", "offset": 0, "entries": said}])
    await run("shadow", "ann", parentId="$owner", shadow=True)
    await run("ended", "ann", parentId="$owner")
    await run("erased", "ann", subject="an-erased-subject")
    await write("eraseSubject", subject="an-erased-subject")
    del tokens["erased"]
    await run("reviewer", "rex")
    await run("stranger", "zed")
    await write("endSession", sessionId="$ended", stopReason="end_turn", result="secret-result")
    await make("queued", "createSession", "SessionChanged", agent="ann", message="secret-task", parentId="$owner")

    await card("bystander", title="secret-board")
    await card("card", assignee="ann")
    for name in ("done", "archived"):
        await card(name, status="DONE", body="Finished")
    await write("archiveCard", cardId="$archived")
    await make("comment", "commentOnCard", "CommentAdded", cardId="$card", body="secret-comment")
    async with admin.using(tokens["member"]).http() as http:
        where = {"card": ids["card"], "name": "secret-name.txt"}
        ids["attachment"] = (await http.post("/attachments", params=where, content="secret-file")).json()["id"]
    await write("commentOnCard", cardId="$card", body="With a file", attachmentIds=["$attachment"])
    await run("coder", "ann")
    for name in ("coding", "committed", "uncommitted", "unapproved", "in_line", "reserved"):
        await card(name)
        await write("assignCard", "", "coder", cardId=ids[name], assignee="ann")
        about = {"cardId": ids[name], "sessionId": "$coder"}
        await write("openChange", **about, branch=name, queue="a-queue")
        if name == "uncommitted":
            await write("reportFailedCommit", **about, problem="The disk is full.")
        elif name != "coding":
            await write("reportChange", **about, **DIFF, needsApproval=name == "unapproved")
        if name in ("unapproved", "in_line", "reserved"):
            await write("updateCard", cardId=ids[name], status="DONE", note="Finished")
    del tokens["coder"]
    await write("claimLandingQueue", **TURN)
    await write("reserveChanges", **TURN, handIns=[stacked("$reserved")], output="secret-check")
    await write("holdLandingQueue", **TURN, reason="CHECKED_OUT", message="secret-hold", output="secret-check")
    await write("configureBoard", gates={"reviewers": ["rex", "rae"]})
    for name in ("backlog", "claimed", "submitted"):
        await card(name)
    for name, agent, by in ("claimed", "ann", "member"), ("submitted", "bob", "admin"):
        await write("planCard", cardId=ids[name], criteria="It works", assignee=agent, risk="CRITICAL")
        await write("updateCard", "", by, cardId=ids[name], status="DOING")
    await write("commentOnCard", cardId="$claimed", body="Under way")
    await write("submitCard", cardId="$submitted", artifact="A patch", paths=["a.py"], confidence=1)

    await make("replied", "createCard", "CardCreated", "stranger", title="Elsewhere", status="DOING")
    await make("reply", "replyToCard", "CommentAdded", cardId="$replied", body="Use the other port")

    await write("writeNote", "", "owner", text="secret-note", tags=["secret-note"])
    await write("writeNote", "", "owner", text="secret-finding", scope="BOARD")
    asking = asyncio.create_task(write("askColleague", "", "owner", to="$member", question="secret-question"))

    async def asked():
        document = "query($id: ID!) { session(id: $id) { questions { nodes { id } } } }"
        return (await admin.gql(document, id=ids["member"]))["session"]["questions"]["nodes"]

    ids["question"] = (await eventually(asked))[0]["id"]
    asking.cancel()
    history = (await admin.gql("{ board { cursor events(first: 1) { nodes { cursor } } } }"))["board"]
    ids["cursor"], ids["first_cursor"] = history["cursor"], history["events"]["nodes"][0]["cursor"]
    async with scene.open():
        await scene._save()
    return scene
