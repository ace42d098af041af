from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Tuning:
    """The periods that rules go by."""

    lease: timedelta = timedelta(seconds=60)
    # How long a digest waits for more changes, and the least time from one digest to the next.
    digest_delay: timedelta = timedelta(seconds=2)
    digest_gap: timedelta = timedelta(seconds=60)
    # How long work may wait for a worker before a person is told.
    patience: timedelta = timedelta(seconds=15)
    # The first wait after a failure, which doubles with each further one up to the longest.
    first_backoff: timedelta = timedelta(seconds=10)
    longest_backoff: timedelta = timedelta(minutes=15)

    def backoff(self, failures: int) -> timedelta:
        seconds = self.first_backoff.total_seconds() * (1 << min(failures - 1, 30))
        return timedelta(seconds=min(seconds, self.longest_backoff.total_seconds()))
