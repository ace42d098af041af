"""Completion as installed, in the shells themselves. tests/cli/test_board.py has bash."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer import completion

from tests.support.servers import environment
from wakeboard.cli.typer_internals import fix_zsh_completion


@pytest.fixture
def installed_in(cli, tmp_path):
    def install(shell):
        if not shutil.which(shell):
            pytest.skip(f"{shell} is not on PATH")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = {k: v for k, v in environment(url=cli.url, token=cli.token).items() if k.startswith("WAKEBOARD_")}
        env |= {"HOME": str(tmp_path), "PATH": path, "TERM": "dumb"}
        subprocess.run([shell, "-c", "wakeboard --install-completion; exit"], env=env, check=True)
        return env

    return install


def test_fish(installed_in):
    env = installed_in("fish")
    offered = subprocess.check_output(["fish", "-c", "complete -C 'wakeboard board show w'"], env=env, text=True)
    assert offered.split() == ["writer"]


def test_zsh_from_the_first_tab(installed_in):
    env = installed_in("zsh")
    ours, theirs = pty.openpty()
    terminal = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(["zsh", "-d", "-i"], env=env, start_new_session=True, **terminal) as shell:

        def read_until(text):
            shown = b""
            while text not in shown:
                shown += os.read(ours, 4096)
            return shown

        try:
            read_until(b"\x1b[?2004h")  # The line editor has started.
            os.write(ours, b"wakeboard board show w\t--end")
            assert b"show writer " in read_until(b"--end")
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


def test_typers_private_zsh_script_is_still_where_we_patch_it():
    before = completion.get_completion_script(prog_name="wakeboard", complete_var="_X", shell="zsh")
    fix_zsh_completion()
    after = completion.get_completion_script(prog_name="wakeboard", complete_var="_X", shell="zsh")
    assert after.removeprefix(before).strip().startswith("if [[ $funcstack[1] == _wakeboard ]]")
