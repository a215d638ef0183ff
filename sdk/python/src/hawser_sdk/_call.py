"""One call in flight, apart from its transport. All of it belongs to the event loop."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator
from typing import TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from hawser_sdk._context import NO_LEADERSHIP, Scope, context_in
from hawser_sdk._leadership import Leadership, Term

M = TypeVar("M", bound=Message)


class StatusError(Exception):
    """Ends a call with a bare gRPC status."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def parse(kind: type[M], content: bytes) -> M:
    try:
        return kind.FromString(content)
    except DecodeError as error:
        problem = f"the request is no {kind.DESCRIPTOR.full_name}"
        raise StatusError(grpc.StatusCode.INVALID_ARGUMENT, problem) from error


class Call:
    """`outbox` gets the responses, and then a StatusError, or None for OK."""

    def __init__(self, request: bytes, scope: Scope) -> None:
        self.request = request
        self.scope = scope
        self.outbox: asyncio.Queue[bytes | StatusError | None] = asyncio.Queue()
        self.stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._term: Term | None = None

    def begin(self, cluster_name: str, *, dry_run: bool = False, read_only: bool = False) -> None:
        self.scope = dataclasses.replace(
            self.scope, cluster_name=cluster_name, dry_run=dry_run, read_only=read_only
        )

    def fence(self, leadership: Leadership) -> None:
        """Refuses a writing call without leadership, and stops it when that ends."""
        if self.scope.dry_run:
            return
        self._term = leadership.term()
        if self._term is None:
            raise StatusError(grpc.StatusCode.FAILED_PRECONDITION, NO_LEADERSHIP)
        self._term.on_end.add(self.stop)
        self.scope = dataclasses.replace(self.scope, is_leader=self._term.held)

    def reply(self, response: Message) -> None:
        self.outbox.put_nowait(response.SerializeToString())

    def stop(self) -> None:
        """Tells the plugin's code to give up."""
        self.scope.stopped.set()
        if not self.stopped.done():
            self.stopped.set_result(None)
        if self._term is not None:
            self._term.on_end.discard(self.stop)


class Claims:
    """Lets one writing call at a time work on a thing. Waiting for it takes no thread."""

    def __init__(self) -> None:
        self._freed: dict[str, asyncio.Future[None]] = {}

    @contextlib.asynccontextmanager
    async def hold(self, call: Call, key: str) -> AsyncIterator[None]:
        """Raises TransientError if the call ends first. A dry run claims nothing."""
        if call.scope.dry_run:
            yield
            return
        while key in self._freed:
            either = [self._freed[key], call.stopped]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            context_in(call.scope).check_active()
        self._freed[key] = asyncio.get_running_loop().create_future()
        try:
            yield
        finally:
            self._freed.pop(key).set_result(None)
