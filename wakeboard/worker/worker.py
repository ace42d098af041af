"""Taking each queued session through its life: wait for a slot, start, run, end."""

import asyncio
import logging
import os
import sys
import time
from contextlib import aclosing, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from wakeboard.client import AsyncClient, ClientError, Refusal, SessionStarted
from wakeboard.client.link import backoff
from wakeboard.client.types import QueuedSession
from wakeboard.errors import UserError
from wakeboard.open_files import allow_open_files
from wakeboard.team import AgentSpec, Team
from wakeboard.team.fields import fold
from wakeboard.team.runners import CliRunner, CommandRunner, LocalRunner
from wakeboard.worker.answers import Answers
from wakeboard.worker.briefing import briefing_of
from wakeboard.worker.conversations import Conversations
from wakeboard.worker.environment import inherited
from wakeboard.worker.github import check_github_rights, check_github_token, sync_with_github
from wakeboard.worker.guardian import Guardian, Lease
from wakeboard.worker.landing import Queues, check_landing_rights
from wakeboard.worker.lease import held_until, keep_lease, persist, report_late_usage
from wakeboard.worker.logs import RunLog, delete_logs, logs_folder
from wakeboard.worker.output_sender import OutputSender
from wakeboard.worker.process import GRACE_SECONDS
from wakeboard.worker.reloading import Reloads, following_team_file
from wakeboard.worker.replies import Replies
from wakeboard.worker.run import RESULT_CHARACTERS, Run, RunEnding, RunFailed
from wakeboard.worker.runners import Runner, runner_for
from wakeboard.worker.runners.webhook import Webhook
from wakeboard.worker.sandbox import Sandboxes, runner_environment
from wakeboard.worker.slots import Slots
from wakeboard.worker.worktrees import Repositories, Worktrees, check_repositories

log = logging.getLogger(__name__)
_ENDED = "SessionChanged { __typename }"
_SHUT_DOWN = RunEnding("worker_stopped", "The worker was shut down.")


async def run_worker(url: str, token: str, team: Team, data_dir: Path) -> None:
    """Run the team's agents and webhooks until cancelled. Then stop every run, and tell the server so."""
    # The worker decides for itself how long each call is worth repeating.
    async with AsyncClient(url, token, retries=0) as client:
        await check_landing_rights(client, team)
        await check_github_rights(client, team)
        worker = Worker(client, token, team, data_dir)
        async with following_team_file(client, team, worker.adopt, worker.reloads):
            await worker.run()


