"""The members of GitHub's answers that are read. githubkit's models would refuse an answer for any of the others."""

from typing import Any

from msgspec import Struct


class User(Struct, frozen=True):
    login: str
    type: str


class Permission(Struct, frozen=True):
    permission: str


class Label(Struct, frozen=True):
    name: str = ""


class Issue(Struct, frozen=True):
    id: int
    number: int
    html_url: str
    state: str
    title: str
    user: User | None  # None if the account has been deleted.
    labels: list[Label | str]
    comments: int
    updated_at: str
    body: str | None = None
    # GitHub lists pull requests among the issues.
    pull_request: dict[str, Any] | None = None


class Comment(Struct, frozen=True):
    id: int
    html_url: str
    user: User | None
    body: str = ""


class Commit(Struct, frozen=True):
    sha: str


class Ref(Struct, frozen=True):
    object: Commit


class PullRequest(Struct, frozen=True):
    id: int
    number: int
    html_url: str
    state: str
    body: str | None
    head: Commit
    merged_at: str | None


class Review(Struct, frozen=True):
    id: int
    html_url: str
    user: User | None
    state: str
    body: str


class LineComment(Comment, frozen=True):
    path: str = ""
    original_line: int | None = None


class CheckRun(Struct, frozen=True):
    name: str
    conclusion: str | None
    html_url: str | None


class CheckRuns(Struct, frozen=True):
    check_runs: list[CheckRun]


class Status(Struct, frozen=True):
    context: str
    state: str
    target_url: str | None


class Statuses(Struct, frozen=True):
    statuses: list[Status]
