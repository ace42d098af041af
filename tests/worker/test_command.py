import asyncio
import subprocess
from pathlib import Path

from tests.support import eventually, run_cli
from tests.support.children import Child
from tests.support.crew import environment_in, environment_runner, python_runner, shell_runner
from tests.support.servers import WAKEBOARD
from wakeboard.client import accepted


async def test_assigning_a_card_starts_a_process_that_works_it(crew):
    code = """
        accepted(client.board.claim(card_id))
        accepted(client.board.finish(card_id, sys.stdin.read()))
        print("noise", file=sys.stderr)
        print(os.environ["WAKEBOARD_SESSION_ID"], os.environ["WAKEBOARD_INSTRUCTIONS"], os.getcwd())
    """
    await crew.start({"name": "writer", "instructions": "Be brief.", "runner": python_runner(code)})
    card_id = await crew.add("writer", "Title with $(touch owned) in it")
    session = await crew.ended(card_id)
    assert (session.status, session.result) == ("COMPLETED", f"{session.id} Be brief. {crew.folder}")
    assert "$(touch owned)" in (await crew.card(card_id, "DONE")).note


async def test_a_command_can_take_the_briefing_in_place_of_the_message(crew):
    await crew.start(*({"name": name, "runner": shell_runner("cat", stdin=name)} for name in ("message", "briefing")))
    plain, briefed = [await crew.ended(await crew.add(name, body="The brief")) for name in ("message", "briefing")]
    assert plain.result == plain.message
    assert "> The brief" in briefed.result


async def test_instructions_too_long_for_a_variable_come_in_a_file(crew):
    runner = shell_runner('wc -c < "$WAKEBOARD_INSTRUCTIONS_FILE"; echo "$WAKEBOARD_INSTRUCTIONS"')
    await crew.start({"name": "reader", "instructions": "é" * 100_000, "runner": runner})
    size, pointer = (await crew.ended(await crew.add("reader"))).result.splitlines()
    assert size == "200000"
    assert not Path(pointer.partition("Read it from ")[2]).exists()


async def test_a_worker_with_an_admin_key_adds_nothing_to_the_audit_log(crew):
    await crew.apply({"name": "echo", "runner": shell_runner("echo said")})
    worker = await crew.start_worker(WAKEBOARD_TOKEN=crew.org.token)
    card_id = await crew.add("echo")
    await crew.card(card_id, "BLOCKED")
    worker.terminate()  # It waits for the answers to its calls.
    await asyncio.to_thread(worker.wait)
    assert await crew.org.gql("{ auditLog { nodes { action } } }") == {"auditLog": {"nodes": []}}


async def test_a_run_never_sees_the_workers_key_or_a_stores_address(crew):
    runner = environment_runner(env={"OWN": "given"})
    await crew.apply({"name": "spy", "runner": runner})
    key = accepted(await crew.client.keys.create("worker", ["sessions:write"])).token
    secrets = {"WAKEBOARD_TOKEN": key, "COPY": f"Bearer {key}", "PGHOST": "secret-host", "DATABASE_URL": "secret-db"}
    secrets |= {"WAKEBOARD_DATABASE_URL": "postgres://secret", "DSN": "postgres://secret?x"}
    await crew.start_worker(**secrets, WAKEBOARD_REDIS_URL="redis://secret", WAKEBOARD_CARD_ID="stale", KEPT="yes")
    session = await crew.session_ended(accepted(await crew.client.sessions.create("spy", "Look")).id)
    env = environment_in(session.result)
    assert (env["OWN"], env["KEPT"], env["WAKEBOARD_URL"]) == ("given", "yes", crew.org.url)
    assert [text for text in (key, "secret", "stale") if text in str(env)] == []


