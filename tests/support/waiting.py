import asyncio
import inspect
import time


async def eventually(check, timeout=60, pause=0.05):
    """Call `check`, plain or async, until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while True:
        result = check()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        await asyncio.sleep(pause)
