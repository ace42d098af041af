"""Runs GraphQL operations against the Strawberry schema, from plans that are made once for each document.

engine        the three things a transport asks for: prepare, execute, stream
documents     parse, validate and measure a document
plan          turn an operation into a tree of fields, and count its rows
executor      run a plan, a whole column of values at a time
cached_query  reuse the answers and rows that `cache` holds, where a field's `hints` allow it
subscriber    render one subscription's events
broadcast     render a board's events once, and write them to all who may share them
waiting_room  bound what subscriptions hold while their clients do not read
fallback      hand an operation to Strawberry's own executor

Only `strawberry_internals` and `graphql_internals` use those libraries' private APIs.
"""

from wakeboard.schema.execution.batches import Batches
from wakeboard.schema.execution.engine import Engine
from wakeboard.schema.execution.errors import Rejected
from wakeboard.schema.execution.hints import Cache
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.operation import Operation
from wakeboard.schema.execution.subscriber import Deliver

__all__ = ["Batches", "Cache", "Deliver", "Engine", "Limits", "Operation", "Rejected"]
