"""The `[github]` table, and `pull_request`."""

import pytest

from wakeboard.errors import UserError
from wakeboard.team import load_team

TEAM = '[[agents]]\nname = "lead"\nceo = true\n[[agents]]\nname = "ann"\n[[agents]]\nname = "bob"\nboard = true\n'
GITHUB = '[github]\nrepository = "Acme/Shop"\n'
LANDING = '[[repositories]]\nland = "landed"\nbase = "main"\nremote = "origin"\npull_request = true\n'


def load(folder, text):
    (folder / "team.toml").write_text(text)
    return load_team(folder / "team.toml")


def test_only_the_repository_is_needed(tmp_path):
    team = load(tmp_path, TEAM + GITHUB + LANDING)
    assert team.github.identity == "github.com/acme/shop"
    assert (team.github_board, team.secret_names) == ("lead", ["GITHUB_TOKEN"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GITHUB, "has no CEO"),
        (TEAM + '[github]\nrepository = "acme/shop/issues"', "owner and name"),
        (TEAM + '[github]\nrepository = "acme/.."', "owner and name"),
        (TEAM + GITHUB + f'token_env = "ghp_{"SECRET" * 6}"', "name of an environment variable"),
        (TEAM + GITHUB + 'api_url = "http://github.example/api/v3"', "must begin with https"),
        (TEAM + GITHUB + 'api_url = "https://me:SECRET@github.example"', "only a host and a path"),
        (TEAM + GITHUB + 'label = "a,b"', "Give one label"),
        (TEAM + GITHUB + 'board = "ann"', "owns no board"),
        (TEAM + GITHUB + 'assignee = "anne"', "Did you mean 'ann'"),
        (TEAM + GITHUB + 'assignee = "bob"', "not seated"),
        (TEAM + LANDING, r"needs a \[github\] table"),
        (TEAM + GITHUB + LANDING.replace('remote = "origin"', ""), "needs a `remote`"),
        (TEAM + GITHUB + LANDING.replace("landed", "main"), "different branches"),
    ],
)
def test_mistakes_are_named(tmp_path, text, said):
    with pytest.raises(UserError, match=said) as refused:
        load(tmp_path, text)
    assert "SECRET" not in str(refused.value)
