import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from wakeboard.models.boards.refs import writable_board
from wakeboard.models.named_queries.notes import CURRENT_WITH_DIGEST, NOTEBOOK
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.notes import rules
from wakeboard.models.notes.draft import Draft
from wakeboard.models.privacy.policy import policy_of
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.note import Entry, Note, Notebook, NoteScope
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.storage.query import Query
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


class Written(NamedTuple):
    note: Entry
    created: bool


async def write_note(
    store: Store,
    caller: Caller,
    *,
    text: str,
    kind: str | None = None,
    tags: Sequence[str] | None = None,
    supersedes: int | None = None,
    scope: NoteScope | None = None,
) -> Written:
    session_id, root_id = caller.session_id, caller.root_id
    if session_id is None or root_id is None:
        raise NotAllowed("Only a running session writes notes. Use its token.")
    caller.require_live()
    if caller.shadow:
        raise NotAllowed("A shadow session reads but writes nothing.")
    caller.require(Scope.SESSIONS_WRITE, Tool.NOTES_WRITE)
    draft = Draft.checked(text, kind, tags or ())

    policy, (root,) = await asyncio.gather(policy_of(store, caller.organization_id), store.read.all(SESSION(root_id)))
    if scope is NoteScope.BOARD:
        board_id = await writable_board(store, caller, None)
        notebook = Notebook(id=board_id, guard_id=board_id)
    else:
        notebook = Notebook(id=root_id, guard_id=root.lock_id)
    digest = draft.digest(policy.digest_secret)

    def rule(uow: UnitOfWork) -> tuple[Note, bool]:
        return rules.write(uow, uow.require(SESSION(session_id)), notebook, draft, digest, supersedes)

    expects: list[Query[Any]] = [NOTEBOOK(notebook.id), CURRENT_WITH_DIGEST(notebook.id, digest)]
    note, created = await store.write(caller, notebook.lock_id, rule, expects=expects)
    return Written(msgspec.convert(note, Entry, from_attributes=True), created)