class Worker:
    def __init__(self, client: AsyncClient, token: str, team: Team, data_dir: Path) -> None:
        self.client = client
        # By folded name. Both keep an agent that has left the team file, whose run may still be going on.
        self.agents: dict[str, AgentSpec] = {}
        self.runners: dict[str, Runner | Webhook] = {}
        self.runs: dict[str, Run] = {}  # Those in progress, by session id.
        self._token, self._data_dir = token, data_dir
        self._secret_names: set[str] = set()
        self._slots = Slots(team.worker.max_concurrent, {})
        self.reloads = Reloads()
        self._logs = logs_folder(data_dir)
        self._guardian = Guardian()
        self.repositories = Repositories(data_dir, self._guardian)
        self._queues = Queues(client, self.repositories)
        self._output = OutputSender(client)
        self._worktrees = Worktrees(client, self.repositories)
        self._conversations = Conversations(data_dir)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._announced: dict[str, asyncio.Event] = {}  # For each task: set when its session is announced again.
        self._latest: dict[str, QueuedSession] = {}  # For each task: its last announcement.
        self._claimed: set[str] = set()  # Sessions that the server may have given us, and so must be ended.
        self._answers = Answers(client, self.runners, self.runs, self._claimed)
        self._replies = Replies(client, self._claimed)
        self._stopping = False
        self._last_outage = float("-inf")
        self.adopt(team)

    def adopt(self, team: Team) -> None:
        """Start all later runs as this team says. Whatever can refuse it comes first, so that nothing is half done."""
        agents = {fold(agent.name): agent for agent in team.agents if agent.runner}
        runners = {name: runner_for(team, agent) for name, agent in agents.items()}
        check_repositories(team)
        check_github_token(team)
        self._sandboxes = Sandboxes(team, self._data_dir)
        self.agents |= agents
        self.runners |= runners
        self._listed = agents
        self._team = team
        self._secret_names.update(team.secret_names)  # A secret that the file no longer names is a secret still.
        self._env = inherited(os.environ, self.client.url, self._token, self._secret_names)
        self.repositories.adopt(team, self._sandboxes, self._env)
        self._queues.adopt(team)
        self._keep_logs = team.worker.keep_logs
        specs = {name: agent.runner for name, agent in self.agents.items()}
        caps = {
            name: spec.max_concurrent if isinstance(spec, LocalRunner) else sys.maxsize for name, spec in specs.items()
        }
        self._slots.resize(team.worker.max_concurrent, caps)
        self.reloads.announce()

    async def run(self) -> None:
        allow_open_files(8192)  # A run takes four.
        restarting = self.reloads.restarting
        answering = asyncio.create_task(self._answers.listen(self.reloads))
        replying = asyncio.create_task(self._replies.listen())
        erasing = asyncio.create_task(restarting(lambda: delete_logs(self.client, self._logs, self._keep_logs)))
        tidying = asyncio.create_task(restarting(lambda: self._conversations.keep_tidy(self.client, self._keep_logs)))
        keeping = asyncio.create_task(restarting(self._worktrees.keep))
        landing = asyncio.create_task(self._queues.run())
        syncing = asyncio.create_task(restarting(lambda: sync_with_github(self.client, self._team, self.repositories)))
        try:
            await restarting(self._listen)
        finally:
            landing.cancel()
            syncing.cancel()
            answering.cancel()
            replying.cancel()
            erasing.cancel()
            tidying.cancel()
            keeping.cancel()
            await self._shut_down()
            await asyncio.wait([answering, replying, erasing, tidying, keeping, landing, syncing])

    async def _listen(self) -> None:
        if not self._listed:
            await asyncio.Event().wait()
        names = [agent.name for agent in self._listed.values()]
        log.info("Running %s for %s", ", ".join(names), self.client.url)
        async with aclosing(self.client.sessions.queued(names, on_outage=self._note_outage)) as sessions:
            async for queued in sessions:
                self._latest[queued.id] = queued
                if queued.id in self._tasks:
                    self._announced[queued.id].set()
                else:
                    self._announced[queued.id] = asyncio.Event()
                    self._tasks[queued.id] = asyncio.create_task(self._take(queued))

    def _note_outage(self, error: ClientError) -> None:
        now = asyncio.get_running_loop().time()
        if now - self._last_outage > 60:
            self._last_outage = now
            log.warning(
                "%s. The worker keeps trying. Runs go on for their lease, and then pause.", str(error).rstrip(".")
            )

    async def _shut_down(self) -> None:
        self._stopping = True
        for run in self.runs.values():
            run.stop(_SHUT_DOWN.stop_reason, _SHUT_DOWN.result)
        tasks = dict(self._tasks)
        try:
            for session_id in tasks.keys() - self._claimed:
                tasks[session_id].cancel()
            if tasks:
                await asyncio.wait(tasks.values(), timeout=GRACE_SECONDS + 5)
        finally:
            for task in tasks.values():
                task.cancel()
            self._guardian.close()
            await asyncio.gather(*tasks.values(), return_exceptions=True)
            await self._output.close()

    async def _take(self, queued: QueuedSession) -> None:
        session_id, attempt, announced = queued.id, os.urandom(16).hex(), self._announced[queued.id]
        try:
            for pause in backoff(1, 30):
                queued = self._latest[queued.id]
                async with self._slots.hold(queued):
                    await self.reloads.settled.wait()
                    if self._latest[queued.id].agent != queued.agent:
                        continue  # It was renamed while this session waited.
                    if fold(queued.agent) not in self._listed:
                        return None  # It has left the team file meanwhile.
                    self._claimed.add(queued.id)
                    announced.clear()  # Before the call, since the next announcement can overtake a refusal.
                    asked_at = time.monotonic()
                    started = await persist(lambda: self.client.sessions.start(session_id, attempt))
                    if not isinstance(started, Refusal):
                        lease = Lease(held_until(asked_at, started.lease_seconds))
                        return await self._conduct(self.agents[fold(queued.agent)], started, lease)
                    self._claimed.discard(queued.id)
                if started.code not in ("over_budget", "still_stopping", "cooling_down") or self._stopping:
                    return None
                with suppress(TimeoutError):  # It stays queued, and is announced again when it can start.
                    await asyncio.wait_for(announced.wait(), pause)
        except ClientError as error:
            log.error("Cannot run %s for %s: %s", queued.id, queued.agent, error)
        except Exception:
            log.exception("Cannot run %s for %s", queued.id, queued.agent)
        finally:
            self._claimed.discard(queued.id)
            del self._tasks[queued.id], self._announced[queued.id], self._latest[queued.id]

    async def _conduct(self, agent: AgentSpec, started: SessionStarted, lease: Lease) -> None:
        session = started.session
        run = self.runs[session.id] = self._new_run(agent, started, lease)
        outbox = self._output.attach(run, self._secret_names)
        try:
            outcome = await self._supervise(run)
            if outcome:
                run.output.end(outcome.stop_reason)
        finally:
            del self.runs[session.id]
            self._answers.abandon(run)
            run.close()
        if outcome:
            await self._output.flush(outbox)
            log.info("%s ended %s: %s", session.agent, session.id, outcome.stop_reason)
            result = (
                run.output.masker.mask(outcome.result + run.postscript)[-RESULT_CHARACTERS:]
                .replace("\0", "")
                .encode(errors="replace")
                .decode()
            )
            report = {"sessionId": session.id, "stopReason": outcome.stop_reason, "result": result, "usage": run.usage}
            if outcome.retry_at:
                report["retryAt"] = outcome.retry_at.isoformat()
            # Not `sessions.end`, which reads the message and result back: a view of content, and so an audit entry.
            await persist(lambda: self.client.mutate("endSession", report, _ENDED, repeatable=True))

    def _new_run(self, agent: AgentSpec, started: SessionStarted, lease: Lease) -> Run:
        session = started.session
        local = agent.runner if isinstance(agent.runner, LocalRunner) else LocalRunner()
        env = runner_environment(local, self._env)
        env |= {"WAKEBOARD_URL": self.client.url, "WAKEBOARD_TOKEN": started.token}
        env |= {"WAKEBOARD_SESSION_ID": session.id, "WAKEBOARD_AGENT": session.agent, "WAKEBOARD_CAUSE": session.cause}
        if session.card_id:
            env["WAKEBOARD_CARD_ID"] = session.card_id
        return Run(
            agent=agent,
            session=session,
            url=self.client.url,
            token=started.token,
            remaining=started.remaining,
            lease_seconds=started.lease_seconds,
            task=session.message or "",
            cwd=local.cwd,
            env=env,
            log=RunLog(self._logs, session),
            guardian=self._guardian,
            lease=lease,
            sandboxes=self._sandboxes,
        )

    async def _supervise(self, run: Run) -> RunEnding | None:
        """Let the run work until it ends, its time is up or something stops it."""
        if self._stopping:
            return _SHUT_DOWN
        timeout = run.agent.runner.timeout if isinstance(run.agent.runner, LocalRunner) else None
        work = asyncio.create_task(self._work(run, self.runners[fold(run.agent.name)]))
        lease = asyncio.create_task(keep_lease(self.client, run, self._slots.note_delegating))
        log.info("%s started %s", run.session.agent, run.session.id)
        try:
            ends: list[asyncio.Future[Any]] = [work, run.stopped]
            await asyncio.wait(ends, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                await self._answers.finish(run)
                return work.result()
            if timeout:
                run.stop("timeout", f"The run passed its timeout of {timeout:g} seconds.")
            work.cancel()
            await asyncio.wait([work])
            reason = run.stopped.result()
            if reason.stop_reason == "session_ended" and run.may_be_elsewhere:
                return None  # The agent's service may have the session, and only it can say that its run has stopped.
            return RunEnding(reason.stop_reason, f"{run.log.recent()}\n{reason.result}".strip())
        finally:
            work.cancel()
            lease.cancel()

    async def _work(self, run: Run, runner: Runner | Webhook) -> RunEnding | None:
        spec = run.agent.runner
        converses = isinstance(spec, CliRunner)
        briefed_ids: list[str] = []
        report = partial(report_late_usage, self.client)
        try:
            if converses or (isinstance(spec, CommandRunner) and spec.stdin == "briefing"):
                run.task, briefed_ids = await briefing_of(run)
            with self._conversations.join(run.session, report) if converses else nullcontext() as run.conversation:
                async with self._worktrees.enter(run), self._replies.delivering(run, briefed_ids):
                    return await runner.run(run)
        except RunFailed as failure:
            outcome = failure.ending
        except UserError as error:
            outcome = RunEnding("worker_error", str(error))
        except Exception as error:
            log.exception("The runner of %s failed", run.session.id)
            outcome = RunEnding("worker_error", repr(error))
        log.warning("%s: %s", run.agent.name, run.output.masker.mask(outcome.result))
        run.output.program_line(f"[wakeboard] {outcome.result}")
        return outcome
