"""The team file that `wakeboard init` writes."""

import json
import re
import secrets
import unicodedata
from pathlib import Path
from string import Template

from wakeboard.repositories import checkout_of, git_folders, home_of
from wakeboard.team.project import Proposal, propose
from wakeboard.team.runners import ACP_PRESETS

LAND = "wakeboard/landed"
_FOR_RUNNER = {
    "claude-code": {
        "lead_budget": '{ usd = 5, period = "day" }',
        "coder_budget": '{ usd = 10, period = "day" }',
        "lead_tools": "[]    # It can read its folder without a rule.",
    },
    "codex": {
        "lead_budget": '{ tokens = 3_000_000, period = "day" }',
        "coder_budget": '{ tokens = 10_000_000, period = "day" }',
        "lead_tools": '["shell"]',
    },
}
# Even an agent that reports cost reports none on a subscription, so these count tokens too.
_FOR_RUNNER |= dict.fromkeys(
    ACP_PRESETS, _FOR_RUNNER["codex"] | {"lead_tools": "[]    # It can still read its folder."}
)
_AT_CAP = "At the cap, the run is stopped and no other starts."
_AT_CAP_FOR_HERMES = "At the cap, no other run starts. Hermes reports tokens only when its turn ends."
_WORKSPACE = '"workspace"    # It can change only its own folder, and cannot read your keys. The network is open.'
_NO_SANDBOX = '"none"    # The sandbox cannot start on this machine, so a run can read whatever you can.'
# The tools of the coder, and a comment on them.
_TOOLS_IN_SANDBOX = {
    "claude-code": (["Bash", "Edit(./**)"], "A whole shell, which the sandbox confines to the card's worktree."),
    "codex": (["shell", "edit"], "A whole shell, which the sandbox confines to the card's worktree."),
}
_TOOLS_IN_SANDBOX |= dict.fromkeys(ACP_PRESETS, _TOOLS_IN_SANDBOX["codex"])
_TOOLS_WITHOUT_SANDBOX = {
    "claude-code": (["Edit(./**)", "Bash(git diff *)", "Bash(git rm *)"], "All else is denied."),
    "codex": (["shell", "edit"], 'Commands run in the Codex sandbox. There are also "network" and "web-search".'),
    **dict.fromkeys(("gemini", "opencode"), (["edit"], 'Adding "shell" lets it run any command, as you.')),
    "hermes": (["edit"], "Hermes runs most commands without asking, whatever this says."),
}

_CODERS = ("coder", "coder-2")
_CODER = Template("""\
[[agents]]
name = "$name"
description = "Writes and tests code."    # What the other agents are told of it.
instructions = "Do the card's work, and run the tests. Finish with a note of what you changed."
budget = $coder_budget

[agents.runner]
$kind
sandbox = $sandbox
# $tools_hint
allowed_tools = $coder_tools
workspace = "git-worktree"    # Each card gets a branch of its own, and your checkout is left alone.
timeout = "45m"
max_turns = 100
""")

_TEAM = Template('''\
# A Wakeboard team. Keep this file in the git repository that the team works on, and run:
#   wakeboard serve team.toml

name = "$name"    # Gives the team its own board and data folder. A new name starts an empty board.

$repository

[[agents]]
name = "lead"
ceo = true              # Owns the company board, and is told of cards that finish or get stuck.
roster = $roster    # Whom it may delegate to.
instructions = """
Split each goal into small cards and share them among the coders. Use blocked_by where one card needs another's work.
Make the goal's card wait on its parts with board_wait, and finish it once they are done. Write no code yourself.
A card is done when its work has landed. One that conflicts or fails the tests goes back to its coder by itself.
When a card is parked, read its comments, then reassign it or say what a person must do.
"""
budget = $lead_budget    # $at_cap

[agents.runner]
$kind
sandbox = $sandbox
allowed_tools = $lead_tools
timeout = "15m"

# An agent works on one card at a time. For more at once, add more coders.
$coders
# A task becomes a card, and a card with an assignee starts that agent at once.
# [[tasks]]
# key = "first-goal"
# title = "Add a --version option"
# body = "Print the version and exit. Add a test."
# assignee = "lead"

# [[schedules]]
# agent = "lead"
# cron = "0 9 * * mon-fri"
# timezone = "UTC"
# prompt = "Look over the board and unstick what you can."
''')


