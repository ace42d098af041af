"""How a tool is declared: as a function, whose name, docstring and keyword arguments are what the model reads.

Enums and literals are published in lower case, and accepted in any case.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from wakeboard.models import text
from wakeboard.models.errors import BadInput
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.store import Store

Run = Callable[..., Awaitable[object]]

_JSON_TYPES = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
}


def about(description: str, *, nullable: bool = False) -> msgspec.Meta:
    """Describes an argument, inside `Annotated`. `nullable` is for one whose null differs from leaving it out."""
    return msgspec.Meta(description=description, extra={"nullable": nullable})


class WithImage(NamedTuple):
    """A tool's answer, with an image for the model to look at."""

    answer: object
    base64: str
    media_type: str


async def anyone(store: Store, caller: Caller) -> bool:
    return True


async def seated(store: Store, caller: Caller) -> bool:
    return caller.home is not None


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: Tool
    description: str
    # What a key is told instead, where the description speaks of a run.
    description_for_keys: str | None = None
    arguments: type[msgspec.Struct]
    # Returns what the model reads (a string as it is, anything else as JSON), or raises a refusal.
    run: Run
    # The scope that a key needs to be offered the tool. With None, only sessions are offered it.
    scope: Scope | None = None
    # Whether the tool is of use to this caller. This only shortens the list: the commands check rights.
    offered: Callable[[Store, Caller], Awaitable[bool]] = anyone
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False
    # The tool makes another agent act, so its effects can be anything.
    open_world: bool = False
    # It may take minutes, so its answer is a stream that is kept alive.
    waits: bool = False

    async def is_for(self, store: Store, caller: Caller) -> bool:
        if caller.session_id:
            allowed = not caller.ended and caller.can_use(self.name)
        else:
            allowed = self.scope is not None and caller.has(self.scope)
        return allowed and await self.offered(store, caller)

    @cached_property
    def listing(self) -> dict[str, Any]:
        """Its entry in tools/list. Models pay for every word, so the schema has no titles, defaults or null types."""
        schema: dict[str, Any] = {
            "type": "object",
            "properties": {name: _schema(field.type) for name, field in self._fields.items()},
        }
        if required := [name for name, field in self._fields.items() if field.required]:
            schema["required"] = required
        annotations = {
            "readOnlyHint": self.read_only,
            "destructiveHint": self.destructive,
            "idempotentHint": self.idempotent or self.read_only,
            "openWorldHint": self.open_world,
        }
        return {
            "name": self.name.value,
            "description": self.description,
            "inputSchema": schema,
            "annotations": annotations,
        }

    def listing_for(self, caller: Caller) -> dict[str, Any]:
        if caller.is_key and self.description_for_keys:
            return self.listing | {"description": self.description_for_keys}
        return self.listing

    def read(self, given: Mapping[str, Any]) -> dict[str, Any]:
        values = dict(given)
        for name, value in given.items():
            if name not in self._fields:
                takes = ", ".join(self._fields) or "none"
                raise BadInput(f"{self.name} has no argument {text.quoted(name)}. It takes: {takes}.")
            if isinstance(value, str) and (choices := self._choices[name]):
                word = value.strip().lower()
                if word and word not in choices:
                    raise BadInput(f"The {name} is one of {', '.join(choices)}, not {text.quoted(value)}.")
                values[name] = choices.get(word)
        try:
            # Not strict, since models write "5" for 5.
            return msgspec.structs.asdict(msgspec.convert(values, self.arguments, strict=False))
        except ValueError as error:
            raise BadInput(f"The arguments of {self.name} are wrong: {error}.") from None

    @cached_property
    def _fields(self) -> dict[str, inspect.Field]:
        struct = inspect.type_info(self.arguments)
        assert isinstance(struct, inspect.StructType)
        return {field.encode_name: field for field in struct.fields}

    @cached_property
    def _choices(self) -> dict[str, dict[str, str]]:
        return {name: _choices(_bare(field.type)) for name, field in self._fields.items()}


def tool(**options: Any) -> Callable[[Run], Declaration]:
    """For `async def name(store, caller, *, argument, ...)`. The options are the other fields of `Declaration`."""

    def declare(run: Run) -> Declaration:
        fields = [
            (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default)
            for each in signature(run).parameters.values()
            if each.kind is each.KEYWORD_ONLY
        ]
        return Declaration(
            name=Tool(run.__name__),
            description=" ".join((run.__doc__ or "").split()),
            arguments=msgspec.defstruct("Arguments", fields, kw_only=True),
            run=run,
            **options,
        )

    return declare


def _bare(kind: inspect.Type) -> inspect.Type:
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
    return kind


def _choices(kind: inspect.Type) -> dict[str, str]:
    if isinstance(kind, inspect.EnumType):
        return {member.value.lower(): member.value for member in kind.cls}
    return {str(value): str(value) for value in kind.values} if isinstance(kind, inspect.LiteralType) else {}


def _schema(kind: inspect.Type) -> dict[str, Any]:
    bare = _bare(kind)
    schema: dict[str, Any]
    if choices := _choices(bare):
        schema = {"type": "string", "enum": list(choices)}
    elif isinstance(bare, inspect.CollectionType):
        schema = {"type": "array", "items": _schema(bare.item_type)}
    else:
        schema = {"type": _JSON_TYPES[type(bare)]}
    if isinstance(kind, inspect.Metadata):
        schema |= kind.extra_json_schema or {}
        if (kind.extra or {}).get("nullable"):
            schema["type"] = [schema["type"], "null"]
    return schema
