"""The stand-in notices what GitHub's description does not allow, so the other tests' silence means something."""

import aiohttp
import pytest

from tests.support.github import REPOSITORY, TOKEN, open_github


@pytest.mark.parametrize(
    ("method", "path", "body", "fault"),
    [
        ("GET", "issues?state=finished", None, '"finished" is not one of'),
        ("GET", "issues?label=wakeboard", None, "KeyError: 'label'"),
        ("POST", "issues/1/comments", {}, '"body" is a required property'),
        ("PATCH", "issues/1", {"status": "closed"}, "'status' was unexpected"),
        ("DELETE", "issues/1", None, "is not a route"),
        ("GET", "issues/2", None, '7 is not of type "string"'),
    ],
)
async def test_a_wrong_request_or_answer_fails_the_test(method, path, body, fault):
    with pytest.raises(AssertionError, match=fault):
        async with open_github() as github, aiohttp.ClientSession(headers={"Authorization": f"token {TOKEN}"}) as http:
            github.open_issue("As described")
            github.open_issue(7)
            (await http.request(method, f"{github.url}/repos/{REPOSITORY}/{path}", json=body)).release()
