"""A stand-in for one repository on GitHub, on loopback. It is held to GitHub's description of its API."""

from tests.support.github.repository import StandInRepository
from tests.support.github.server import REPOSITORY, TOKEN, StandIn, Trouble, open_github

__all__ = ["REPOSITORY", "TOKEN", "StandIn", "StandInRepository", "Trouble", "open_github"]