async def test_each_way_to_fail_has_its_stop_reason(crew):
    runners = {
        "program_not_found": {"kind": "command", "argv": ["no-such-program"]},
        "cannot_start": shell_runner("true", cwd="no-such-folder"),
        "exit_3": shell_runner("echo why >&2; exit 3"),
        "rate_limited": shell_runner("exit 75"),
        "signal_9": shell_runner("kill -9 $$"),
        "workspace_failed": shell_runner("true", workspace="git-worktree"),
        "end_turn": shell_runner(r"head -c 300000 /dev/zero; printf '\377the end'"),
    }
    await crew.start(*({"name": name, "runner": runner} for name, runner in runners.items()))
    sessions = {name: await crew.ended(await crew.add(name)) for name in runners}
    assert [session.stop_reason for session in sessions.values()] == list(runners)
    assert "no-such-program" in sessions["program_not_found"].result
    assert sessions["exit_3"].result.startswith("why")
    assert sessions["end_turn"].result.endswith("the end")


async def test_one_worker_holds_200_runs(crew):
    await crew.start({"name": "many", "runner": shell_runner("echo >> started; exec sleep 600", max_concurrent=500)})
    for _ in range(201):
        accepted(await crew.client.sessions.create("many", "Wait"))
    await eventually(lambda: (crew.folder / "started").exists() and (crew.folder / "started").stat().st_size == 200)
    assert len([session async for session in crew.client.sessions.all(status=["QUEUED"])]) == 1
    crew.workers[0].terminate()
    assert await asyncio.to_thread(crew.workers[0].wait) == 0
    reasons = [session.stop_reason async for session in crew.client.sessions.all(status=["FAILED"])]
    assert reasons == ["worker_stopped"] * 200


async def test_a_parent_that_waits_does_not_starve_its_child(crew):
    code = """
        child = accepted(client.sessions.create("helper", "Help"))
        while client.sessions.get(child.id).status != "COMPLETED":
            time.sleep(0.05)
        print(client.sessions.get(child.id).result)
    """
    parent = {"name": "parent", "roster": ["helper"], "runner": python_runner(code)}
    await crew.start(parent, {"name": "helper", "runner": shell_runner("cat")}, worker={"max_concurrent": 1})
    assert (await crew.ended(await crew.add("parent"))).result == "Help"


async def test_logs_follow_a_run_to_its_end_without_terminal_escapes(crew):
    script = r"printf '\033]0;title\007\033[31mfirst\n'; echo > began; until [ -e go ]; do sleep 0.05; done; echo last"
    await crew.start({"name": "Talker", "runner": shell_runner(script)})
    card_id = await crew.add("talker")
    await crew.written("began")
    command = [*WAKEBOARD, "logs", "talker", "--follow", "--local", "--data", crew.data_dir]
    with Child(command, stdout=subprocess.PIPE, text=True) as follower:
        assert follower.stdout.readline() == "]0;titlefirst\n"
        (crew.folder / "go").touch()
        assert follower.stdout.read() == "last\n[wakeboard] The run ended: end_turn\n"
    session = await crew.ended(card_id)
    assert (crew.data_dir / f"logs/{session.id}.log").stat().st_mode & 0o077 == 0
    assert "last" in run_cli("logs", card_id, data=crew.data_dir).stdout
    assert session.id in run_cli("logs", data=crew.data_dir).stdout
    assert "last" in run_cli("logs", card_id[:-3], "--local", data=crew.data_dir).stdout
    assert "last" in run_cli("logs", "1", "--local", data=crew.data_dir, url=crew.org.url, token=crew.org.token).stdout
    assert "no log of" in run_cli("logs", "nobody", "--local", data=crew.data_dir).stderr
    with_workers_key = run_cli("logs", "talker", data=crew.data_dir, url=crew.org.url, token=crew.key.token)
    assert ("last" in with_workers_key.stdout, "content:read" in with_workers_key.stderr) == (True, True)


async def test_a_worker_with_a_bad_key_says_so_and_exits(crew):
    await crew.apply({"name": "writer", "runner": shell_runner("true")})
    done = run_cli("worker", crew.team_file, url=crew.org.url, token="wrong", data=crew.data_dir)
    assert done.returncode == 1
    assert "token" in done.stderr
    assert "Traceback" not in done.stderr
