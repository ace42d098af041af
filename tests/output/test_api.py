"""Output through real servers and the Python client."""

import asyncio
from contextlib import aclosing

import pytest

from tests.rights.test_redaction import columns_holding
from tests.support import new_org
from tests.support.calls import end, hire, must, new_card, run_by_hand, take
from tests.support.terminal import Terminal
from wakeboard.client import ApiError, AsyncClient, accepted
from wakeboard.client.output import Append, NewEntry, OutputKind

PAGE = """query($id: ID!, $first: Int, $after: String, $last: Int, $before: String) { session(id: $id) {
    output(first: $first, after: $after, last: $last, before: $before) {
        nodes { text omittedBefore } pageInfo { hasNextPage hasPreviousPage startCursor endCursor } } } }"""


def printed(session_id, offset, *texts):
    return Append(session_id, offset, [NewEntry(OutputKind.PROGRAM, text) for text in texts])


async def texts_of(client, session_id, **options):
    return [entry.text async for entry in client.output.read(session_id, **options)]


@pytest.fixture
async def client(org):
    async with AsyncClient((await hire(org, "ann", "bob")).url, org.token) as opened:
        yield opened


@pytest.fixture
async def run(org, client):
    return (await run_by_hand(org, "ann"))[0]["id"]


async def test_output_is_followed_through_another_server_across_restarts(start_server):
    writing, reading = start_server(lease_seconds=600), start_server(lease_seconds=600)
    org = await hire(await new_org(writing), "ann")
    session, _ = await run_by_hand(org, "ann")
    lines = [f"line {number}\n" for number in range(1_300)]
    async with AsyncClient(writing.url, org.token) as writer, AsyncClient(reading.url, org.token) as reader:

        async def send(start, stop):
            accepted(await writer.output.append(printed(session["id"], start, *lines[start:stop])))

        async with aclosing(reader.output.follow(session["id"])) as entries:
            await send(0, 2)
            seen = [await anext(entries), await anext(entries)]
            await send(2, 3)
            seen.append(await anext(entries))
            reading.kill()
            await send(3, 1_200)
            writing.kill()
            await asyncio.gather(asyncio.to_thread(writing.start), asyncio.to_thread(reading.start))
            await send(1_100, 1_300)
            await end(org, session)
            seen += [entry async for entry in entries]
    assert [(entry.number, entry.text, entry.omitted_before) for entry in seen] == [
        (number, line, 0) for number, line in enumerate(lines, 1)
    ]


async def test_repeats_that_race_on_two_servers_are_stored_once(org, client, run, second_server):
    other = (await run_by_hand(org, "bob"))[0]["id"]
    lines = [str(number) for number in range(20)]
    async with AsyncClient(second_server.url, org.token) as second:
        calls = [
            each.output.append(*[printed(session_id, 0, *lines[:count]) for session_id in order])
            for count in range(1, 21)
            for each, order in [(client, (run, other)), (second, (other, run))]
        ]
        assert sum(result.added for result in await asyncio.gather(*calls)) == 40
    assert await texts_of(client, run) == await texts_of(client, other) == lines


async def test_a_session_cannot_crowd_out_what_its_gateway_sends(org, client):
    session, own = await run_by_hand(org, "ann")
    async with AsyncClient(org.url, own.token) as itself:
        accepted(await itself.output.append(printed(session["id"], 0, "a", "b")))
    accepted(await client.output.append(printed(session["id"], 0, "c")))
    assert await texts_of(client, session["id"]) == ["a", "b", "c"]


async def test_pages_from_either_end_tell_of_what_was_skipped(org, client, run):
    await client.output.append(printed(run, 0, "a", "b"))
    await client.output.append(printed(run, 9, "c", "d"))

    async def page(**arguments):
        found = (await org.gql(PAGE, id=run, **arguments))["session"]["output"]
        return [(node["text"], node["omittedBefore"]) for node in found["nodes"]], found["pageInfo"]

    nodes, newest = await page(last=2)
    assert (nodes, newest["hasPreviousPage"], newest["hasNextPage"]) == ([("c", 7), ("d", 0)], True, False)
    nodes, oldest = await page(last=2, before=newest["startCursor"])
    assert (nodes, oldest["hasPreviousPage"]) == ([("a", 0), ("b", 0)], False)
    assert (await page(first=1, after=oldest["endCursor"]))[0] == [("c", 7)]
    async with aclosing(client.output.follow(run, after=oldest["endCursor"])) as entries:
        assert (await anext(entries)).omitted_before == 7

    await client.output.append(printed(run, 11, *map(str, range(600))))
    everything = ["a", "b", "c", "d", *map(str, range(600))]
    assert await texts_of(client, run) == everything
    assert await texts_of(client, run, newest_first=True) == everything[::-1]


async def test_a_flood_keeps_its_start_and_its_end(org, client, run):
    for offset in range(0, 640, 40):
        accepted(await client.output.append(printed(run, offset, *["x" * 20_000] * 40)))
    await end(org, {"id": run})
    entries = [entry async for entry in client.output.follow(run)]
    assert (entries[0].number, entries[-1].number) == (1, 640)
    (after_gap,) = [entry for entry in entries if entry.omitted_before]
    assert (after_gap.number - after_gap.omitted_before, after_gap.number) == (250, 391)


async def test_output_makes_no_event_and_tokens_and_nuls_are_not_stored(org, client, run):
    before = await org.gql("{ board { cursor } }")
    await client.output.append(printed(run, 0, f"key={org.token};\0"))
    assert await texts_of(client, run) == ["key=[masked];\ufffd"]
    assert await org.gql("{ board { cursor } }") == before


