"""Turns the links between one file's issues, however their tracker writes them, into blockers and parents by key."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from wakeboard.errors import UserError
from wakeboard.transfer.keywords import folded, listed, ungrouped
from wakeboard.transfer.statuses import BLOCKED, CLOSED, TODO


class Linked(msgspec.Struct, kw_only=True):
    """The part of an issue that its links depend on."""

    line: int
    key: str
    title: str
    status: str
    parked_because: str | None = None
    # Whether its children are put off with it.
    deferred: bool = False
    # What else a link may call it, such as Jira's numeric id or, in Asana, its title.
    aliases: list[str] = msgspec.field(default_factory=list)
    parent: str | None = None
    # Until they are resolved, an entry may list several issues.
    blocked_by: list[str] = msgspec.field(default_factory=list)
    blocks: list[str] = msgspec.field(default_factory=list)


class IssueLinks:
    def __init__(self, *, children_wait: bool = False) -> None:
        """With `children_wait`, whatever holds a parent back also holds its children."""
        self._children_wait = children_wait
        self._issues: dict[str, Linked] = {}
        self._named: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, issue: Linked) -> None:
        if issue.key in self._issues:
            other = self._issues[issue.key].line
            raise UserError(f"Line {issue.line}: Line {other} has the same key, {issue.key[:60]!r}. Delete one.")
        self._issues[issue.key] = Linked(**{name: getattr(issue, name) for name in Linked.__struct_fields__})
        for name in {folded(name) for name in (issue.key, *issue.aliases)}:
            self._named[name].append(issue.key)

    def resolve(self) -> int:
        """Returns how many of the issues that these block are not in the file."""
        for issue in self._issues.values():
            issue.parent = issue.parent and self._key(issue, issue.parent)
            issue.blocked_by = self._keys(issue, issue.blocked_by)
        unknown = 0
        for issue in self._issues.values():
            for key in self._keys(issue, issue.blocks):
                if key in self._issues:
                    self._issues[key].blocked_by.append(issue.key)
                else:
                    unknown += 1
        if self._children_wait:
            for issue in self._issues.values():
                if issue.status not in CLOSED:
                    self._wait_with_ancestors(issue)
        return unknown

    def apply_to(self, issue: Linked) -> None:
        resolved = self._issues[issue.key]
        issue.parent, issue.blocked_by = resolved.parent, list(dict.fromkeys(resolved.blocked_by))
        issue.status, issue.parked_because = resolved.status, resolved.parked_because

    def _keys(self, issue: Linked, cells: list[str]) -> list[str]:
        return [self._key(issue, name) for cell in cells for name in self._names(cell)]

    def _names(self, cell: str) -> Iterator[str]:
        """A title may hold commas itself, so the longest run of parts that names an issue is taken as one."""
        for whole in cell, ungrouped(cell):
            if folded(whole) in self._named:
                yield whole
                return
        parts, start = cell.split(","), 0
        while start < len(parts):
            ends = range(min(len(parts), start + 10), start, -1)
            end = next((end for end in ends if folded(",".join(parts[start:end])) in self._named), None)
            yield from [",".join(parts[start:end])] if end else listed(parts[start])
            start = end or start + 1

    def _key(self, issue: Linked, name: str) -> str:
        """A name that the file lacks stays as it is: the server looks for it on the board."""
        if name in self._issues:
            return name
        keys = [key for key in self._named.get(folded(name), ()) if key != issue.key]
        if len(keys) > 1:
            first, second = (self._issues[key] for key in keys[:2])
            raise UserError(
                f"Line {issue.line}: The link to {name[:60]!r} could mean line {first.line} or line {second.line}. "
                f"Write the id in its place, such as {first.key[:60]!r}."
            )
        return keys[0] if keys else name

    def _wait_with_ancestors(self, issue: Linked) -> None:
        for ancestor in self._ancestors(issue):
            if ancestor.status in CLOSED:
                return
            if ancestor.deferred and issue.status == TODO:
                issue.status, issue.parked_because = BLOCKED, "It is part of an issue that was deferred."
            for key in ancestor.blocked_by:
                blocker = self._issues.get(key)
                if not blocker or blocker.status in CLOSED or key in issue.blocked_by:
                    continue
                # A parent often waits on its own children. That must not make them wait on each other.
                is_below = any(each is ancestor for each in self._ancestors(blocker))
                if not is_below and not self._waits_on(key, issue.key):
                    issue.blocked_by.append(key)

    def _ancestors(self, issue: Linked) -> Iterator[Linked]:
        seen = {issue.key}
        while issue.parent in self._issues and issue.parent not in seen:
            issue = self._issues[issue.parent]
            seen.add(issue.key)
            yield issue

    def _waits_on(self, start: str, target: str) -> bool:
        seen, pending = {start}, [start]
        while pending and target not in seen:
            if issue := self._issues.get(pending.pop()):
                found = set(issue.blocked_by) - seen
                seen |= found
                pending += found
        return target in seen
