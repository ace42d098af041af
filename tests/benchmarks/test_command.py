"""The command itself, at its smallest and without peers, so that no row falls behind the product."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import rows
from tests.support.sandbox import skip_without_sandbox


def bench(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


@pytest.mark.timeout(1500)
def test_every_row_gives_a_figure():
    skip_without_sandbox()
    result = bench("--only-ours", "--small", "--rounds=1", "--seconds=0.1", "--verbose")

    assert result.returncode == 0, result.stdout + result.stderr
    lines = result.stdout.partition("\n\n")[0].splitlines()[2:]
    assert len(lines) >= len(rows.by_default())
    assert [line for line in lines if not line.split("|")[2].strip()] == []


def test_an_unknown_row_is_named_with_the_choices():
    result = bench("lifecycle")

    assert result.returncode == 2
    assert "no row is called lifecycle; choose from lifecycles" in result.stderr
