"""Cards in worktrees, through a real server and worker."""

import os
import shutil

import pytest

from tests.support import eventually, run_cli
from tests.support.crew import python_runner
from tests.support.repositories import git, new_repository
from wakeboard.client import accepted

IN_WORKTREES = {"cwd": "repo", "workspace": "git-worktree"}
# Runs the card's body as a shell script, and finishes with its output and the message.
CODER = """
    card = accepted(client.board.claim(card_id))
    output = subprocess.check_output(card.body, shell=True, text=True, stdin=subprocess.DEVNULL)
    accepted(client.board.finish(card_id, output + sys.stdin.read()))
"""
KEEP_BOTH = "sed -i '/^[<=>]\\{7\\}/d' shared.txt"


async def start_coders(crew, env=None, **table):
    runner = python_runner(CODER, **IN_WORKTREES)
    agents = [{"name": name, "runner": runner} for name in ("one", "two")]
    await crew.apply(*agents, repositories=[{"path": "repo", **table}])
    return await crew.start_worker(**(env or {}))


async def comments(crew, card_id):
    return "\n".join([comment.body async for comment in crew.client.board.comments(card_id)])


def link(checkout, card_id):
    return checkout / ".wakeboard/worktrees" / card_id


def files_on(checkout, card_id):
    return git(checkout, "ls-tree", "-r", "--name-only", f"wakeboard/{card_id}").split()


def commit(checkout, name, text):
    (checkout / name).write_text(text)
    git(checkout, "add", name)
    git(checkout, "commit", "--quiet", "--message", f"Write {name}")


async def test_a_card_starts_from_its_blockers_work_and_reports_only_its_own(crew, checkout):
    hook = checkout / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\ntouch {crew.folder}/hooked\n")
    hook.chmod(0o755)
    await start_coders(crew)
    first = await crew.add("one", "Begin it", body="echo first > first.txt")
    between = await crew.add(None, "No code", blocked_by=[first])
    second = await crew.add("two", "Go on", body="cat first.txt; echo second > second.txt", blocked_by=[between])
    await crew.card(first, "DONE")
    accepted(await crew.client.board.finish(between, "Agreed"))

    note = (await crew.card(second, "DONE")).note
    assert note.startswith("first\n")
    assert git(checkout, "log", "-2", "--format=%an", f"wakeboard/{second}").split() == ["two", "one"]
    message = git(checkout, "log", "-1", "--format=%B", f"wakeboard/{second}")
    assert message == f"Go on\n\n{note.strip()}\n\nWakeboard-Card: {second}"
    change = await crew.client.changes.diff(second)
    assert [(file.path, file.added) for file in change.files] == [("second.txt", 1)]
    assert change.patch.endswith("+second\n")
    assert f"wakeboard/{first}" in await comments(crew, first)
    assert git(checkout, "status", "--porcelain") == ""
    assert not (crew.folder / "hooked").exists()


async def test_a_card_is_not_done_until_the_conflict_between_its_blockers_is_resolved(crew, checkout):
    await start_coders(crew)
    blockers = [await crew.add(name, body=f"echo {name} > shared.txt") for name in ("one", "two")]
    # It ignores the conflict the first time.
    third = await crew.add("one", body=f"test -e seen && {KEEP_BOTH}; touch seen", blocked_by=blockers)
    last = await crew.add("two", body="cat shared.txt", blocked_by=[third])

    assert sorted((await crew.card(last, "DONE")).note.split()[:2]) == ["one", "two"]
    assert "Edit `shared.txt`" in (await crew.card(third, "DONE")).note
    assert "Sent back" in await comments(crew, third)
    for blocker in blockers:
        git(checkout, "merge-base", "--is-ancestor", f"wakeboard/{blocker}", f"wakeboard/{third}")


async def test_a_worktree_that_is_deleted_and_written_to_again_does_not_lead_to_the_checkout(crew, checkout):
    before = git(checkout, "rev-parse", "HEAD")
    runner = python_runner(
        f"""
        if not Path("late.txt").exists():
            here = Path.cwd()
            Path({str(crew.folder / "at")!r}).write_text(str(here))
            wait_for({str(crew.folder / "deleted")!r})
            here.mkdir()
            (here / "late.txt").write_text("late")
        accepted(client.board.finish(card_id, sys.stdin.read()))
        """,
        sandbox="none",  # In a sandbox the write would fail.
        **IN_WORKTREES,
    )
    await crew.start({"name": "one", "runner": python_runner(CODER, **IN_WORKTREES)}, {"name": "two", "runner": runner})
    blocker = await crew.add("one", body="echo first > first.txt")
    card_id = await crew.add("two", blocked_by=[blocker])
    shutil.rmtree(await crew.written("at"))
    (crew.folder / "deleted").touch()

    assert "deleted or damaged" in (await crew.card(card_id, "DONE")).note
    assert files_on(checkout, card_id) == ["first.txt", "late.txt", "shared.txt"]
    assert (git(checkout, "rev-parse", "HEAD"), git(checkout, "status", "--porcelain")) == (before, "")


