"""The part of a simulated cloud that knows no cloud: the call log and fault injection."""

import abc
import dataclasses
import threading
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, Server


@dataclass
class Call:
    """One request from the plugin."""

    service: str
    action: str
    write: bool
    params: dict[str, Any]
    request: Request = field(repr=False)
    error: str = ""  # The code that it failed with.


class ContractError(Exception):
    """A request that the cloud's API description does not allow. It fails the test."""


class Simulator(abc.ABC):
    """Serves one call at a time at `url`. Hold `lock` to touch the cloud's state from a test."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._gate = threading.RLock()
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        # Malformed requests and the simulator's own crashes. A test must end with none.
        self.violations: list[str] = []
        self._first_replies: dict[tuple[str, bytes], Reply] = {}
        self.server = Server(self._handle)
        self.url = self.server.url

    @abc.abstractmethod
    def decode(self, request: Request) -> Call:
        """Raises ContractError for a malformed request."""

    @abc.abstractmethod
    def execute(self, call: Call) -> Reply:
        """Checks the credentials, acts, and sets `call.error` if it refuses."""

    @abc.abstractmethod
    def refuse(self, call: Call, fault: Fault) -> Reply:
        """Words a throttle, server error, denial or rejection as the cloud does."""

    @abc.abstractmethod
    def snapshot(self) -> dict[str, Any]:
        """All that a plugin can create or change, free of generated ids so that runs compare."""

    def reset(self) -> None:
        """Forgets the calls and faults. A subclass also goes back to its seeded account."""
        with self.lock:
            self.calls.clear()
            self.faults.clear()
            self.forget_replies()

    def forget_replies(self) -> None:
        """A stale read will get the first reply from now on."""
        with self.lock:
            self._first_replies.clear()

    def close(self) -> None:
        self.server.close()

    @contextmanager
    def for_one_test(self) -> Iterator[Self]:
        """Starts from the seeded account, and fails if the block leaves a violation."""
        self.reset()
        self.violations.clear()
        yield self
        assert not self.violations, "\n".join(self.violations)

    def inject(self, fault: Fault) -> Fault:
        with self.lock:
            self.faults.append(fault)
        return fault

    def outage(self, begins: bool, failure: Failure = Failure.REJECTED) -> None:
        """Fails every call, or none any more, as the conformance harness asks."""
        with self.lock:
            self.faults[:] = [Fault(failure, times=None)] if begins else []

    def paused(self) -> AbstractContextManager[bool]:
        """Holds back the plugin's calls, so that a test can look at a state that keeps still."""
        return self._gate

    @property
    def writes(self) -> list[Call]:
        """Those that failed included."""
        return [call for call in self.calls if call.write]

    def calls_to(self, action: str) -> list[Call]:
        return [call for call in self.calls if call.action == action]

    def _handle(self, request: Request) -> Reply | None:
        with self._gate, self.lock:
            try:
                return self._answer(self.decode(request))
            except ContractError as error:
                self.violations.append(f"{error}: {request.method} {request.path} {request.body!r}")
            except Exception:
                self.violations.append(f"{request.body!r}\n{traceback.format_exc()}")
            # Not a 5xx, which the plugin would retry.
            return Reply(400, self.violations[-1].encode())

    def _answer(self, call: Call) -> Reply | None:
        self.calls.append(call)
        struck = [fault for fault in self.faults if fault.strikes(call.action)]
        if not struck or struck[0].failure is Failure.STALE:
            reply = self.execute(call)
            if call.write:
                return reply
            first = self._first_replies.setdefault((call.request.path, call.request.body), reply)
            return first if struck else reply

        fault = struck[0]
        if fault.after_effect:
            self.execute(call)
        call.error = fault.code or fault.failure.value
        if fault.failure is Failure.LOST:
            return None
        reply = self.refuse(call, fault)
        if fault.retry_after is None:
            return reply
        headers = {**reply.headers, "Retry-After": str(fault.retry_after)}
        return dataclasses.replace(reply, headers=headers)
