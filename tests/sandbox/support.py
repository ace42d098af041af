from tests.support.crew import shell_runner
from wakeboard.client import accepted


def plant(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def shell(name="shell", **options):
    """An agent that runs its message as a shell script."""
    return {"name": name, "runner": shell_runner('eval "$(cat)"', **options)}


async def run_script(crew, script, agent="shell"):
    session = await crew.session_ended(accepted(await crew.client.sessions.create(agent, script)).id)
    assert session.stop_reason == "end_turn", session.result
    return session.result


async def succeeding(crew, attempts, agent="shell"):
    """The names of the commands that succeed in one run."""
    lines = (f"({command}) >/dev/null 2>&1 && echo {name}" for name, command in attempts.items())
    return set((await run_script(crew, "\n".join([*lines, "true"]), agent)).split())
