import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.crew import crew_of
from tests.support.sandbox import skip_without_sandbox

_ORDINARY_ID = 54321  # No account's, since the worker makes /tmp/wakeboard-ID.


@pytest.fixture
def folder(request):
    """A throwaway folder outside /tmp, which the `workspace` level covers whole and so would prove nothing."""
    skip_without_sandbox()
    parent = request.config.cache.mkdir("sandbox").resolve()
    if parent.is_relative_to("/tmp") or parent.is_relative_to("/var/tmp"):  # The checkout itself lies there.
        parent = Path(pwd.getpwuid(os.geteuid()).pw_dir, ".cache/wakeboard-tests")
        parent.mkdir(parents=True, exist_ok=True)
    made = Path(tempfile.mkdtemp(dir=parent)).resolve()
    yield made
    shutil.rmtree(made)


@pytest.fixture
def home(folder):
    (folder / "home").mkdir()
    return folder / "home"


@pytest.fixture
async def crew(org, folder):
    async with crew_of(org, folder) as running:
        yield running


@pytest.fixture(params=["root", "ordinary"])
def user_id(request, crew):
    """The id that the crew's workers run under. A suite that root runs tries both kinds of user.

    Root's ordinary user is made with a user namespace. It has another id and no capability, and yet owns root's files,
    so it can use a Python and a cache that lie in root's home.
    """
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("Only root can run a worker as root.")
    if request.param == "ordinary" and os.geteuid() == 0:
        crew.launcher = ["unshare", f"--map-user={_ORDINARY_ID}", f"--map-group={_ORDINARY_ID}"]
        crew.variables = {"HOME": str(crew.folder / "users-home")}
        return _ORDINARY_ID
    return os.geteuid()
