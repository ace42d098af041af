"""What the demo shows: a team, and the card whose end is the story's."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wakeboard.team import Team


@dataclass(frozen=True)
class Story:
    opening: str
    team: Team  # The story is over when its last task is done.
    worth_reading: str = "intern"  # Whose logs to suggest.
    closing: Callable[[], str] | None = None  # What to say once it is over.


def scripted(name: str, module: str, role: str, **settings: Any) -> dict[str, Any]:
    runner = {"kind": "command", "argv": [sys.executable, "-P", "-m", module, role], "timeout": 120}
    runner["sandbox"] = "none"  # The scripts are our own, and the demo must also run where the sandbox cannot.
    return {"name": name, "description": "A scripted demo agent. No model is involved.", "runner": runner, **settings}


def launch_report() -> Story:
    script = "wakeboard.demo.agents"
    agents = [
        scripted("lead", script, "lead", ceo=True, roster=["researcher", "writer", "intern"]),
        scripted("researcher", script, "work"),
        scripted("writer", script, "work"),
        scripted("intern", script, "crash"),
    ]
    tasks = [{"key": "goal", "title": "Publish the launch report", "assignee": "lead"}]
    opening = (
        "Four scripted agents, no model. Each wake starts a real process.\n"
        "The lead plans three cards. The intern crashes, so its card is parked, and the lead's digest sets that right."
    )
    return Story(opening, Team.model_validate({"agents": agents, "tasks": tasks}))


def gated_review() -> Story:
    script = "wakeboard.demo.gated_agents"
    agents = [
        scripted("lead", script, "lead", ceo=True),
        scripted("coder", script, "work"),
        scripted("tester", script, "lenient"),
        scripted("critic", script, "strict"),
    ]
    plan = {"criteria": "It reads any amount that a bank statement holds.", "scope": ["src"]}
    tasks = [{"key": "goal", "title": "Parse amounts", "assignee": "coder", "plan": plan}]
    opening = (
        "A gated board, with scripted agents and no model. Each wake starts a real process.\n"
        "The coder cannot call its own work done. One reviewer sends it back, and after the rework both pass it."
    )
    team = {"agents": agents, "gates": {"reviewers": ["tester", "critic"]}, "tasks": tasks}
    return Story(opening, Team.model_validate(team), worth_reading="coder")
