"""Where Tortoise finds the models. Importing each record's module declares its table."""

from importlib import import_module
from pkgutil import iter_modules

from wakeboard.models import records
from wakeboard.models.storage.columns import STORED

for module in iter_modules(records.__path__):
    import_module(f"{records.__name__}.{module.name}")

__models__ = [record.model for record in STORED]
__all__ = ["STORED"]
