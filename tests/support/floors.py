"""The oldest version of each dependency that pyproject.toml allows. Run as a module, it prints them for pip."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"


def dependencies():
    return [Requirement(line) for line in tomllib.loads(PYPROJECT.read_text())["project"]["dependencies"]]


def floor_of(requirement):
    return next((each.version for each in requirement.specifier if each.operator == ">="), None)


if __name__ == "__main__":
    for dependency in dependencies():
        print(f"{dependency.name}=={floor_of(dependency)}")