def new_team_name(folder: Path) -> str:
    """After its repository, with a random ending, since many repositories have the same name."""
    plain = unicodedata.normalize("NFKD", home_of(folder.resolve()).name).encode("ascii", "ignore").decode()
    return f"{'-'.join(re.findall('[a-z0-9]+', plain.lower()))[:40] or 'team'}-{secrets.token_hex(3)}"


def starter_team(kind: str, name: str, folder: Path | None = None, *, sandboxed: bool = True) -> str:
    """`kind` may be an ACP preset. If the file's `folder` is in no git repository, its table is commented out."""
    checkout = folder and checkout_of(folder.resolve())
    proposal = propose(folder) if folder else Proposal()
    table = _repository_table(proposal, _branch_in(checkout.top) if checkout else None)
    if not checkout:
        commented = "\n".join(f"# {line.removeprefix('# ')}" for line in table.splitlines())
        table = (
            f"# This folder is in no git repository. After `git init` and a first commit, turn this on:\n{commented}"
        )
    tools, hint = (_TOOLS_IN_SANDBOX if sandboxed else _TOOLS_WITHOUT_SANDBOX)[kind]
    if kind == "claude-code" and not sandboxed and proposal.check:
        tools = [*tools, *(f"Bash({command} *)" for command in proposal.check.split(" && "))]
    sandbox = _WORKSPACE if sandboxed else _NO_SANDBOX
    lines = f'kind = "acp"\npreset = "{kind}"' if kind in ACP_PRESETS else f'kind = "{kind}"'
    values = _FOR_RUNNER[kind] | {"kind": lines, "sandbox": sandbox, "coder_tools": _toml(tools), "tools_hint": hint}
    coders = "\n".join(_CODER.substitute(values, name=coder) for coder in _CODERS)
    at_cap = _AT_CAP_FOR_HERMES if kind == "hermes" else _AT_CAP
    return _TEAM.substitute(values, name=name, repository=table, roster=_toml(_CODERS), coders=coders, at_cap=at_cap)


def _repository_table(proposal: Proposal, base: str | None) -> str:
    def line(key: str, value: object, example: object, meaning: str) -> str:
        return f"{'' if value else '# '}{key} = {_toml(value or example)}    # {meaning}"

    return "\n".join(
        [
            "[[repositories]]",
            'path = "."',
            line("base", base, "main", "Cards start from this branch, with all that has landed."),
            line("land", LAND, None, f"Finished cards land here. To take them: git merge {LAND}"),
            line("check", proposal.check, "make test", "Must pass before a card lands."),
            line("setup", proposal.setup, "make install", "Runs before a card's first run, and before each check."),
            line("keep", proposal.keep, [".venv"], "Ignored paths that stay when a worktree passes to the next card."),
            line("copy", None, [".env"], "Ignored files to bring into each worktree."),
            line("approve", None, True, "A person approves each diff before it lands."),
        ]
    )


def _branch_in(top: Path) -> str | None:
    """The one that is checked out, so that the team's base stays the same when the user switches branches."""
    head = (git_folders(top)[0] / "HEAD").read_text(encoding="utf-8", errors="replace")
    found = re.fullmatch(r"ref: refs/heads/(?!wakeboard/|\.invalid)([^\s\ufffd]+)\s*", head)
    return found[1] if found else None


def _toml(value: object) -> str:
    """JSON writes strings, booleans and lists of them as TOML does."""
    return json.dumps(value, ensure_ascii=False)
