"""Fresh, migrated databases, cloned from a template."""

import subprocess
import sys
from itertools import count

MIGRATE = (
    "import asyncio, sys; from wakeboard.models.storage.database import migrate; asyncio.run(migrate(sys.argv[1]))"
)


class Databases:
    def __init__(self, postgres):
        self.postgres = postgres
        self._numbers = count()
        self._sql("CREATE DATABASE migrated")
        subprocess.run([sys.executable, "-c", MIGRATE, postgres.url("migrated")], check=True)

    def create(self, template="migrated"):
        """The name of a new database. The template `template0` gives an empty one."""
        name = f"test_{next(self._numbers)}"
        self._sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def drop(self, name):
        self._sql(f"DROP DATABASE {name} WITH (FORCE)")

    def _sql(self, statement):
        subprocess.run([self.postgres.programs / "psql", "-Xq", "-c", statement, self.postgres.url()], check=True)
