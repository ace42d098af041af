"""Reading a run's briefing, for the runners that pass it on."""

from functools import partial

from wakeboard.client import AsyncClient, ClientError
from wakeboard.worker.lease import persist
from wakeboard.worker.run import Run


async def briefing_of(run: Run) -> tuple[str, list[str]]:
    """The text, and the ids of the replies in it.

    If it cannot be had, the session's message, which tells the agent where to look for itself.
    """
    message = run.session.message or ""
    try:
        # With the session's token, since a view by the worker's key would be one for the audit log.
        async with AsyncClient(run.url, run.token, retries=0) as client:
            found = await persist(partial(client.replies.in_briefing, run.session.id))
    except ClientError as error:
        run.output.program_line(f"[wakeboard] Cannot read the briefing: {error}")
        found = None
    return (found.briefing, found.briefed_reply_ids) if found and found.briefing else (message, [])
