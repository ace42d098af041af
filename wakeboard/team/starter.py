"""The team file that `wakeboard init` writes."""

import re
import secrets
import unicodedata
from pathlib import Path
from string import Template

from wakeboard.repositories import home_of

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
_WORKSPACE = '"workspace"    # It can change only its own folder, and cannot read your keys. The network is open.'
_NO_SANDBOX = '"none"    # The sandbox cannot start on this machine, so a run can read whatever you can.'
# The tools of the coder, and a comment on them.
_TOOLS_IN_SANDBOX = {
    "claude-code": ('["Bash", "Edit(./**)"]', 'A whole shell. To share a package cache, add writable = ["~/.npm"].'),
    "codex": ('["shell", "edit"]', 'A whole shell. To share a package cache, add writable = ["~/.npm"].'),
}
_TOOLS_WITHOUT_SANDBOX = {
    "claude-code": (
        '["Edit(./**)", "Bash(git diff *)", "Bash(git merge *)"]',
        'All else is denied. Add your test command, such as "Bash(pytest *)".',
    ),
    "codex": ('["shell", "edit"]', 'Commands run in the Codex sandbox. There are also "network" and "web-search".'),
}

_TEAM = Template('''\
# A Wakeboard team. Keep this file in the git repository that the team works on, and run:
#   wakeboard serve team.toml

name = "$name"    # Gives the team its own board and data folder. A new name starts an empty board.

[[agents]]
name = "lead"
ceo = true              # Owns the company board, and is told of cards that finish or get stuck.
roster = ["coder"]      # Whom it may delegate to.
instructions = """
Split each goal into small cards and assign them. Use blocked_by where one card needs another's work.
Make the goal's card wait on its parts, and finish it once they are done. Write no code yourself.
When a card is parked, read its comments, then reassign it or say what a person must do.
"""
budget = $lead_budget    # At the cap, the run is stopped and no other starts.

[agents.runner]
kind = "$kind"
sandbox = $sandbox
allowed_tools = $lead_tools
timeout = "15m"

[[agents]]
name = "coder"
description = "Writes and tests code."    # What the other agents are told of it.
instructions = "Do the card's work and check it. Finish with a note of what you changed."
budget = $coder_budget

[agents.runner]
kind = "$kind"
sandbox = $sandbox
# $tools_hint
allowed_tools = $coder_tools
workspace = "git-worktree"    # Each card gets a branch of its own, and your checkout is left alone.
timeout = "45m"
max_turns = 100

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


def starter_team(kind: str, name: str, *, sandboxed: bool = True) -> str:
    tools, hint = (_TOOLS_IN_SANDBOX if sandboxed else _TOOLS_WITHOUT_SANDBOX)[kind]
    sandbox = _WORKSPACE if sandboxed else _NO_SANDBOX
    return _TEAM.substitute(
        _FOR_RUNNER[kind], kind=kind, name=name, sandbox=sandbox, coder_tools=tools, tools_hint=hint
    )
