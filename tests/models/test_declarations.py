"""Whoever adds a field and forgets one of its places is told so here."""

from importlib import import_module
from pkgutil import iter_modules

import msgspec
from pydantic.alias_generators import to_snake
from tortoise.migrations.operations import AddField

from wakeboard.models import migrations
from wakeboard.models.records.card import TRACKED_FIELDS, Card, CardSnapshot
from wakeboard.schema.cards import CardType
from wakeboard.schema.events import CardSnapshotType

# They never change, or change only together with a tracked field. A gate and a change track their own.
SERVED_BUT_NOT_TRACKED = {"id", "board_id", "number", "version", "gate", "change"}
SERVED_BUT_NOT_TRACKED |= {"created_at", "updated_at", "started_at", "completed_at"}
# It changes only with a move, or with the comment that asks it.
SERVED_BUT_NOT_TRACKED |= {"question"}
# It changes only with the comment that says that the schedule has gone.
SERVED_BUT_NOT_TRACKED |= {"schedule_id"}
# `save_card` lists a change to it as one to `archived`, so that no card's creation has to.
SERVED_BUT_NOT_TRACKED |= {"archived_at"}


def served(graphql_type):
    return {to_snake(field.name) for field in graphql_type.__strawberry_definition__.fields}


def test_every_tracked_field_of_a_card_is_served():
    assert set(TRACKED_FIELDS) - served(CardType) == set(), "Add these to CardType in schema/cards.py."


def test_every_stored_field_that_is_served_is_tracked():
    untracked = (served(CardType) & set(Card.__struct_fields__)) - set(TRACKED_FIELDS)
    assert untracked == SERVED_BUT_NOT_TRACKED, "Mark the field TRACKED, or its changes reach no subscriber or cache."


def test_every_served_field_of_a_card_has_a_source():
    plain = {field.name for field in CardType.__strawberry_definition__.fields if field.base_resolver is None}
    assert plain - set(dir(Card)) == set(), "Add these to Card in models/records/card.py."


def test_a_snapshot_is_served_whole():
    assert served(CardSnapshotType) == set(CardSnapshot.__struct_fields__)


def test_a_snapshot_is_stored_without_its_defaults_but_with_status_and_version():
    required = {field.name: "x" for field in msgspec.structs.fields(Card) if field.required}
    card = Card(**required | {"id": "crd_1", "number": 7, "title": "Plan", "parked_because": "Stuck"})
    stored = {"card_id": "crd_1", "number": 7, "title": "Plan", "status": "TODO", "version": 1, "parked": True}
    assert msgspec.to_builtins(card.snapshot) == stored


def test_a_column_that_a_migration_adds_has_a_value_for_stored_rows():
    for module in iter_modules(migrations.__path__):
        for step in import_module(f"{migrations.__name__}.{module.name}").Migration.operations:
            if isinstance(step, AddField):
                advice = f"Make {step.name} optional, or give it Column(db_default=...)."
                assert step.field.null or step.field.has_db_default(), advice
