from tests.models.gates.conftest import world  # noqa: F401
