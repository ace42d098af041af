"""One definition of each call for both clients.

A call is written once, as a coroutine. `AsyncClient` returns the coroutine. `Client` runs it to completion at once,
which works because its transport blocks instead of suspending. The overloads tell type checkers which is which.
"""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from wakeboard.client.link import Link


class Blocking:
    pass


class Awaiting:
    pass


Mode = TypeVar("Mode", bound=Blocking | Awaiting)
P = ParamSpec("P")
T = TypeVar("T")


class Calls(Generic[Mode]):
    """A group of calls, such as `client.board`."""

    def __init__(self, link: Link, mode: Mode) -> None:
        self._link = link
        self._mode: Mode = mode


def run_blocking(step: Coroutine[Any, Any, T]) -> T:
    try:
        step.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise RuntimeError("A call of the blocking client tried to suspend.")


def _iterate_blocking(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    try:
        while True:
            yield run_blocking(items.__anext__())
    except StopAsyncIteration:
        return
    finally:
        run_blocking(items.aclose())


def _bind(method: Callable[..., Any], calls: Calls[Any] | None, resolve: Callable[[Any], Any]) -> Any:
    if calls is None:
        return method
    bound = method.__get__(calls)
    if isinstance(calls._mode, Awaiting):
        return bound
    return wraps(bound)(lambda *args, **kwargs: resolve(bound(*args, **kwargs)))


class call(Generic[P, T]):
    """Marks a method that gives one result."""

    def __init__(self, method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self._method = method

    @overload
    def __get__(self, calls: Calls[Awaiting], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, calls: Calls[Blocking], owner: type) -> Callable[P, T]: ...
    def __get__(self, calls: Calls[Any] | None, owner: type) -> Any:
        return _bind(self._method, calls, run_blocking)


class stream(Generic[P, T]):
    """Marks a method that gives results one by one."""

    def __init__(self, method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]]) -> None:
        self._method = method

    @overload
    def __get__(self, calls: Calls[Awaiting], owner: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    @overload
    def __get__(self, calls: Calls[Blocking], owner: type) -> Callable[P, Generator[T, None, None]]: ...
    def __get__(self, calls: Calls[Any] | None, owner: type) -> Any:
        return _bind(self._method, calls, _iterate_blocking)
