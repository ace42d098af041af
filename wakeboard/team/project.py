"""Proposing a repository's `setup`, `keep` and `check` from the project's own files, for `wakeboard init`."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

_LARGEST_BYTES = 5_000_000
_TESTING_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", *_REQUIREMENTS)
_PIP = ".venv/bin/python -m pip install --quiet --disable-pip-version-check"
# By lock file: how to install, and how to run the `test` script.
_NODE_TOOLS = {
    "pnpm-lock.yaml": ("pnpm install", "pnpm test"),
    "yarn.lock": ("yarn install", "yarn test"),
    "bun.lock": ("bun install", "bun run test"),
    "bun.lockb": ("bun install", "bun run test"),
    "package-lock.json": ("npm ci", "npm test"),
}


class Proposal(NamedTuple):
    setup: str | None = None
    keep: tuple[str, ...] = ()
    check: str | None = None


def propose(folder: Path) -> Proposal:
    """A project in several languages gets the commands of each. A Makefile's `test` counts if none has a check."""
    found = [proposal for language in (_python, _node, _rust, _go) if (proposal := language(folder))]
    check = " && ".join(proposal.check for proposal in found if proposal.check)
    if not check and re.search(r"(?m)^test *:(?!=)", _text(folder / "Makefile")):
        check = "make test"
    setup = " && ".join(proposal.setup for proposal in found if proposal.setup)
    return Proposal(setup or None, tuple(path for proposal in found for path in proposal.keep), check or None)


def _python(folder: Path) -> Proposal | None:
    tests = [path for place in ("", "test*/**/", "src/**/") for path in folder.glob(f"{place}test_*.py")]
    tests += folder.glob("test*/**/*_test.py")
    if not tests and not any((folder / name).is_file() for name in _PYTHON_FILES):
        return None
    names_pytest = any("pytest" in _text(folder / name) for name in _PYTHON_FILES)
    # unittest finds only its own classes, and may miss those in a second folder. It can pass with none found.
    places = {path.parent for path in tests}
    is_unittest = len(places) == 1 and all("unittest" in (text := _text(t)) and "pytest" not in text for t in tests)
    if not tests:
        testing = None
    elif names_pytest or not is_unittest:
        testing = "-m pytest -q"
    else:
        testing = f"-m unittest discover -s {shlex.quote(str(places.pop().relative_to(folder)))}"
    needs_pytest = testing == "-m pytest -q"
    pyproject = _parsed(folder / "pyproject.toml", tomllib.loads)
    extras = [name for name in _TESTING_GROUPS if name in _table(_table(pyproject, "project"), "optional-dependencies")]
    groups = [name for name in _TESTING_GROUPS if name in _table(pyproject, "dependency-groups")]
    if (folder / "uv.lock").is_file():
        chosen = "".join([*(f" --extra {name}" for name in extras), *(f" --group {n}" for n in groups if n != "dev")])
        more = " --with pytest" * (needs_pytest and 'name = "pytest"' not in _text(folder / "uv.lock"))
        return Proposal(f"uv sync{chosen}", (".venv",), testing and f"uv run{more} python {testing}")
    if (folder / "poetry.lock").is_file():
        setup = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
        return Proposal(setup, (".venv",), testing and f".venv/bin/python {testing}")
    wanted = [f"-r {name}" for name in _REQUIREMENTS if (folder / name).is_file()]
    if "project" in pyproject or "build-system" in pyproject or (folder / "setup.py").is_file():
        wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    # Spelt out, since only a recent pip can install a dependency group.
    listed = (_table(pyproject, "dependency-groups")[name] for name in groups)
    wanted += [
        shlex.quote(each) for group in listed if isinstance(group, list) for each in group if isinstance(each, str)
    ]
    wanted += ["pytest"] * needs_pytest
    if not wanted:
        return Proposal(check=testing and f"python3 {testing}")
    setup = f"(test -x .venv/bin/pip || python3 -m venv .venv) && {_PIP} {' '.join(wanted)}"
    return Proposal(setup, (".venv",), testing and f".venv/bin/python {testing}")


def _node(folder: Path) -> Proposal | None:
    if not (folder / "package.json").is_file():
        return None
    locked = (tools for name, tools in _NODE_TOOLS.items() if (folder / name).is_file())
    setup, check = next(locked, ("npm install --no-package-lock", "npm test"))
    script = _table(_parsed(folder / "package.json", json.loads), "scripts").get("test")
    has_tests = isinstance(script, str) and "no test specified" not in script  # As `npm init` writes.
    return Proposal(setup, ("node_modules",), check if has_tests else None)


def _rust(folder: Path) -> Proposal | None:
    return Proposal(None, ("target",), "cargo test") if (folder / "Cargo.toml").is_file() else None


def _go(folder: Path) -> Proposal | None:
    return Proposal(check="go test ./...") if (folder / "go.mod").is_file() else None


def _text(path: Path) -> str:
    try:
        is_readable = path.is_file() and path.stat().st_size <= _LARGEST_BYTES
        return path.read_text(encoding="utf-8-sig", errors="replace") if is_readable else ""
    except OSError:
        return ""


def _parsed(path: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    """A file that cannot be read counts as empty. The project's own tools will say what is wrong with it."""
    try:
        parsed = parse(_text(path))
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _table(tables: dict[str, Any], name: str) -> dict[str, Any]:
    table = tables.get(name)
    return table if isinstance(table, dict) else {}
