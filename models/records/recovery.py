"""What is kept in order to recover from failed runs: an agent's cooldown, and a card's count of its retries."""

import re
from datetime import datetime, timedelta
from enum import Enum, auto

import msgspec

from wakeboard.models.storage.rows import Choice

# How long work waits out cooldowns before a person is asked. A provider's longest limit is a week.
PATIENCE = timedelta(days=8)

MODEL_ERROR = "model_error"
WORKER_STOPPED = "worker_stopped"
OVER_BUDGET = "over_budget"
# The reason of a cooldown that no single run's stop reason caused.
REPEATED_FAILURES = "repeated_failures"


class Failure(Enum):
    """The kinds of stop reason, which decide what becomes of a failed run's card and agent."""

    TOLD_TO_WAIT = auto()
    CANNOT_WORK = auto()
    INTERRUPTED = auto()
    OTHER = auto()


_FAILURES = {
    "rate_limited": Failure.TOLD_TO_WAIT,
    **dict.fromkeys(("not_logged_in", "program_not_found", "cannot_start", "board_unreachable"), Failure.CANNOT_WORK),
    "usage_not_reported": Failure.CANNOT_WORK,
    **dict.fromkeys((WORKER_STOPPED, "lease_expired", "worker_error", MODEL_ERROR, "stalled"), Failure.INTERRUPTED),
}
_SIGNAL = re.compile(r"signal_[0-9]+")


def failure_of(stop_reason: str) -> Failure:
    return Failure.INTERRUPTED if _SIGNAL.fullmatch(stop_reason) else _FAILURES.get(stop_reason, Failure.OTHER)


class CooldownPhase(Choice):
    # No session starts before `until`.
    WAITING = auto()
    # The wait is over. The next session to start is the probe.
    READY = auto()
    # The probe is running, and the others wait for it.
    PROBING = auto()
    # The probe has reported usage, so nothing waits. The back-off is remembered until a run completes.
    PASSED = auto()


class Cooldown(msgspec.Struct, frozen=True, kw_only=True):
    phase: CooldownPhase = CooldownPhase.WAITING
    until: datetime
    # The stop reason and the session that caused the latest wait.
    reason: str
    session_id: str
    # When the first of these waits began, and how many there have been with no completed run between them.
    since: datetime
    waits: int
    probe_id: str | None = None

    @property
    def holds_back(self) -> bool:
        """Whether no session of the agent may start now."""
        return self.phase in (CooldownPhase.WAITING, CooldownPhase.PROBING)

    @property
    def is_active(self) -> bool:
        """Whether the agent has yet to show that it can work again."""
        return self.phase is not CooldownPhase.PASSED

    @property
    def starts_again_at(self) -> datetime | None:
        return self.until if self.phase is CooldownPhase.WAITING else None

    def explained(self, agent: str) -> str:
        if self.phase is CooldownPhase.WAITING:
            return f"{agent} is cooling down ({self.reason}) until {self.until:%Y-%m-%d %H:%M:%S} UTC."
        return f"{agent} is cooling down ({self.reason}) until session {self.probe_id} shows that it can work again."


def waits_out(cooldown: Cooldown | None, now: datetime) -> bool:
    """Whether work that has no card of its own, such as a digest, still waits for this cooldown to end."""
    return cooldown is not None and now < cooldown.since + PATIENCE


class Recovery(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What has gone wrong on a card since it was last woken for a reason other than a failure."""

    # By agent id, since the reviewers of one card each have their own retries.
    retries_used: dict[str, int] = {}
    # Restarts after a clean stop of the worker, which use no retry.
    free_restarts: int = 0
    # Since when it has met nothing but cooldowns.
    cooling_since: datetime | None = None
    # The card whose run failed longest ago is the next to probe.
    failed_at: datetime | None = None
