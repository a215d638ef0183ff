"""The ways in which a simulated cloud can be told to fail."""

import enum
from dataclasses import dataclass


class Failure(enum.Enum):
    # A plugin retries these three inside its call.
    THROTTLED = "throttled"
    SERVER_ERROR = "server-error"
    LOST = "lost"  # The connection closes with no reply.
    # It does not retry these two, so its call ends and the next must pick up the pieces.
    DENIED = "denied"
    REJECTED = "rejected"  # A client error with a code that no plugin knows.
    # A read gets the first reply that the same request ever got.
    STALE = "stale"


@dataclass
class Fault:
    """Fails `times` matching calls (None: all), from the `nth` that arrives after it is set."""

    failure: Failure = Failure.REJECTED
    action: str | None = None  # None matches every call.
    nth: int = 1
    times: int | None = 1
    after_effect: bool = False  # The cloud acts on the call, and then reports the failure.
    code: str | None = None  # The cloud's own error code, in place of the usual one.
    retry_after: int | None = None  # Seconds, sent as the header Retry-After.

    seen: int = 0
    fired: int = 0

    def strikes(self, action: str) -> bool:
        """Counts a call, and says whether it must fail."""
        if self.action not in (None, action):
            return False
        self.seen += 1
        if self.seen < self.nth or self.fired == self.times:
            return False
        self.fired += 1
        return True
