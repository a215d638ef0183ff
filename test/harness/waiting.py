"""Waiting on conditions."""

import inspect
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it can be generous.
DEFAULT_TIMEOUT = 60.0

# What a check raises while the thing it looks at is not there yet.
_NOT_YET = (AssertionError, LookupError, OSError)


def _describe(check: Callable[[], object]) -> str:
    try:
        return " ".join(inspect.getsource(check).split())[:200]
    except (OSError, TypeError):
        return repr(check)


def eventually(
    check: Callable[[], T | None], what: str = "", *, timeout: float = DEFAULT_TIMEOUT
) -> T:
    """Calls `check` until it returns something true, and returns that.

    A failed assertion, a missing key or object and a connection error count as "not yet". None is
    false, so a check that is made of assertions must end in `return True`.
    """
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        expired = time.monotonic() > deadline
        cause = value = None
        try:
            value = check()
        except _NOT_YET as error:
            cause = error
        if value:
            return value
        if expired:
            raise AssertionError(
                f"still waiting after {timeout:g} s for: {what or _describe(check)}\n"
                f"last result: {cause or value!r}"
            ) from cause
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)


def consistently(check: Callable[[], object], what: str = "", *, duration: float = 1.0) -> None:
    """Fails unless `check` returns something true each time it is called during `duration`.

    On a slow machine this proves little by itself. First wait for a sign that the program has seen
    the change that it must not act on.
    """
    deadline = time.monotonic() + duration
    while True:
        expired = time.monotonic() > deadline
        value = check()
        if not value:
            raise AssertionError(f"stopped holding: {what or _describe(check)}\nresult: {value!r}")
        if expired:
            return
        time.sleep(0.1)
