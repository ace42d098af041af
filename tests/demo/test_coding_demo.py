from tests.support import run_cli


def test_five_cards_land_through_a_conflict_and_a_failed_check():
    done = run_cli("demo", "--code")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("It conflicts with work that has landed") == 1, done.stdout
    assert done.stdout.count("The check fails with its change") == 1
    assert done.stdout.count("  lands ") == 5
    commits = done.stdout.partition("would bring them to main:\n")[2].partition("\n\n")[0].splitlines()
    assert len(commits) == 5 and commits[-1].endswith("eve   Write the release notes")
    assert "5 of 5 cards are done, after 7 runs, of which 0 failed" in done.stdout
