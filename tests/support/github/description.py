"""GitHub's published OpenAPI description, which decides what the stand-in may be asked and may answer."""

import subprocess
import tarfile
import tempfile
from functools import cache

import jsonschema_rs
import msgspec

from tests.support.node import node_env, npm
from wakeboard.services.locks import file_lock
from wakeboard.services.programs import cache_dir

PACKAGE = "@octokit/openapi@24.0.0"
_EXAMPLES = {"date-time": "2026-01-01T00:00:00Z", "uri": "https://github.example/", "email": "a@github.example"}


@cache
def _description():
    """Installed whole, the package takes 400 MB, so only this file of it is kept."""
    path = cache_dir() / "npm" / f"{PACKAGE.replace('/', '-')}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with file_lock(path.with_suffix(".lock")), tempfile.TemporaryDirectory() as folder:
        if not path.exists():
            name = subprocess.check_output([npm(), "pack", "--silent", PACKAGE], cwd=folder, env=node_env(), text=True)
            with tarfile.open(f"{folder}/{name.strip()}") as archive:
                member = next(each for each in archive if each.name == "package/generated/api.github.com.json")
                path.with_suffix(".part").write_bytes(archive.extractfile(member).read())
            path.with_suffix(".part").rename(path)
    return msgspec.json.decode(path.read_bytes())


def _as_json_schema(node):
    """With references written out, and OpenAPI 3.0's `nullable` as JSON Schema says it."""
    if isinstance(node, list):
        return [_as_json_schema(each) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _component(*node["$ref"].split("/")[2:])
    plain = {key: _as_json_schema(value) for key, value in node.items() if not key.startswith(("example", "x-"))}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


@cache
def _component(section, name):
    return _as_json_schema(_description()["components"][section][name])


def _completed(schema, value):
    """`value`, and a placeholder for each required member that it leaves out."""
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if value is None or (value is ... and {"type": "null"} in (options or ())):
        return None
    if options and "properties" not in schema:
        is_object = isinstance(value, dict)
        return _completed(next((each for each in options if is_object and "properties" in each), options[0]), value)
    if isinstance(value, list):
        return [_completed(schema["items"], each) for each in value]
    if isinstance(value, dict) or (value is ... and schema.get("type", "object") == "object"):
        members = dict.fromkeys(schema.get("required", ()), ...) | ({} if value is ... else value)
        return {name: _completed(schema["properties"][name], each) for name, each in members.items()}
    if value is not ...:
        return value
    if "enum" in schema:
        return schema["enum"][0]
    text = _EXAMPLES.get(schema.get("format"), "x")
    return {"string": text, "integer": 1, "number": 1, "boolean": False, "array": []}[schema["type"]]


def _validator(schema):
    return jsonschema_rs.Draft4Validator(schema, validate_formats=True)


class Operation:
    def __init__(self, method, path):
        described = _as_json_schema(_description()["paths"][path][method.lower()])
        query = [each for each in described["parameters"] if each["in"] == "query"]
        self._query = {each["name"]: each["schema"] for each in query}
        self._body = described.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
        self.status = min(map(int, described["responses"]))
        self._answer = described["responses"][str(self.status)]["content"]["application/json"]["schema"]
        self._answer_validator = _validator(self._answer)

    def check_request(self, query, body):
        """It is stricter than the description in one way: a name that GitHub would ignore is a fault."""
        for name, value in query.items():
            schema = self._query[name]
            _validator(schema).validate(int(value) if schema.get("type") == "integer" else value)
        if self._body or body is not None:
            _validator(self._body | {"additionalProperties": False}).validate(body)

    def answer(self, value):
        whole = _completed(self._answer, value)
        self._answer_validator.validate(whole)
        return whole


operation = cache(Operation)


def failure(message):
    answer = {"message": message, "documentation_url": _EXAMPLES["uri"]}
    _validator(_component("schemas", "basic-error")).validate(answer)
    return answer