async def test_secrets_large_files_and_nested_repositories_are_named_and_kept_until_pruned(crew, checkout):
    await start_coders(crew, allow=["fixtures"])
    script = """
        echo work > work.txt; echo key > .env.local; echo name > .env.example; head -c 30000000 /dev/zero > big.bin
        git init -q inner; echo inner > inner/file; mkdir fixtures; echo admitted > fixtures/.env
    """
    card_id = await crew.add("one", body=script)
    await crew.card(card_id, "DONE")
    assert files_on(checkout, card_id) == [".env.example", "fixtures/.env", "shared.txt", "work.txt"]
    assert (await crew.client.changes.get(card_id)).left_out == [".env.local", "big.bin", "inner/"]
    assert ".env.local" in await comments(crew, card_id)

    await eventually(lambda: not os.path.lexists(link(checkout, card_id)))
    listed = run_cli("kept", "list", "--data", crew.data_dir).stdout
    assert card_id in listed and ".env.local, big.bin, inner (" in listed
    [kept] = crew.data_dir.glob(f"worktrees/*/aside/{card_id}/*")
    assert (kept / "inner/file").read_text() == "inner\n"
    assert "is kept of crd_other" in run_cli("kept", "prune", "crd_other", "--yes", "--data", crew.data_dir).stderr
    assert "needs no server" in run_cli("kept", "prune", "1", "--yes", "--data", crew.data_dir).stderr
    served = {"data": crew.data_dir, "url": crew.org.url, "token": crew.org.token}
    assert f"{card_id}  #1  " in run_cli("kept", "list", **served).stdout
    assert run_cli("kept", "prune", "1", card_id[:-3], "--yes", **served).returncode == 0
    assert not kept.parent.exists()


async def test_each_fire_of_a_schedule_starts_from_the_newest_code(crew, checkout):
    code = """
        seen = " ".join(sorted(os.listdir())) + " " + Path("shared.txt").read_text()
        Path("report.txt").write_text(seen)
        accepted(client.board.finish(card_id, seen))
    """
    await crew.start({"name": "one", "runner": python_runner(code, **IN_WORKTREES)})
    schedule = accepted(await crew.client.schedules.create("one", "0 0 1 1 *", "Test it"))
    for text in ("first", "second"):
        commit(checkout, "shared.txt", text)
        await crew.session_ended(accepted(await crew.client.schedules.fire(schedule.id)).last_session_id)
        assert (await crew.card(schedule.card_id, "DONE")).note == f".git shared.txt {text}"
    [earlier] = git(checkout, "branch", "--list", "wakeboard/kept/*").split()
    assert git(checkout, "show", f"{earlier}:report.txt").endswith("first")
    assert earlier in run_cli("kept", "list", "--data", crew.data_dir).stdout
    run_cli("kept", "prune", "--all", "--yes", "--data", crew.data_dir)
    assert git(checkout, "branch", "--list", "wakeboard/kept/*") == ""


async def test_a_delegate_starts_from_its_parents_work_so_far(crew, checkout):
    parent = """
        Path("new.txt").write_text("to review")
        Path(".env").write_text("secret")
        child = accepted(client.sessions.create("helper", "Review it", parent_id=os.environ["WAKEBOARD_SESSION_ID"]))
        while not (child := client.sessions.get(child.id)).ended_at:
            time.sleep(0.1)
        accepted(client.board.finish(card_id, child.result))
    """
    helper = 'print(Path("new.txt").read_text(), sorted(os.listdir())); Path("help.txt").write_text("help")'
    await crew.start(
        {"name": "parent", "roster": ["helper"], "runner": python_runner(parent, **IN_WORKTREES)},
        {"name": "helper", "runner": python_runner(helper, **IN_WORKTREES)},
    )
    note = (await crew.card(await crew.add("parent"), "DONE")).note
    assert note.startswith("to review ['.git', 'new.txt', 'shared.txt']")
    [child] = [session async for session in crew.client.sessions.all() if session.parent_id]
    assert f"wakeboard/{child.id}" in note
    assert git(checkout, "show", f"wakeboard/{child.id}:help.txt") == "help"
    await eventually(lambda: not os.path.lexists(link(checkout, child.id)))


