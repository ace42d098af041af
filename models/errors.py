"""Errors whose message is safe to show. A rule's "no" is not one of them: see refusals.py."""


class Problem(Exception):
    code = "BAD_REQUEST"


class Unauthenticated(Problem):
    code = "UNAUTHENTICATED"


class Forbidden(Problem):
    code = "FORBIDDEN"


class BadInput(Problem):
    code = "BAD_USER_INPUT"


class BadCursor(BadInput):
    pass


class IdempotencyConflict(Problem):
    code = "IDEMPOTENCY_CONFLICT"


class Unavailable(Problem):
    code = "UNAVAILABLE"
