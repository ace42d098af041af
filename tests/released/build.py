"""Run by the released version's Python, in its checkout: every import here is of that version.

It fills a database, and leaves a backup, an export and `facts.json` in a folder.
"""

import asyncio
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import asyncpg

from tests.rights.calls import GRAPH, GraphQL, types_in
from tests.rights.matrix import FIELDS, ROWS
from tests.support import Server, new_org, run_cli
from tests.support.calls import hire, must, new_card
from tests.support.scene import QUIET, set_scene

REPEATED = {"json": {"title": "Made once"}, "headers": {"Idempotency-Key": "once"}}


async def add_what_the_scene_lacks(scene):
    org, ids = scene.org, scene.ids
    metadata = {"ticket": [1, 2.5, None, True, 10**40, {"é": "😀"}]}
    first = await new_card(org, "Tab\t and ünïcode", body="Line\n\\.\n", labels=["a"], metadata=metadata, priority=2)
    await new_card(org, "Waits", blockedBy=[first], parentId=first, assignee="bob")
    await new_card(org, "Reads back larger", metadata={"a": [1e308] * 60})
    await must(org, "editCard", cardId=first, note="A long note. " * 200)
    await must(org, "commentOnCard", cardId=first, body="A walrus")
    await must(org, "cancelCard", cardId=await new_card(org, "Unwanted"), reason="Not needed")
    await must(org, "heartbeat", sessionId=ids["member"], usage={"tokens": 7, "microUsd": 9})
    await must(org, "updateAgent", name="bob", budget={"tokens": 1000}, tools=["board_read"])
    await must(org, "createAgent", name="gone")
    await must(org, "deleteAgent", name="gone")
    await must(org, "setRetention", days=400)
    reviewer = org.using(scene.tokens["reviewer"])
    await must(reviewer, "reviewCard", cardId=ids["submitted"], revision=1, verdict="PASS", notes="Sound")
    await must(org, "stageImport", key="half", records=['{"new_card": {"key": "a", "title": "Staged"}}'], lines=[1])
    async with org.http() as http:
        return (await http.post(f"/v1/boards/{ids['board']}/cards", **REPEATED)).json()["id"]


def reads(scene):
    """Each query of the rights matrix, alone and with each field that can be selected under it."""
    for row in ROWS:
        if isinstance(row, GraphQL) and row.kind == "query" and row.name not in ("export", "auditLog"):
            reachable, nested = types_in(GRAPH.type_map[row.finds] if row.finds else row.field.type), []
            for label in FIELDS:
                owner, name, arguments = re.fullmatch(r"(\w+)\.(\w+)(.*)", label).groups()
                if owner in reachable and not ("$" in arguments and row.name == "boards"):
                    nested.append((owner, name, scene.fill(re.sub(r"\$\w+", r'"\g<0>"', arguments))))
            for fields in [(), *((each,) for each in nested if row.name not in ("boards", "sessions"))]:
                yield replace(row, nested=fields).request(scene.fill(row.arguments))
    yield {"query": '{ board { cards(search: "walrus") { nodes { id } } } }', "variables": {}}


async def unreadable_card(server):
    """That version accepts this number, and then cannot read the card."""
    org = await hire(await new_org(server, "Broken"), "ann")
    await must(org, "configureBoard", paused=True)
    sound = await new_card(org, "Sound", assignee="ann")
    nines = f'title: "Nines", assignee: "ann", priority: 1, metadata: {{a: -{"9" * 4300}}}'
    made = await org.gql(f"mutation {{ createCard(input: {{{nines}}}) {{ ... on CardCreated {{ card {{ id }} }} }} }}")
    broken = made["createCard"]["card"]["id"]
    return {"token": org.token, "sound": sound, "card": broken}


async def build(folder, database_url, redis_url):
    server = Server(folder, database_url, redis_url, **QUIET).start()
    try:
        scene = await set_scene(server)  # It keeps a copy of each table in a second schema.
        repeated_id = await add_what_the_scene_lacks(scene)
        async with scene.open():
            await scene.swept()
            scene.reset = lambda: asyncio.sleep(0)  # Closing the scene would undo what was added.
        broken = await unreadable_card(server)
        answers = [(each, await scene.org.gql(each["query"], **each["variables"])) for each in reads(scene)]
        exported = run_cli("export", folder / "export.jsonl", url=server.url, token=scene.org.token)
        assert exported.returncode == 0, exported.stderr
    finally:
        server.kill()
    database = await asyncpg.connect(database_url)
    await database.execute("CREATE TABLE invoices (id serial PRIMARY KEY); INSERT INTO invoices DEFAULT VALUES")
    await database.close()
    backed_up = run_cli("backup", folder / "backup", database_url=database_url, redis_url=redis_url)
    assert backed_up.returncode == 0, backed_up.stderr
    facts = {"tokens": scene.tokens, "ids": scene.ids, "answers": answers, "broken": broken}
    (folder / "facts.json").write_text(json.dumps(facts | {"repeated": {"request": REPEATED, "id": repeated_id}}))


if __name__ == "__main__":
    asyncio.run(build(Path(sys.argv[1]), *sys.argv[2:]))
