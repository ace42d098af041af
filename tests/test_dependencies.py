"""What pyproject.toml declares. `scripts/test-floors` runs the oldest versions that it allows."""

import ast
import sys
from importlib.metadata import packages_distributions, version

from packaging.utils import canonicalize_name

from tests.support.floors import PYPROJECT, dependencies, floor_of


def test_each_dependency_has_a_floor_and_allows_the_version_under_test():
    assert [each.name for each in dependencies() if not floor_of(each)] == []
    assert [each.name for each in dependencies() if version(each.name) not in each.specifier] == []


def test_each_package_that_the_source_imports_is_declared():
    imported = set()
    for folder in ("wakeboard", "models", "schema", "clock"):
        for path in (PYPROJECT.parent / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.partition(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.partition(".")[0])
    # pydantic pins its core to one version, and documents these imports.
    outside = imported - set(sys.stdlib_module_names) - {"wakeboard", "pydantic_core", "_typeshed"}
    declared, providers = {canonicalize_name(each.name) for each in dependencies()}, packages_distributions()
    assert "graphql" in outside
    assert [name for name in outside if declared.isdisjoint(map(canonicalize_name, providers[name]))] == []
