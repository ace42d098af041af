"""Which notebook a caller means, and whether it may reach it."""

from wakeboard.models import text
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.errors import BadInput
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.note import NoteScope
from wakeboard.models.records.session import Session
from wakeboard.models.refusals import NoBoard
from wakeboard.models.sessions.queries import find_session
from wakeboard.models.store import Store


async def readable_notebook(
    store: Store, caller: Caller, scope: NoteScope | None, session_id: str | None, board: str | None
) -> str:
    """A session means its own tree or seat. A key names a session, or for a board's notes the board."""
    if scope is None:
        scope = NoteScope.TREE if board is None else NoteScope.BOARD
    if board is not None and (session_id is not None or scope is NoteScope.TREE):
        raise BadInput("`board` names a board's notes. Give no session and no TREE scope with it.")
    is_gateways_tree = scope is NoteScope.TREE and caller.has(Scope.SESSIONS_WRITE)
    if not (caller.has(Scope.CONTENT_READ) or is_gateways_tree):
        caller.require(Scope.AGENTS_READ, Tool.NOTES_READ)

    session = None if session_id is None else await _session(store, caller, session_id)
    if scope is NoteScope.TREE:
        if root_id := (session.root_id if session else caller.root_id):
            return root_id
        raise BadInput("Give `sessionId`: any session of the tree whose notes you want.")
    if session and session.board_id is None:
        raise BadInput(f"Session {session.id} is on no board.")
    try:
        return await writable_board(store, caller, session.board_id if session else board)
    except NoBoard as refusal:
        raise BadInput(refusal.message) from None


async def _session(store: Store, caller: Caller, session_id: str) -> Session:
    if caller.has(Scope.CONTENT_READ):
        session = await store.read.one(SESSION(session_id))
    else:
        session = await find_session(store, caller, session_id)
    if session is None or session.organization_id != caller.organization_id:
        raise BadInput(f"There is no session {text.quoted(session_id)}.")
    return session
