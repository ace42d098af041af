"""The released version, taken from git history and installed with the dependencies that it pinned."""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from wakeboard.services.locks import file_lock

RELEASE = "6deda72"
_REPOSITORY = Path(__file__).parents[2]


def released_checkout():
    """Its folder, which has a `.venv`. It is made once, and kept in the user's cache."""
    cache = platformdirs.user_cache_path("wakeboard-tests", ensure_exists=True)
    folder = cache / f"{RELEASE}-python{sys.version_info.major}.{sys.version_info.minor}"
    with file_lock(cache / f"{RELEASE}.lock"):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            _install(folder)
            (folder / ".complete").touch()
    return folder


def _install(folder):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=_REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.fail(
            f"These tests install the released version from the commit {RELEASE}, which this checkout lacks. In a"
            " shallow clone run `git fetch --unshallow`, or leave them out with `--ignore tests/released`."
            f" Git said: {archive.stderr.decode(errors='replace').strip()}",
            pytrace=False,
        )
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=folder, check=True)
    pip = [sys.executable, "-m", "pip", "--python", ".venv/bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "--constraint", "constraints.txt", "--editable", "."], cwd=folder, check=True)
