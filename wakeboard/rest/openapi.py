"""The OpenAPI document, made from the routes and their types."""

from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec
from starlette.routing import compile_path

from wakeboard.models.receipts.receipt import LONGEST_KEY
from wakeboard.rest import wire
from wakeboard.rest.declare import Route
from wakeboard.rest.errors import KINDS

_REF = "#/components/schemas/{name}"
_WITHHELD = "A caller that may read it gets every field. Any other gets the required ones and those that it sent."
_PATH_PARAMETERS = {"ref": "A brd_ id or its owner's agt_ id.", "card_id": "A crd_ id.", "id": "Its id."}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat with this key within 24 hours gets the first outcome, with Idempotency-Replayed: true.",
    "schema": {"type": "string", "minLength": 1, "maxLength": LONGEST_KEY},
}


def document(routes: Sequence[Route]) -> dict[str, Any]:
    kinds = [wire.Error, *dict.fromkeys(kind for route in routes for kind in (route.body, route.result) if kind)]
    refs, components = msgspec.json.schema_components(kinds, ref_template=_REF)
    content = {kind: {"application/json": {"schema": ref}} for kind, ref in zip(kinds, refs, strict=True)}
    written = dict(content)
    for kind, shown in wire.ALWAYS_SHOWN.items():
        name, whole = f"Written{kind.__name__}", components[kind.__name__]
        description = f"{whole['description']} {_WITHHELD}"
        components[name] = whole | {"title": name, "description": description, "required": list(shown)}
        written[kind] = {"application/json": {"schema": {"$ref": _REF.format(name=name)}}}
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        operation = _operation(route, content if route.method == "GET" else written)
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Wakeboard", "version": version("wakeboard")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, content: dict[Any, Any]) -> dict[str, Any]:
    parameters: list[dict[str, Any]] = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "description": _PATH_PARAMETERS[name],
            "schema": {"type": "string"},
        }
        for name in compile_path(route.path)[2]
    ]
    (query,) = msgspec.json.schema(route.query)["$defs"].values()
    parameters += [{"name": name, "in": "query", "schema": schema} for name, schema in query["properties"].items()]
    answers = dict.fromkeys([200, 201] if route.creates else [200], route.result) | dict.fromkeys(KINDS, wire.Error)
    operation: dict[str, Any] = {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "parameters": parameters if route.method == "GET" else [*parameters, _IDEMPOTENCY_KEY],
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase, "content": content[kind]}
            for status, kind in answers.items()
        },
    }
    return operation | {"requestBody": {"required": True, "content": content[route.body]}} if route.body else operation
