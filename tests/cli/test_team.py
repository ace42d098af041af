"""`team`, `session`, `schedule`, `webhook` and listing keys."""

from datetime import UTC, datetime, timedelta

from wakeboard.client import accepted


def test_an_agent_is_added_changed_and_removed(cli, client):
    cli("team", "add", "ops", "--roster", "writer", "--budget-usd", "2.5", "--period", "Week")
    edited = cli.json("team", "edit", "OPS", "--budget-tokens", 1000)
    assert edited["budget"] == {"tokens": 1000, "microUsd": 2_500_000, "period": "WEEK"}
    assert "$2.50, 1,000 tokens a week" in cli("team", "list")
    assert "roster   writer" in cli("team", "show", "ops")
    cleared = cli.json("team", "edit", "ops", "--no-budget", "--roster", "")
    assert (cleared["budget"], cleared["roster"]) == (None, [])
    assert "--yes" in cli.error("team", "remove", "ops")
    assert client.team.get("ops")
    cli("team", "remove", "ops", "--yes")
    assert client.team.get("ops") is None


def test_a_cooldown_is_shown_and_ended(cli, client):
    assert cli.json("team", "edit", "writer", "--retries", 2)["retries"] == 2
    until = datetime.now(UTC) + timedelta(hours=1)
    client.sessions.end(client.sessions.create("writer", "Go").id, "rate_limited", retry_at=until)
    waiting = client.board.card(client.board.create("Write", assignee="writer").card.id).waiting
    assert (waiting.reason, waiting.until, client.team.get("writer").cooldown.until) == ("COOLDOWN", until, until)
    assert "cooling down" in cli("team", "list") and "rate_limited, until" in cli("team", "show", "writer")
    assert "Resumed writer" in cli("team", "resume", "writer")
    assert client.team.get("writer").cooldown is None


def test_a_session_is_started_listed_and_cancelled(cli):
    older, newer = (cli.json("session", "start", "writer", message)["id"] for message in ("One", "Two"))
    cli("session", "cancel", older)
    assert [each["id"] for each in cli.json("session", "list", "--agent", "Writer")] == [newer, older]
    assert older not in cli("session", "list", "--status", "queued")
    assert "Message\n  One" in cli("session", "show", older)
    assert "(session_ended)" in cli.error("session", "cancel", older)


def test_a_schedule_is_known_by_its_key(cli):
    cli("schedule", "add", "writer", "--cron", "0 9 29 2 *", "--prompt", "Leap", "--key", "leap")
    assert cli.json("schedule", "edit", "Leap", "--timezone", "Europe/Paris")["timezone"] == "Europe/Paris"
    cli("schedule", "pause", "leap")
    assert "paused" in cli("schedule", "list")
    assert not cli.json("schedule", "resume", "leap")["paused"]
    session = cli.json("schedule", "fire", "leap")["lastSessionId"]
    assert session in cli.error("schedule", "fire", "leap")
    assert "(invalid_input)" in cli.error("schedule", "edit", "leap", "--cron", "daily")
    cli("schedule", "delete", "leap", "--yes")
    assert cli.json("schedule", "list") == []


def test_a_webhook_is_moved_and_unstuck(cli, client):
    for title in "abc":
        accepted(client.board.create(title))
    webhook = accepted(client.webhooks.ensure("log")).webhook
    moved = cli.json("webhook", "move", "log", "--to", "7d")
    assert moved["behind"] == 3
    assert "not stuck" in cli.error("webhook", "skip", "log")
    accepted(client.webhooks.claim(webhook.id, "a"))
    accepted(client.webhooks.advance(webhook.id, "a", moved["cursor"], problem="HTTP 400"))
    assert "HTTP 400" in cli("webhook", "list")
    assert cli.json("webhook", "skip", "log")["behind"] == 2
    assert cli.json("webhook", "move", "log", "--to", "now")["behind"] == 0
    cli("webhook", "delete", "log", "--yes")
    assert cli.json("webhook", "list") == []


def test_keys_are_listed_without_their_tokens(cli):
    listed = cli("key", "list")
    assert cli.json("key", "whoami")["id"] in listed
    assert cli.token not in listed
