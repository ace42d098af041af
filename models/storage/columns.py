"""Shorthands for the tables' columns.

Ids are plain columns rather than foreign keys: only the write path stores them, nothing they point at is ever
deleted, and each foreign key would cost every write a look-up and a row lock. Partial indexes and checks, which
Tortoise cannot declare, are SQL in the migrations.
"""

from typing import Any

from tortoise import fields
from tortoise.contrib.postgres.fields import ArrayField


def primary_id() -> Any:
    return fields.CharField(max_length=64, primary_key=True)


def text(null: bool = False) -> Any:
    return fields.TextField(null=True) if null else fields.TextField()


def texts(null: bool = False) -> Any:
    return ArrayField("text", null=null)


def moment(null: bool = False) -> Any:
    return fields.DatetimeField(null=True) if null else fields.DatetimeField()


def json(null: bool = False) -> Any:
    return fields.JSONField(null=null)
