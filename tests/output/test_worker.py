"""The worker's side: masking, its bounds, and sending."""

import asyncio
import random
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from tests.support import new_org
from tests.support.calls import hire, run_by_hand
from tests.support.crew import crew_of, shell_runner
from wakeboard.client import AsyncClient, accepted
from wakeboard.client.output import NewEntry, OutputKind
from wakeboard.team.runners import ClaudeCodeRunner, McpServer
from wakeboard.worker import outbox
from wakeboard.worker.logs import RunLog
from wakeboard.worker.masking import MaskedStream, Masker, secrets_of
from wakeboard.worker.output import RunOutput
from wakeboard.worker.output_sender import OutputSender

TOKEN = "wbk_" + "aZ3_-" * 8 + "abc"


def test_a_secret_is_masked_however_the_text_is_cut():
    masker = Masker(
        ["hunter2hunter2", "hunter2hunter2-and-more", "more-secrets", 'qu"oted-one', "line one.\nline two."]
    )
    text = f'whh hunter2hunter2 hunter2hunter2-and-more-secrets {TOKEN}, "qu\\"oted-one" line two.\r\n hunter2 wb'
    expected = 'whh [masked] [masked] [masked], "[masked]" [masked]\r\n hunter2 wb'
    chance = random.Random(1)
    for count in [0, len(text), *chance.choices(range(1, 20), k=300)]:
        cuts, stream = sorted(chance.sample(range(len(text)), count)), MaskedStream(masker)
        chunks = [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        assert "".join(map(stream.feed, chunks)) + stream.feed("", is_last=True) == expected, chunks
    assert MaskedStream(masker).feed("an ordinary line\n") == "an ordinary line\n"


def test_which_values_are_secrets(monkeypatch):
    monkeypatch.setattr("os.environ", {"SIGNING": "signing", "PGPASSWORD": "pg", "PWD": "/here"})
    servers = {
        "a": {"url": "http://localhost/", "headers": {"Authorization": "Bearer header", "Accept": "text/plain"}},
        "b": {"url": "http://localhost/", "token_env": "ODD"},
        "c": {"command": "c", "env": {"api_key": "server"}},
    }
    runner = ClaudeCodeRunner.model_construct(mcp_servers={name: McpServer(**each) for name, each in servers.items()})
    env = {"OPENAI_API_KEY": "key", "ODD": "odd", "DB": "postgresql://me:url@localhost/x", "GIT_AUTHOR_NAME": "Ann"}
    env |= {"MAX_TOKENS": "9", "TOKEN_FILE": "/token", "SSH_AUTH_SOCK": "/socket"}
    assert secrets_of(runner, env, ["SIGNING"]) == {"signing", "pg", "header", "odd", "server", "key", "url"}


@pytest.mark.parametrize("crowded", [False, True])
def test_unsent_output_keeps_its_start_and_end_and_counts_the_rest(crowded):
    box = outbox.Outbox("ses_a")
    for number in range(1_000):
        box.add(NewEntry(OutputKind.SAID, f"{number:<20000}"), crowded=crowded)
        assert box.size < (300_000 if crowded else 10_100_000)
    kept = []
    while box.size:
        append, _ = box.take(7, 100_000)
        assert [int(entry.text) for entry in append.entries] == [append.offset + n for n in range(len(append.entries))]
        kept += [int(entry.text) for entry in append.entries]
    assert (kept[:3], kept[-3:]) == ([0, 1, 2], [997, 998, 999])


async def test_a_runs_output_arrives_masked_and_whole_across_an_outage(start_server, tmp_path):
    script = """
        wait_for() { until [ -e $1 ]; do sleep 0.05; done; }
        printf 'key: swordf'; wait_for first; echo noise >&2; wait_for second
        echo "ish-99 $WAKEBOARD_TOKEN"; seq 50000; printf sword; echo > printed
    """
    server = start_server()
    async with crew_of(await new_org(server), tmp_path) as crew:
        await crew.start({"name": "ann", "runner": shell_runner(script, env={"SHOP_API_KEY": "swordfish-99"})})
        session = accepted(await crew.client.sessions.create("ann", "Go"))
        async with aclosing(crew.client.output.follow(session.id)) as entries:
            assert (await anext(entries)).text == "key: "
            (tmp_path / "first").touch()
            assert (await anext(entries)).text == "noise\n"
            server.kill()
            (tmp_path / "second").touch()
            await crew.written("printed")
            await asyncio.to_thread(server.start)
            rest = "".join([entry.text async for entry in entries])
    numbers = "".join(f"{number}\n" for number in range(1, 50_001))
    assert rest == f"[masked] [masked]\n{numbers}sword[wakeboard] The run ended: end_turn\n"


async def test_a_refused_run_costs_the_others_nothing_and_any_text_fits_in_a_request(org):
    await hire(org, "ann")
    ids = [(await run_by_hand(org, "ann"))[0]["id"] for _ in range(2)]
    text = "\x01" * 300_000  # As JSON, more than a request may hold.
    async with AsyncClient(org.url, org.token, retries=0) as client:
        sender, outboxes = OutputSender(client), []
        for session_id in [*ids, "ses_unknown"]:
            session, agent = SimpleNamespace(id=session_id), SimpleNamespace(runner=None)
            run = SimpleNamespace(session=session, agent=agent, env={}, output=RunOutput(RunLog(None, session)))
            outboxes.append(sender.attach(run, []))
            run.output.said(f"{text}\ud800")
        for each in outboxes:
            await each.all_sent.wait()
        await sender.close()
        for session_id in ids:
            assert "".join([entry.text async for entry in client.output.read(session_id)]) == f"{text}?"


@pytest.mark.parametrize("status", [0, 1])
async def test_a_runs_result_and_its_log_file_are_masked_too(org, tmp_path, status):
    script = f'printf "$SHOP_API_KEY $WAKEBOARD_TOKEN sword"; exit {status}'
    async with crew_of(org, tmp_path) as crew:
        await crew.start({"name": "ann", "runner": shell_runner(script, env={"SHOP_API_KEY": "swordfish-99"})})
        session = await crew.ended(await crew.add("ann"))
    assert session.result == "[masked] [masked] sword"
    assert (crew.data_dir / "logs" / f"{session.id}.log").read_text().startswith(session.result)
