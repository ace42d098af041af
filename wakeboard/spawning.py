"""Held while a process is started, by whoever may do that beside the worker on another thread.

A run outside the sandbox is marked through a limit of this whole process (`worker/guardian.py`). A database restarted
at that moment would inherit the mark, and be killed with the run.
"""

import threading

SPAWNING = threading.Lock()
