"""The repository that the team works on, and the team file that `wakeboard init` writes for it."""

import subprocess
import tomllib

from tests.support.coding_clis import KINDS, cli_runner
from tests.support.crew import toml
from tests.support.landing import new_project
from tests.support.repositories import git

LEAD = "lead"
CHECK = "sh check.sh"
MISTAKE = "A mistake"
_CHECK_SCRIPT = f"""
bad=$(grep -rlE '^({MISTAKE}|<<<<<<<|=======|>>>>>>>)' features)
for file in $bad; do echo "FAILED $file"; done
test -z "$bad"
"""


def make_repository(folder, files):
    checkout = new_project(folder)
    (checkout / "check.sh").write_text(_CHECK_SCRIPT)
    (checkout / "features").mkdir()
    (checkout / "features/README").write_text("Each card adds a file here.\n")
    for number in range(files - 3):
        path = checkout / f"src/part{number // 100}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"value_{number}_{line} = {line}\n" for line in range(40)))
    git(checkout, "add", "--all")
    git(checkout, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Add the project")
    git(checkout, "gc", "--quiet")  # As in a clone.
    return checkout


def write_team_file(checkout, wakeboard, env, plan, models):
    """What `init` writes, with its coder copied for each of the plan's, and with the CLIs on the mock models."""
    written = {}
    for kind in KINDS:
        command = [*wakeboard, "init", "--runner", kind]
        subprocess.run(command, cwd=checkout, env=env, check=True, capture_output=True)
        written[kind] = tomllib.loads((checkout / "team.toml").read_text())
        (checkout / "team.toml").unlink()

    def agent(name, kind, role):
        table = next(each for each in written[kind]["agents"] if each["name"] == role)
        runner = cli_runner(kind, models[kind], checkout.parent / "homes" / name, **table["runner"])
        return table | plan.agent_settings | {"name": name, "runner": runner}

    team = written[KINDS[0]]
    lead = agent(LEAD, KINDS[0], "lead") | {"roster": list(plan.agents)}
    team["agents"] = [lead, *(agent(name, kind, "coder") for name, kind in plan.agents.items())]
    for repository in team.get("repositories", ()):
        repository["check"] = CHECK
    (checkout / "team.toml").write_text("".join(f"{name} = {toml(value)}\n" for name, value in team.items()))
    return checkout / "team.toml"