async def test_a_bad_append_is_refused_whole(org, client, run):
    queued = accepted(await client.sessions.create("bob", "Wait")).id
    other = (await run_by_hand(org, "ann"))[0]["id"]
    for bad, cause in [
        (printed(queued, 0, "a"), "not been started"),
        (printed("ses_none", 0, "a"), "no session"),
        (printed(run, 1, "a"), "named twice"),
        (printed(other, -1, "a"), "0 or more"),
        (printed(other, 0, "a" * 20_001), "20,000"),
        (printed(other, 0, *"a" * 2_000), "2,000"),
    ]:
        assert cause in (await client.output.append(printed(run, 0, "good"), bad)).message
    assert await texts_of(client, run) == []


async def test_only_content_read_sees_it_and_each_view_is_audited(org, client, run):
    await client.output.append(printed(run, 0, "private"))
    key = accepted(await client.keys.create("blind", ["agents:read", "agents:write", "sessions:write"]))
    assert (await org.using(key.token).gql(PAGE, id=run))["session"]["output"] is None
    async with AsyncClient(org.url, key.token) as blind:
        for reading in (blind.output.read(run), blind.output.follow(run), blind.output.latest()):
            with pytest.raises(ApiError, match="content:read"):
                await anext(reading)
    for reading in (client.output.read(run), client.output.follow(run), client.output.latest()):
        async with aclosing(reading):
            await anext(reading)
    log = [entry async for entry in client.privacy.audit_log(actions=["OUTPUT_READ"])]
    assert [entry.detail for entry in log] == ["followed the latest lines", "followed from entry 1", "entries 1 to 1"]


async def test_a_board_is_told_the_latest_line_of_each_working_card(org, client):
    card_id = await new_card(org, assignee="ann")
    session, _ = await take(org, "ann")
    async with aclosing(client.output.latest()) as results:
        assert await anext(results) == []
        await client.output.append(printed(session["id"], 0, "one\n 10%\r 90%\n", "\n"))
        assert [(line.card_id, line.text) for line in await anext(results)] == [(card_id, "90%")]
        call = NewEntry(OutputKind.TOOL_CALL, "y" * 300 + "\nz", "shell")
        await client.output.append(Append(session["id"], 2, [call]))
        assert [(line.tool, line.text) for line in await anext(results)] == [("shell", "y" * 200)]
        await end(org, session)
        assert await anext(results) == []


async def test_a_follower_gets_the_last_words_of_a_cancelled_run(org, client):
    await new_card(org, assignee="ann")
    session, _ = await take(org, "ann")
    await client.output.append(printed(session["id"], 0, "working"))
    accepted(await client.sessions.cancel(session["id"]))
    async with aclosing(client.output.follow(session["id"])) as entries:
        assert (await anext(entries)).text == "working"
        await client.output.append(printed(session["id"], 1, "stopped"))
        await client.sessions.end(session["id"])
        assert [entry.text async for entry in entries] == ["stopped"]


async def test_erasure_deletes_output_and_drops_what_comes_late(server, client, run):
    talkative, silent = [accepted(await client.sessions.create("bob", "Go", subject="kim")).id for _ in range(2)]
    for session_id in (talkative, silent):
        accepted(await client.sessions.start(session_id))
    await client.output.append(printed(talkative, 0, "kim-lives-here"), printed(run, 0, "unrelated"))
    assert await columns_holding(server, "kim-lives-here") == {"output_entries.text"}
    accepted(await client.privacy.erase("kim"))
    late = await client.output.append(printed(talkative, 1, "kim-lives-here"), printed(silent, 0, "kim-lives-here"))
    assert (late.added, await columns_holding(server, "kim-lives-here")) == (0, set())
    assert [entry async for entry in client.output.follow(talkative)] == []
    assert await texts_of(client, run) == ["unrelated"]


async def test_redaction_finds_a_text_that_spans_entries(client, run):
    await client.output.append(printed(run, 0, "a swordfish-99 b sword", "fish", "-99 c", "d"))
    await client.output.append(Append(run, 4, [NewEntry(OutputKind.TOOL_CALL, "{}", "swordfish-99")]))
    assert accepted(await client.privacy.redact("swordfish-99")).records == 4
    entries = [entry async for entry in client.output.read(run)]
    assert [entry.text for entry in entries] == ["a [redacted] b [redacted]", "", " c", "d", "{}"]
    assert entries[-1].tool == "[redacted]"


async def test_logs_reads_a_run_of_another_machine(org, client, tmp_path):
    card_id = await new_card(org, assignee="ann")
    session, _ = await take(org, "ann")
    entries = [
        {"kind": "SAID", "text": "\x1b[31mLooking"},
        {"kind": "TOOL_CALL", "tool": "shell", "text": "ls"},
        {"kind": "TOOL_RESULT", "text": "a.py\n"},
    ]
    await must(org, "appendOutput", runs=[{"sessionId": session["id"], "offset": 0, "entries": entries}])
    await end(org, session)
    cli = Terminal(org.url, org.token)
    for arguments in (["ANN"], [card_id], [session["id"], "-f"]):
        assert (
            await asyncio.to_thread(cli, "logs", *arguments, "--data", tmp_path)
        ).strip() == "Looking\n> shell ls\n< a.py"
    assert session["id"] in await asyncio.to_thread(cli, "logs", "--data", tmp_path)
    assert "no log of" in await asyncio.to_thread(cli.error, "logs", "nobody", "--data", tmp_path)
