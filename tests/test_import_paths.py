import importlib

import pytest


@pytest.mark.parametrize("package", ["models", "schema", "clock"])
def test_the_top_level_folders_cannot_be_imported_under_a_second_name(package):
    with pytest.raises(ImportError, match=f"wakeboard.{package}"):
        importlib.import_module(package)
