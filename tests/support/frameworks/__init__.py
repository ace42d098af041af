"""Pydantic AI and the OpenAI Agents SDK, in an environment that has nothing of Wakeboard's."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from wakeboard.services.locks import file_lock
from wakeboard.services.programs import cache_dir

_PINNED = Path(__file__).with_name("pinned.txt")


def frameworks_python():
    """The environment's `python`. It is outside the checkout, and installed on first use."""
    folder = cache_dir() / "frameworks" / hashlib.sha256(_PINNED.read_bytes() + sys.version.encode()).hexdigest()[:16]
    python = folder / "bin/python"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with file_lock(folder.with_suffix(".lock")):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
            pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", "--no-deps"]
            subprocess.run([*pip, "--requirement", _PINNED], check=True)
            # Runs cannot write to the cache, so each would compile these again.
            subprocess.run(
                [python, "-E", "-c", "import agents.mcp, pydantic_ai.mcp, pydantic_ai.models.openai"], check=True
            )
            (folder / ".complete").touch()
    return python
