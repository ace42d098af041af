"""What a card carries of its exchange with people: the replies on their way to its agent, and the agent's question."""

from datetime import datetime

import msgspec


class Replies(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Each id is a comment's. An index finds the cards whose JSON has `unread_ids`, which is left out when empty."""

    # Oldest first.
    unread_ids: tuple[str, ...] = ()
    # One came after the card's latest run began, so the end of that run wakes the card again.
    owes_wake: bool = False
    # Those that this session's briefing holds. They are fixed at its start, so that its gateway knows which to mark.
    briefed_ids: tuple[str, ...] = ()
    briefed_session_id: str | None = None
    # Unread ones that this session's gateway has undertaken to pass on, so that no refusal may hold them too.
    claimed_ids: tuple[str, ...] = ()
    claimed_session_id: str | None = None
    # Those that this session was given in refusals. Like its briefing's, they come back if it reaches no model.
    refused_ids: tuple[str, ...] = ()
    refused_session_id: str | None = None


class PersonQuestion(msgspec.Struct, frozen=True, kw_only=True):
    text: str
    options: tuple[str, ...]
    asked_at: datetime
    # The comment that keeps the question once it is answered.
    comment_id: str
    session_id: str | None
