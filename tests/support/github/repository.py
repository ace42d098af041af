"""What the stand-in holds, and what people do to it on the web site."""

import itertools
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.support.repositories import git

SITE = "https://github.example/acme/shop"
# `member` belongs to the organization, which `author_association` shows, and may only read.
PERMISSIONS = {"maintainer": "admin", "developer": "write", "member": "read", "stranger": "none"}
_ASSOCIATIONS = {"maintainer": "OWNER", "developer": "CONTRIBUTOR", "member": "MEMBER"}


def written_by(login):
    user = login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
    return {"user": user, "author_association": _ASSOCIATIONS.get(login, "NONE")}


class StandInRepository:
    def __init__(self):
        self.permissions = dict(PERMISSIONS)
        self.issues, self.pulls = {}, {}  # By number. Each pull request is among the issues too.
        self.comments, self.reviews = defaultdict(list), defaultdict(list)
        self.line_comments = {}  # By review.
        self.check_runs, self.statuses = defaultdict(dict), defaultdict(dict)  # By commit, then by name.
        self.origin = None  # The folder of a bare git repository, which has the branches.
        self._ids, self._numbers = itertools.count(5_000_000_000), itertools.count(1)

    def open_issue(self, title, body=None, *, by="developer", labels=("wakeboard",)):
        number = next(self._numbers)
        self.issues[number] = {"id": next(self._ids), "number": number, "html_url": f"{SITE}/issues/{number}"}
        self.edit(number, title=title, body=body, state="open", labels=labels, **written_by(by))
        return number

    def edit(self, number, **fields):
        if "labels" in fields:
            fields["labels"] = [{"name": name} for name in fields["labels"]]
        now = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ids) % 10**6)
        self.issues[number] |= fields | {"comments": len(self.comments[number]), "updated_at": now.isoformat()}

    def comment(self, number, body, *, by="developer"):
        comment = {"id": next(self._ids), "body": body, **written_by(by)}
        comment["html_url"] = f"{SITE}/issues/{number}#issuecomment-{comment['id']}"
        self.comments[number].append(comment)
        self.edit(number)
        return comment

    def ours(self, number):
        """The texts that Wakeboard has posted there."""
        return [each["body"] for each in self.comments[number] if each.get("node_id") == "through-the-api"]

    def tip(self, branch):
        return git(self.origin, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}") or None

    def open_pull(self, title, body, head, base):
        number = self.open_issue(title, body, by="maintainer", labels=())
        self.issues[number]["pull_request"] = {}
        fields = {"id": next(self._ids), "number": number, "html_url": f"{SITE}/pull/{number}", "state": "open"}
        self.pulls[number] = fields | {"title": title, "body": body, "head": {"ref": head}, "base": {"ref": base}}
        return self.pull(number)

    def pull(self, number):
        """An open one follows its branch, and a closed one keeps the head that it had."""
        pull = self.pulls[number]
        if pull["state"] == "open":
            pull["head"]["sha"] = self.tip(pull["head"]["ref"])
        return pull

    def open_pulls(self):
        return [self.pull(number) for number, pull in self.pulls.items() if pull["state"] == "open"]

    def close_pull(self, number):
        self.pull(number)["state"] = "closed"
        self.edit(number, state="closed")

    def merge_pull(self, number, *, squash=False):
        pull = self.pull(number)
        base, head = self.tip(pull["base"]["ref"]), pull["head"]["sha"]
        tree = git(self.origin, "merge-tree", "--write-tree", base, head)
        commit = git(self.origin, "commit-tree", "-p", base, *["-p", head] * (not squash), "-m", pull["title"], tree)
        git(self.origin, "update-ref", f"refs/heads/{pull['base']['ref']}", commit)
        self.close_pull(number)
        pull["merged_at"] = self.issues[number]["updated_at"]

    def review(self, number, state, body="", *, by="developer", lines=()):
        """Each of `lines` is a path, a line's number and a comment."""
        review = {"id": next(self._ids), "state": state, "body": body, **written_by(by)}
        review["html_url"] = f"{SITE}/pull/{number}#pullrequestreview-{review['id']}"
        self.reviews[number].append(review)
        self.line_comments[review["id"]] = [
            {"id": next(self._ids), "path": path, "original_line": line, "body": said, **written_by(by)}
            for path, line, said in lines
        ]
        return review

    def finish_check(self, commit, name, conclusion):
        run = {"name": name, "status": "completed", "conclusion": conclusion, "html_url": f"{SITE}/runs/{len(name)}"}
        self.check_runs[commit][name] = run | {"output": {"summary": "Whatever the job printed"}}

    def set_status(self, commit, context, state):
        self.statuses[commit][context] = {"context": context, "state": state}
