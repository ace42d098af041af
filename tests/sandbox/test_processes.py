"""A sandboxed program starts, stops and ends as any other does."""

import asyncio
import os
import resource
import sys

import psutil
import pytest

from tests.sandbox.support import plant
from tests.support import eventually
from tests.support.crew import is_alive, shell_runner
from wakeboard.worker.guardian import Guardian
from wakeboard.worker.process import Input, run_process
from wakeboard.worker.sandbox import Sandbox, working_bubblewrap, writable
from wakeboard.worker.sandbox.mounts import ROOT


@pytest.fixture
def run(folder):
    guardian, sandbox = Guardian(), Sandbox(working_bubblewrap(), (writable(ROOT),))

    async def run(*argv):
        output = bytearray()
        options = {"stdin": Input(), "stdout": output.extend, "stderr": output.extend, "guardian": guardian}
        status = await run_process(argv, cwd=folder, env={"PATH": os.defpath}, sandbox=sandbox, **options)
        return status, output.decode()

    yield run
    guardian.close()


async def test_its_exit_status_and_output_are_its_own(run, folder):
    assert await run("sh", "-c", "echo said >&2; exit 3") == (3, "said\n")
    assert await run("sh", "-c", "kill -9 $$") == (-9, "")
    assert await run("sh", "-c", "kill $$") == (-15, "")
    program = plant(folder / "a=b", '#!/bin/sh\necho "$1"')
    with pytest.raises(PermissionError):
        await run("./a=b")
    program.chmod(0o755)
    assert await run("./a=b", "x $HOME") == (0, "x $HOME\n")
    with pytest.raises(FileNotFoundError):
        await run("no-such-program")


async def test_it_carries_no_mark(run):
    _, said = await run(sys.executable, "-c", "import resource; print(resource.getrlimit(10))")
    assert said.strip() == str(resource.getrlimit(10))


async def test_a_stop_lets_it_finish_what_it_is_doing(run, folder):
    script = "trap 'sleep 0.2; echo > saved; exit' TERM; echo > began; while :; do sleep 0.05; done"
    running = asyncio.create_task(run("sh", "-c", script))
    await eventually((folder / "began").exists)
    running.cancel()
    await asyncio.wait([running])
    assert (folder / "saved").exists()


async def test_a_daemon_is_asked_to_end_and_then_killed(run, folder):
    plant(folder / "daemon.sh", "trap 'echo > asked' TERM; echo > began; while :; do sleep 600 & wait; done")
    script = "(env -i setsid sh daemon.sh &); until [ -e go ]; do sleep 0.05; done"
    running = asyncio.create_task(run("sh", "-c", script))
    await eventually((folder / "began").exists)
    (daemon, *_) = [each for each in psutil.Process().children(recursive=True) if is_daemon(each)]
    (folder / "go").touch()
    assert (await running)[0] == 0
    assert (folder / "asked").exists()
    await eventually(lambda: not is_alive(daemon.pid))


def is_daemon(process):
    try:
        return process.cmdline() == ["sh", "daemon.sh"]
    except psutil.Error:
        return False


async def test_it_dies_with_the_worker_even_if_the_guardian_is_gone(crew):
    worker = await crew.start({"name": "ann", "runner": shell_runner("setsid sleep 600 & echo $$ $! > pids; wait")})
    await crew.add("ann")
    pids = await crew.pids("pids")
    (guardian,) = [each for each in psutil.Process(worker.pid).children() if each.cmdline()[-1].endswith("guardian.py")]
    guardian.kill()
    worker.kill()
    await eventually(lambda: not any(map(is_alive, pids)))
