"""The CLI and the team file may not import the models, so each lists the kinds of event for itself."""

from typing import get_args

from wakeboard.cli.board import KINDS
from wakeboard.models.records.event import EventKind
from wakeboard.team.webhooks import EventType, event_type


def test_the_cli_can_filter_by_every_kind():
    assert set(KINDS) == {kind.lower().replace("_", "-") for kind in EventKind}


def test_a_webhook_can_ask_for_every_kind():
    assert set(get_args(EventType)) == {event_type(kind) for kind in EventKind}
