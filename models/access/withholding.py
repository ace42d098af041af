"""Without the right to read, a write answers with only what the caller sent, and ids and versions.

Every other field has its empty value, which `is_withheld` tells from a real one. This wraps the whole command, so it
holds for every interface, and for the stored reply to a repeated request.
"""

import dataclasses
import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from typing import Any, ParamSpec, TypeVar, cast

import msgspec
from msgspec import inspect as types

from wakeboard.models import refusals as no
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session
from wakeboard.models.storage.rows import Record

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)
Command = Callable[P, Awaitable[T]]

_VERSIONS = {"version", "number", "revision", "last_event", "era", "cursor"}
# The inputs that can end up in a field of another name.
_INPUTS_OF = {
    "note": ("note", "reason", "body"),
    "blockers": ("blocked_by",),
    "gating": ("gates",),
}
# These speak only of the caller's own input, or of versions.
_HARMLESS = (
    no.InvalidInput,
    no.MissingAssignee,
    no.MissingCard,
    no.MissingNote,
    no.MissingTitle,
    no.NoBoard,
    no.UnknownCard,
    no.UnsupportedUpdate,
    no.VersionConflict,
)
_EMPTY: dict[type, object] = {
    types.StrType: "",
    types.IntType: 0,
    types.BoolType: False,
    types.DateTimeType: datetime.fromtimestamp(0, UTC),
    types.VarTupleType: (),
}


def may_read(caller: Caller, kind: type[Record]) -> bool:
    if kind is Session:  # A write reaches only the sessions of the caller's own tree, or those that it may run.
        is_gateway = caller.has(Scope.SESSIONS_WRITE) and not (caller.agents and caller.has(Scope.AGENTS_WRITE))
        return bool(caller.session_id) or is_gateway or caller.has(Scope.AGENTS_READ)
    return caller.can_use(Tool.BOARD_READ) if caller.session_id else caller.has(Scope.AGENTS_READ)


def answers_with(kind: type[Record], *results: str) -> Callable[[Command[P, T]], Command[P, T]]:
    """For `command(store, caller, **input)`, which returns such a record, or a pair of it and whether it is new.

    `results` names the fields whose value is the very thing that the command was asked to bring about.
    """

    def decorate(command: Command[P, T]) -> Command[P, T]:
        async def withholding(*arguments: Any, **sent: Any) -> Any:
            try:
                answer: Any = await command(*arguments, **sent)
            except no.Refusal as refusal:
                raise _without_details(refusal) from None
            record, is_new = answer if isinstance(answer, tuple) else (answer, None)
            if isinstance(record, kind) and not (is_new and kind is Card):  # A new card holds only what was sent.
                record = _only(record, sent, results)
            return record if is_new is None else (record, is_new)

        @functools.wraps(command)
        def choose(*arguments: P.args, **sent: P.kwargs) -> Awaitable[T]:
            return (command if may_read(cast(Caller, arguments[1]), kind) else withholding)(*arguments, **sent)

        return choose

    return decorate


def is_partial(record: object) -> bool:
    return hasattr(record, "shown_fields")


def is_withheld(record: object, name: str) -> bool:
    """Whether this field of a write's answer is a blank, and says nothing of what is stored."""
    shown = getattr(record, "shown_fields", None)
    return shown is not None and name not in shown and name not in _VERSIONS


def _only(record: S, sent: Mapping[str, Any], results: tuple[str, ...]) -> S:
    shown: dict[str, Any] = {}
    blanks: dict[str, Any] = {}
    for field in _fields(type(record)):
        name, value = field.name, getattr(record, field.name)
        is_id = field.required and (name == "id" or name.endswith("_id"))
        was_sent = any(_is_echo(value, sent.get(each)) for each in _INPUTS_OF.get(name, (name,)))
        if name == "gate":
            if "stage" in results:
                shown[name] = value and _only(value, sent, results)
        elif is_id or was_sent or name in _VERSIONS or name in results:
            shown[name] = value
        elif field.required:
            blanks[name] = _EMPTY.get(type(field.type))
    return cast(S, _partial(type(record))(**shown, **blanks, shown_fields=frozenset(shown)))


@functools.cache
def _partial(kind: type) -> type:
    """The same record, which also says which of its fields are real."""
    fields = [("shown_fields", frozenset[str])]
    return msgspec.defstruct(f"Partial{kind.__name__}", fields, bases=(kind,), frozen=True, kw_only=True)


@functools.cache
def _fields(kind: type) -> tuple[types.Field, ...]:
    return cast(types.StructType, types.type_info(kind)).fields


def _is_echo(stored: object, sent: object) -> bool:
    """Not all that is sent is stored: a blank note erases nothing, and a repeated create changes nothing."""
    if isinstance(stored, str) and isinstance(sent, str):
        return fold(stored) == fold(sent)
    if isinstance(stored, tuple) and isinstance(sent, list | tuple):
        return {fold(each) for each in stored} <= {fold(each) for each in sent}
    if isinstance(stored, msgspec.Struct):
        return isinstance(sent, Mapping)  # A budget or a policy, which is replaced whole.
    return sent is not None and stored == sent


def _without_details(refusal: no.Refusal) -> no.Refusal:
    if isinstance(refusal, _HARMLESS):
        return refusal
    if isinstance(refusal, no.UnreadReply) and refusal.reply_ids:  # They were sent to this very caller.
        return refusal
    details = {field.name: getattr(refusal, field.name) for field in dataclasses.fields(refusal)}
    cause = "This caller may not do that here." if type(refusal) is no.NotAllowed else inspect.getdoc(refusal)
    blanks: dict[str, Any] = {"holder": None, "clauses": [], "cap": 0}
    details |= {name: blank for name, blank in blanks.items() if name in details}
    return type(refusal)(**details | {"message": f"{cause} The details are for a caller that may read the board."})