async def test_a_worktree_gets_copied_files_packages_and_submodules_and_none_of_the_users_environment(crew, checkout):
    library = new_repository(crew.folder / "library")
    git(checkout, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib")
    commit(checkout, ".gitignore", ".env\n")
    shutil.rmtree(library)
    (checkout / ".env").write_text("copied\n")
    settings = (checkout / ".git/config").read_text()
    setup = "mkdir -p .venv; echo installed > .venv/package; echo made > by-setup.txt"
    await start_coders(crew, {"VIRTUAL_ENV": "/users/venv"}, copy=[".env"], keep=[".venv"], setup=setup)

    card_id = await crew.add("one", body='cat .env .venv/package lib/shared.txt; echo "<$VIRTUAL_ENV>"; touch new')
    assert (await crew.card(card_id, "DONE")).note.startswith("copied\ninstalled\noriginal\n<>\n")
    change = await crew.client.changes.diff(card_id)
    assert ([file.path for file in change.files], change.left_out) == (["new"], [])
    assert (checkout / ".git/config").read_text() == settings

    script = "if test -e seen; then git -C lib checkout -q .; else touch seen; echo edit > lib/shared.txt; fi"
    editing = await crew.add("one", body=script)
    assert "inside the submodules `lib`" in (await crew.card(editing, "DONE")).note


async def test_an_agent_with_few_board_tools_gets_a_worktree(crew, checkout):
    runner = python_runner('Path("new").touch(); accepted(client.board.finish(card_id, "Done"))', **IN_WORKTREES)
    await crew.start({"name": "one", "tools": ["board_read", "board_write"], "runner": runner})
    card_id = await crew.add("one")
    assert (await crew.ended(card_id)).stop_reason == "end_turn"
    assert files_on(checkout, card_id) == ["new", "shared.txt"]


async def test_a_failed_setup_goes_into_the_briefing(crew, checkout):
    await start_coders(crew, setup="echo No such package; exit 1")
    assert "> No such package" in (await crew.card(await crew.add("one", body="true"), "DONE")).note


async def test_a_gated_card_is_judged_by_its_real_diff_and_by_the_check(crew, checkout):
    coder = """
        accepted(client.board.claim(card_id))
        Path("src").mkdir(exist_ok=True)
        if Path("src/work.txt").exists():
            Path("shared.txt").write_text("original\\n")
        else:
            Path("shared.txt").write_text("out of scope")
        Path("src/work.txt").write_text("the work")
        accepted(client.gates.submit(card_id, "src/work.txt", ["src/work.txt"], 1))
    """
    reviewer = 'accepted(client.gates.review(card_id, client.board.card(card_id).gate.revision, "PASS"))'
    *_, task = await crew.apply(
        {"name": "coder", "runner": python_runner(coder, **IN_WORKTREES)},
        *({"name": name, "runner": python_runner(reviewer)} for name in "ab"),
        gates={"reviewers": ["a", "b"]},
        repositories=[{"path": "repo", "check": "cat src/work.txt"}],
        tasks=[{"key": "a", "title": "Work", "assignee": "coder", "plan": {"criteria": "Good", "scope": ["src"]}}],
    )
    await crew.start_worker()
    assert (await crew.card(task.id, "DONE")).gate.revision == 2
    assert 'outside its scope. The files: "shared.txt"' in await comments(crew, task.id)
    check = (await crew.client.changes.diff(task.id)).check
    assert (check.passed, check.output) == (True, "the work")


async def test_worktrees_are_reused_and_hold_nothing_of_the_last_card(crew, checkout):
    commit(checkout, ".gitignore", "ignored\n")
    await start_coders(crew)
    places = set()
    for number in range(6):
        card_id = await crew.add("one", body=f"pwd; ls; touch ignored work{number}")
        place, listing = (await crew.card(card_id, "DONE")).note.splitlines()[:2]
        assert listing == "shared.txt"
        assert files_on(checkout, card_id) == [".gitignore", "shared.txt", f"work{number}"]
        places.add(place)
        await eventually(lambda card_id=card_id: not os.path.lexists(link(checkout, card_id)))
    assert len(places) <= 3
    assert not any(place.startswith(str(checkout)) for place in places)


@pytest.mark.parametrize("deleted", [False, True])
async def test_work_is_kept_across_wakes(crew, checkout, deleted):
    await start_coders(crew)
    card_id = await crew.add("one", body="cat kept.txt || { echo kept > kept.txt; exit 1; }")
    await crew.card(card_id, "BLOCKED")
    assert (link(checkout, card_id) / "kept.txt").exists()
    if deleted:
        shutil.rmtree(link(checkout, card_id).resolve())
        shutil.rmtree(checkout / ".wakeboard")
    accepted(await crew.client.board.assign(card_id, "two"))
    assert (await crew.card(card_id, "DONE")).note.startswith("kept\n")


async def test_a_card_that_is_handed_on_waits_for_its_last_run_to_leave_the_worktree(crew, checkout):
    first = f"""
        accepted(client.board.assign(card_id, "second"))
        wait_for({str(crew.folder / "leave")!r})
        Path("late.txt").write_text("last words")
    """
    second = 'accepted(client.board.finish(card_id, Path("late.txt").read_text()))'
    await crew.start(
        {"name": "first", "runner": python_runner(first, **IN_WORKTREES)},
        {"name": "second", "runner": python_runner(second, **IN_WORKTREES)},
    )
    card_id = await crew.add("first")

    async def is_handed_on():
        return (await crew.client.board.card(card_id)).assignee == "second"

    await eventually(is_handed_on)
    (crew.folder / "leave").touch()
    assert (await crew.card(card_id, "DONE")).note == "last words"
    assert git(checkout, "log", "-1", "--format=%an", f"wakeboard/{card_id}") == "first"


async def test_a_cancelled_runs_work_is_committed_and_its_worktree_given_up(crew, checkout):
    await start_coders(crew)
    card_id = await crew.add("one", body=f"echo half > half.txt; echo 1 > {crew.folder}/begun; sleep 600")
    await crew.written("begun")
    accepted(await crew.client.board.cancel(card_id, "Not needed"))
    await eventually(lambda: not os.path.lexists(link(checkout, card_id)))
    assert git(checkout, "show", f"wakeboard/{card_id}:half.txt") == "half"


async def test_worktrees_inside_the_checkout_are_taken_over_with_their_work(crew, checkout):
    """As version 0.1.0 made them."""
    await crew.apply({"name": "one"})
    finished, unfinished = await crew.add(None), await crew.add(None)
    accepted(await crew.client.board.finish(finished, "Done"))
    for card_id in (finished, unfinished, "crd_of_another_team"):
        git(checkout, "worktree", "add", "--quiet", "-b", f"wakeboard/{card_id}", link(checkout, card_id))
        commit(link(checkout, card_id), f"committed-{card_id}", "")
        (link(checkout, card_id) / f"loose-{card_id}").touch()
    await start_coders(crew)
    accepted(await crew.client.board.add_blockers(unfinished, [finished]))
    accepted(await crew.client.board.assign(unfinished, "one"))
    await crew.card(unfinished, "DONE")

    names = [f"{kind}-{card_id}" for kind in ("committed", "loose") for card_id in (finished, unfinished)]
    assert files_on(checkout, unfinished) == sorted([*names, "shared.txt"])
    await eventually(
        lambda: [path.name for path in checkout.glob(".wakeboard/worktrees/crd_*")] == ["crd_of_another_team"]
    )


async def test_a_branch_that_the_user_has_checked_out_is_not_moved_under_them(crew, checkout):
    await start_coders(crew)
    card_id = await crew.add("one", body="echo more >> work.txt; exit 1")
    await crew.card(card_id, "BLOCKED")
    git(checkout, "switch", "--quiet", f"wakeboard/{card_id}")
    session = await crew.run_again(card_id)
    assert session.stop_reason == "workspace_failed"
    assert f"is checked out in {checkout}" in session.result
    assert git(checkout, "status", "--porcelain") == ""


async def test_with_a_remote_a_card_starts_from_work_that_was_done_on_another_machine(crew, checkout):
    remote, other = crew.folder / "remote.git", crew.folder / "other"
    git(crew.folder, "clone", "--quiet", "--bare", checkout, remote)
    git(crew.folder, "clone", "--quiet", remote, other)
    git(checkout, "remote", "add", "origin", remote)
    worker = await start_coders(crew, remote="origin")
    first = await crew.add("one", body="echo first > first.txt")
    await crew.card(first, "DONE")
    worker.terminate()
    worker.wait()

    there = {"name": "two", "runner": python_runner(CODER, cwd="other", workspace="git-worktree")}
    worker = await crew.start(there)
    second = await crew.add("two", body="cat first.txt", blocked_by=[first])
    assert f"waited on {first}, whose work" in (await crew.ended(second)).result
    worker.terminate()
    worker.wait()

    await crew.start(there, repositories=[{"path": "other", "remote": "origin"}])
    await crew.run_again(second)
    assert (await crew.card(second, "DONE")).note.startswith("first\n")
