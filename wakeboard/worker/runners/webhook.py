"""The `webhook` runner: hands the session to the agent's own service, which heartbeats and ends it."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime

import aiohttp
import msgspec

from wakeboard.client.notes import Question
from wakeboard.team.mistakes import Place, Source
from wakeboard.team.runners import WebhookRunner
from wakeboard.worker.briefing import briefing_of
from wakeboard.worker.run import Run, RunFailed
from wakeboard.worker.signing import Endpoint

PAUSES = (0, 0.5, 1, 2, 4, 8, 15, 30)
_LONGEST_ASKED_SECONDS = 60  # The session is running meanwhile, and holds its card.
_WORTH_REPEATING = (408, 425, 429)


class Webhook:
    def __init__(self, spec: WebhookRunner, source: Source, place: Place) -> None:
        self._endpoint = Endpoint(spec.url, spec.secret_env, source, place)

    async def run(self, run: Run) -> None:
        briefing, reply_ids = await briefing_of(run)
        data = {
            "session": run.session,
            "briefing": briefing,
            # Only the service knows whether its model is given the briefing, so marking these is left to it.
            "briefedReplyIds": reply_ids,
            "url": run.url,
            "token": run.token,
            "leaseSeconds": run.lease_seconds,
            "remaining": run.remaining,
            "instructions": run.agent.instructions,
        }

        async def note_connected(*_: object) -> None:
            run.may_be_elsewhere = True

        trace = aiohttp.TraceConfig()
        trace.on_connection_create_end.append(note_connected)
        await self._deliver(run.session.id, "session.started", data, run.output.program_line, trace)
        run.output.program_line("[wakeboard] The agent's service took the session.")

    async def pass_on(self, question: Question) -> None:
        """The service answers with the token that it was given for the session."""
        await self._deliver(question.id, "question.asked", {"question": question}, lambda _: None)

    async def _deliver(
        self, message_id: str, kind: str, data: object, say: Callable[[str], None], *traces: aiohttp.TraceConfig
    ) -> None:
        body = msgspec.json.encode({"type": kind, "timestamp": datetime.now(UTC), "data": data})
        async with aiohttp.ClientSession(trace_configs=list(traces)) as http:
            retry_after = 0.0
            for pause in PAUSES:
                await asyncio.sleep(max(pause, min(retry_after, _LONGEST_ASKED_SECONDS)))
                retry_after = 0
                try:
                    # The id is the same on every try, so that the service can drop a repeat.
                    status, retry_after = await self._endpoint.post(http, message_id, body)
                except (aiohttp.ClientError, OSError) as error:
                    # Only the kind of error: its text can hold the URL, and a URL can hold a password.
                    problem = f"The agent's service could not be reached ({type(error).__name__})."
                else:
                    if 200 <= status < 300:
                        return
                    problem = f"The agent's service answered with HTTP {status}."
                    if status < 500 and status not in _WORTH_REPEATING:
                        break
                say(f"[wakeboard] {problem}")
        raise RunFailed("webhook_failed", problem)
