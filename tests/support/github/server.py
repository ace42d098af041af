"""The stand-in's HTTP: the token, paging, conditional requests and trouble. It has only the routes that may be used."""

import hashlib
import traceback
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from aiohttp import web

from tests.support.github.description import failure, operation
from tests.support.github.repository import StandInRepository

REPOSITORY = "acme/shop"
TOKEN = "stand-in-token-0123456789"


class Request(NamedTuple):
    method: str
    path: str
    status: int


@dataclass
class Trouble:
    """The answer to the next request whose method and path, as in `POST issues/1/comments`, hold `on`."""

    status: int | None  # None to drop the connection.
    on: str = ""
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    carried_out: bool = False  # The request has its effect, and only the answer is lost.
    then: Callable[[], object] = lambda: None


class _Refusal(Exception):
    pass


class StandIn(StandInRepository):
    def __init__(self):
        super().__init__()
        self.url, self.token, self.name = "", TOKEN, REPOSITORY
        self.requests, self.troubles, self.faults = [], [], []
        self.headers = {}  # For every answer.
        self.app = web.Application()
        for method, path, handler in [
            ("GET", "issues", self._list_issues),
            ("GET", "issues/{issue_number}", self._issue),
            ("PATCH", "issues/{issue_number}", self._edit_issue),
            ("GET", "issues/{issue_number}/comments", lambda issue_number, **_: self.comments[int(issue_number)]),
            ("POST", "issues/{issue_number}/comments", self._add_comment),
            ("GET", "collaborators/{username}/permission", self._permission),
            ("GET", "git/ref/{ref}", self._ref),
            ("GET", "pulls", self._list_pulls),
            ("POST", "pulls", self._create_pull),
            ("PATCH", "pulls/{pull_number}", self._edit_pull),
            ("GET", "pulls/{pull_number}/reviews", lambda pull_number, **_: self.reviews[int(pull_number)]),
            ("GET", "pulls/{pull_number}/reviews/{review_id}/comments", self._line_comments),
            ("GET", "commits/{ref}/check-runs", lambda ref, **_: {"check_runs": [*self.check_runs[ref].values()]}),
            ("GET", "commits/{ref}/status", lambda ref, **_: {"statuses": [*self.statuses[ref].values()]}),
        ]:
            described = operation(method, f"/repos/{{owner}}/{{repo}}/{path}")
            # GitHub's links to further pages name the repository by its id.
            for start in ("/repos/{repository:[^/]+/[^/]+}", "/repositories/1"):
                route = f"{start}/{path.replace('ref/{ref}', 'ref/{ref:.+}')}"
                self.app.router.add_route(method, route, self._serving(described, handler))
        self.app.router.add_route("*", "/{path:.*}", self._unknown)

    def table(self, **settings):
        """For a team file."""
        return {"repository": self.name, "api_url": self.url, **settings}

    def writes(self):
        return [each for each in self.requests if each.method != "GET"]

    async def _unknown(self, request):
        self.faults.append(f"{request.method} {request.path} is not a route that Wakeboard may use.")
        return web.json_response(failure("Not Found"), status=404)

    def _serving(self, described, handler):
        async def serve(request):
            path = request.path.split("/", 4 if "repository" in request.match_info else 3)[-1]
            trouble = next((each for each in self.troubles if each.on in f"{request.method} {path}"), None)
            try:
                body = await request.json() if request.can_read_body else None
                described.check_request(request.query, body)
                if trouble is None or trouble.carried_out:
                    response = self._answer(request, path, described, handler, body)
            except _Refusal as refusal:
                response = web.json_response(failure(refusal.args[1]), status=refusal.args[0])
            except Exception:
                self.faults.append(traceback.format_exc())
                raise
            if trouble:
                self.troubles.remove(trouble)
                trouble.then()
                if trouble.status is None:
                    request.transport.close()
                status = trouble.status or 500
                response = web.json_response(failure(trouble.message), status=status, headers=trouble.headers)
            response.headers.update(self.headers)
            self.requests.append(Request(request.method, path, response.status))
            return response

        return serve

    def _answer(self, request, path, described, handler, body):
        if request.headers.get("Authorization") not in (f"token {self.token}", f"Bearer {self.token}"):
            raise _Refusal(401, "Bad credentials")
        arguments = {**request.match_info, **request.query, **(body or {})}
        if arguments.pop("repository", self.name) != self.name:
            raise _Refusal(404, "Not Found")
        value, headers = handler(**arguments), {}
        size, page = min(int(arguments.get("per_page", 30)), 100), int(arguments.get("page", 1))
        wrapper = next(iter(value)) if path.startswith("commits/") else None
        if isinstance(entries := value[wrapper] if wrapper else value, list):
            shown = entries[(page - 1) * size : page * size]
            value = {wrapper: shown} if wrapper else shown
            if len(entries) > page * size:
                following = request.url.with_path(f"/repositories/1/{path}").with_query(request.query)
                headers["Link"] = f'<{following.update_query(page=page + 1)}>; rel="next"'
        etag = f'W/"{hashlib.sha256(msgspec.json.encode(value)).hexdigest()}"'
        if request.method == "GET" and request.headers.get("If-None-Match") == etag:
            return web.Response(status=304, headers={"ETag": etag})
        text = msgspec.json.encode(described.answer(value))
        headers |= {"ETag": etag, "Content-Type": "application/json"}
        return web.Response(body=text, status=described.status, headers=headers)

    def _list_issues(self, labels=None, state="open", sort="created", direction="desc", **_):
        issues = [each for each in self.issues.values() if state in ("all", each["state"])]
        if labels:
            issues = [each for each in issues if labels.lower() in [label["name"].lower() for label in each["labels"]]]
        order = {"created": "number", "updated": "updated_at"}[sort]
        return sorted(issues, key=lambda each: each[order], reverse=direction == "desc")

    def _issue(self, issue_number):
        if int(issue_number) not in self.issues:
            raise _Refusal(410, "This issue was deleted")
        return self.issues[int(issue_number)]

    def _edit_issue(self, issue_number, **fields):
        self.edit(self._issue(issue_number)["number"], **fields)
        return self._issue(issue_number)

    def _add_comment(self, issue_number, body):
        """The token is a maintainer's own, which is the hard case."""
        if len(body) > 65_536:
            raise _Refusal(422, "Body is too long")
        comment = self.comment(self._issue(issue_number)["number"], body, by="maintainer")
        comment["node_id"] = "through-the-api"
        return comment

    def _permission(self, username):
        if username not in self.permissions:
            raise _Refusal(404, f"{username} is not a user")
        return {"permission": self.permissions[username]}

    def _ref(self, ref):
        if not (commit := self.tip(ref.removeprefix("heads/"))):
            raise _Refusal(404, "Not Found")
        return {"ref": f"refs/{ref}", "object": {"sha": commit}}

    def _list_pulls(self, head, base, state="open", direction="desc", **_):
        pulls = [self.pull(number) for number in sorted(self.pulls, reverse=direction == "desc")]
        pulls = [each for each in pulls if (f"acme:{each['head']['ref']}", each["base"]["ref"]) == (head, base)]
        return [each for each in pulls if state in ("all", each["state"])]

    def _create_pull(self, title, body, head, base):
        if self._list_pulls(head, base):
            raise _Refusal(422, f"A pull request already exists for {head}.")
        return self.open_pull(title, body, head.removeprefix("acme:"), base)

    def _edit_pull(self, pull_number, state=None, **fields):
        if state == "closed":
            self.close_pull(int(pull_number))
        self.pulls[int(pull_number)] |= fields
        return self.pull(int(pull_number))

    def _line_comments(self, review_id, **_):
        return self.line_comments[int(review_id)]


@asynccontextmanager
async def open_github():
    """On leaving, it fails if any request or answer was not as GitHub describes it."""
    github = StandIn()
    runner = web.AppRunner(github.app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        github.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        yield github
    finally:
        await runner.cleanup()
    assert not github.faults, "\n".join(github.faults)
