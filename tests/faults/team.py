"""The boards, agents and schedules that the load works on."""

import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.agents import mutate
from tests.support.crew import toml
from tests.support.landing import CHECK, LAND
from tests.support.sandbox import default_level

# Each board's owner, with the agents that are given cards there. Nothing else happens on a quiet board, so no later
# write can make up for a wake that it lost.
BOARDS = {"boss": ["ann", "bob", "slow"], "chief": ["gus", "gia"], "quiet1": ["quiet1"], "quiet2": ["quiet2"]}
CODERS = ["cat", "cal", "cid"]  # They work in worktrees, and their cards land.
BOARDS["maker"] = CODERS
BUSY_BOARDS = ["boss", "chief"]
GATED = "chief"
BRIEFED = ["bob", "gia", "cal"]  # They get replies in their briefings too, and the others only in refusals.
REVIEWERS = ["rex", "ria"]
TIMER = "timer"
# The load is this agent's gateway, and writes notes with its sessions' tokens.
SCRIBE = "scribe"
RETRIES, BACKOFF_SECONDS = 2, 0.2
EVERY_MINUTE, HASTENED = "* * * * *", "0 0 29 2 *"


@dataclass(frozen=True)
class Team:
    boards: dict  # Ids by owner.
    schedules: list
    gateway_token: str


async def hire(org):
    for name in [*BOARDS["boss"], *BOARDS[GATED], *CODERS, *REVIEWERS, TIMER, SCRIBE]:
        await mutate(org, "createAgent", name=name, retries=0 if name == TIMER else RETRIES)
    boards = {}
    for name in BOARDS:
        seats = {"boss": {"ceo": True}, GATED: {"board": True, "roster": BOARDS[GATED] + REVIEWERS}}
        seats["maker"] = {"board": True, "roster": CODERS}
        made = await mutate(
            org, "createAgent", "... on AgentChanged { agent { id } }", name=name, **seats.get(name, {"board": True})
        )
        ensured = await mutate(org, "ensureBoard", "... on BoardEnsured { board { id } }", agentId=made["agent"]["id"])
        boards[name] = ensured["board"]["id"]
    await mutate(org, "configureBoard", board=boards[GATED], gates={"reviewers": REVIEWERS, "ceiling": ["**"]})
    schedules = []
    for cron in (EVERY_MINUTE, EVERY_MINUTE, HASTENED, HASTENED):
        selection = "... on ScheduleChanged { schedule { id cron cardId } }"
        made = await mutate(org, "createSchedule", selection, agent=TIMER, cron=cron, prompt="Tick")
        schedules.append(made["schedule"])
    scopes = ["sessions:write", "agents:read"]
    key = await mutate(org, "createKey", "... on KeyCreated { token }", name="worker", scopes=scopes)
    return Team(boards, schedules, key["token"])


def write_file(checkout, journal):
    """The team file of the worker that has this clone."""
    argv = [sys.executable, "-IS", str(Path(__file__).with_name("agent.py")), str(journal)]
    # With room for more than one run, a worker would not hide a double start by making it wait.
    runner = {"kind": "command", "argv": argv, "max_concurrent": 4, "sandbox": default_level()}
    names = sorted({*BOARDS, *(name for names in BOARDS.values() for name in names), *REVIEWERS, TIMER})
    runners = {name: dict(runner) for name in names}
    for name in BRIEFED:
        runners[name]["stdin"] = "briefing"
    for name in CODERS:
        runners[name] |= {"workspace": "git-worktree", "cwd": str(checkout), "max_concurrent": 2}
    agents = [{"name": name, "runner": runners[name]} for name in names]
    repository = {"path": str(checkout), "base": "main", "remote": "origin", "land": LAND, "check": CHECK}
    path = checkout.with_suffix(".toml")
    path.write_text(f"agents = {toml(agents)}\nrepositories = {toml([repository])}\n")
    return path
