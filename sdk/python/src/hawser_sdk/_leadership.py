"""The time for which the host has let this plugin write."""

import asyncio
import math
import time
from collections.abc import Callable

from hawser_sdk._log import log


def _now() -> float:
    """Counts the time that the machine is suspended, as the Lease's other candidates do."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Term:
    """One unbroken stretch of leadership. Once over, it is over for good."""

    def __init__(self, expiry: float) -> None:
        self.expiry = expiry
        self.on_end: set[Callable[[], None]] = set()

    def held(self) -> bool:
        """Safe on any thread. It reads the clock, so it is right even if the loop is behind."""
        return _now() < self.expiry


class Leadership:
    """Streams overlap while a host reconnects: the plugin may write while any has time left.

    `term` and `held` are safe on any thread. The rest belongs to the event loop.
    """

    def __init__(self) -> None:
        self._expiries: dict[object, float] = {}
        self._term: Term | None = None
        self._timer: asyncio.TimerHandle | None = None

    def term(self) -> Term | None:
        term = self._term
        return term if term is not None and term.held() else None

    def held(self) -> bool:
        return self.term() is not None

    def grant(self, stream: object, seconds: float) -> None:
        # A process that was paused may get here before its timer: the gap still ends the term.
        self._settle()
        self._expiries[stream] = _now() + seconds
        self._settle()

    def release(self, stream: object) -> None:
        self._expiries.pop(stream, None)
        self._settle()

    def _settle(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        expiry = max(self._expiries.values(), default=-math.inf)
        left = expiry - _now()
        if self._term is not None:
            self._term.expiry = expiry
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._settle)
            if self._term is None:
                self._term = Term(expiry)
                log.info("The host leads: writes are allowed")
        elif self._term is not None:
            ended, self._term = self._term, None
            log.info("No leadership time is left: writes have stopped")
            for stop in list(ended.on_end):
                stop()
