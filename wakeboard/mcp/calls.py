"""Running a tool. A refusal is an ordinary result, and only a server failure is marked as an error."""

import logging
from collections.abc import Mapping
from typing import Any

from wakeboard.mcp.declare import Declaration, WithImage
from wakeboard.models.errors import BadInput, Forbidden, Problem, Unauthenticated
from wakeboard.models.records.caller import Caller
from wakeboard.models.refusals import InvalidInput, NotAllowed, Refusal, SessionEnded
from wakeboard.models.store import Store
from wakeboard.web.encoding import encode

log = logging.getLogger("wakeboard.mcp")

Result = dict[str, Any]


async def call(store: Store, caller: Caller, tool: Declaration, arguments: Mapping[str, Any]) -> Result:
    try:
        return _result(await tool.run(store, caller, **tool.read(arguments)))
    except Refusal as refusal:
        return _result({"refusal": refusal.code, **vars(refusal)})
    except Problem as problem:
        code = _refusal_code(caller, problem)
        return _result({"refusal": code, "message": str(problem)}) if code else failure(problem.code, str(problem))
    except Exception:
        log.exception("The tool %s failed", tool.name)
        return failure("INTERNAL", "Internal error. The server's log has the cause.")


def failure(code: str, message: str) -> Result:
    return _result({"error": code.lower(), "message": message}) | {"isError": True}


def _refusal_code(caller: Caller, problem: Problem) -> str | None:
    match problem:
        case BadInput():
            return InvalidInput.code
        case Forbidden():
            return NotAllowed.code
        case Unauthenticated() if caller.session_id:
            return SessionEnded.code
    return None


def _result(answer: object) -> Result:
    if isinstance(answer, WithImage):
        result = _result(answer.answer)
        result["content"].append({"type": "image", "data": answer.base64, "mimeType": answer.media_type})
        return result
    # No structured content: some clients would show the model both forms, which doubles the tokens.
    text = answer if isinstance(answer, str) else encode(answer).decode()
    return {"content": [{"type": "text", "text": text}], "isError": False}
