"""The suite also runs where the sandbox cannot start. There its runners say `sandbox = "none"`."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
import pytest

from wakeboard.worker.sandbox import SandboxUnavailable, working_bubblewrap


@cache
def why_no_sandbox():
    try:
        working_bubblewrap()
    except SandboxUnavailable as error:
        return str(error)
    return None


def skip_without_sandbox():
    if reason := why_no_sandbox():
        pytest.skip(reason)


def default_level():
    return "none" if why_no_sandbox() else "private"


def runnable(agent):
    """The agent's table, as it can run on this machine."""
    runner = agent.get("runner")
    if runner and runner["kind"] != "webhook" and why_no_sandbox():
        return agent | {"runner": runner | {"sandbox": "none"}}
    return agent


def host_pids(ancestor, pids):
    """The machine's ids for the processes that the one sandbox under `ancestor` knows by `pids`, if there is one."""
    known = {}
    for process in psutil.Process(ancestor).children(recursive=True):
        with suppress(OSError):
            ids = re.search(r"^NSpid:(.*)", Path(f"/proc/{process.pid}/status").read_text(), re.M)[1].split()
            if len(ids) > 1:
                known[int(ids[1])] = process.pid
    return [known[int(pid)] if known else int(pid) for pid in pids]
