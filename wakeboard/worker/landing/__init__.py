"""The merge queue: landing handed-in cards on a repository's `land` branch. docs/landing.md says what is promised.

queues.py takes the worker's turn at each queue, and calls rounds.py for as long as cards wait. A round builds a stack
(stacking.py), checks it, and moves the branch (branch.py).
"""

from wakeboard.worker.landing.queues import Queues, check_landing_rights

__all__ = ["Queues", "check_landing_rights"]
