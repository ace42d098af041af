"""Names for the signals that have no event number. Whoever hears one reads PostgreSQL again."""


def queue_of(organization_id: str) -> str:
    """Sessions were queued, and the message has their ids. Without one, any queued session may be free to start."""
    return f"{organization_id}:queue"


def rights_of(organization_id: str) -> str:
    """A key was revoked, or the team changed."""
    return f"{organization_id}:rights"


def end_of(session_or_question_id: str) -> str:
    return f"{session_or_question_id}:end"


def notes_in(notebook_id: str) -> str:
    return f"{notebook_id}:notes"


def questions_of(organization_id: str) -> str:
    """A question was asked or closed."""
    return f"{organization_id}:questions"


def replies_of(organization_id: str) -> str:
    """A running session has a reply to get."""
    return f"{organization_id}:replies"


def erasures_of(organization_id: str) -> str:
    return f"{organization_id}:erasures"


def applies_of(organization_id: str) -> str:
    """A team file was applied."""
    return f"{organization_id}:applies"


def output_of(organization_id: str) -> str:
    """Output was stored. The message has the ids of the sessions and of their boards."""
    return f"{organization_id}:output"


def landing_of(organization_id: str) -> str:
    """A landing queue was held or resumed, or a card that is handed in has changed."""
    return f"{organization_id}:landing"


def needs_of(organization_id: str) -> str:
    """A card was parked, or taken out of parking."""
    return f"{organization_id}:needs"
