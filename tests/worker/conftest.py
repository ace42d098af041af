from contextlib import ExitStack

import pytest

from tests.support.coding_clis import cli_runner
from tests.support.crew import crew_of
from tests.support.mock_model import MockModel


@pytest.fixture
def coder(crew):
    """An agent, by default named after its kind of runner, whose model follows `script`."""
    with ExitStack() as models:

        def coder(kind, script=None, *, name=None, trouble=lambda _: None, **options):
            coder.model = models.enter_context(MockModel(script, trouble=trouble))
            home = crew.folder / (name or kind)
            return {"name": name or kind, "runner": cli_runner(kind, coder.model, home, **options)}

        yield coder


@pytest.fixture
async def crew(org, tmp_path):
    async with crew_of(org, tmp_path) as running:
        yield running
