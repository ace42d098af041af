"""The stop reason for an error that an agent reports."""

import re

from wakeboard.worker.run import RunEnding

# The protocol's own codes, and the HTTP statuses that some agents pass on in their place.
_LIMIT_CODES, _LOGIN_CODES, _REFUSAL_CODES = (-32003, 429), (-32000, 401), (400, 413)
# Others give one code to every error, and pass on only the provider's words.
_LIMIT_WORDS = re.compile(r"\b429\b|(rate|usage)[ _-]?limit|quota|too many requests|resource.exhausted", re.IGNORECASE)
_LOGIN_WORDS = re.compile(r"\b401\b|api[ _-]?key|unauthori[sz]ed|not logged in|authenticat", re.IGNORECASE)
_REFUSAL_WORDS = re.compile(r"\b(400|413)\b|context (length|window)|too (long|large)", re.IGNORECASE)


def failure(program: str, code: object, said: str, otherwise: str = "model_error") -> RunEnding:
    if code in _LIMIT_CODES or (code not in _LOGIN_CODES and _LIMIT_WORDS.search(said)):
        return RunEnding("rate_limited", said)
    if code in _LOGIN_CODES or _LOGIN_WORDS.search(said):
        cure = "Start it yourself and log in as the worker's user, or give it its API key."
        return RunEnding("not_logged_in", f"{program} is not logged in. {cure} It said: {said}")
    return RunEnding(otherwise, said)


def refuses_history(code: object, said: str) -> bool:
    """Whether the fault may lie in the conversation so far."""
    return code in _REFUSAL_CODES or bool(_REFUSAL_WORDS.search(said))
