import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.crew import crew_of
from tests.support.sandbox import skip_without_sandbox


@pytest.fixture
def folder(request):
    """A throwaway folder outside /tmp, which the `workspace` level covers whole and so would prove nothing."""
    skip_without_sandbox()
    parent = request.config.cache.mkdir("sandbox")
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
