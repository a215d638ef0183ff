"""Serves a Plugin over gRPC.

Health and leadership are served on the event loop, where no plugin code runs, so that a cloud that
hangs cannot delay them.
"""

import asyncio
import functools
import math
import time
from collections.abc import AsyncIterator

import grpc
from google.protobuf import wrappers_pb2

from hawser_sdk import pb
from hawser_sdk._call import Call, StatusError, parse
from hawser_sdk._context import Scope
from hawser_sdk._errors import result_of
from hawser_sdk._leadership import Leadership
from hawser_sdk._log import log, log_fields
from hawser_sdk._methods import Methods, status_of
from hawser_sdk._plugin import Plugin
from hawser_sdk._socket import SocketFile
from hawser_sdk._text import outgoing

_SERVICE = "hawser.cloudprovider.v1.CloudProvider"
_MAX_MESSAGE_BYTES = 128 << 20
# A status travels in a header, percent-encoded, and clients refuse headers beyond 8 KiB.
_MAX_STATUS_BYTES = 2000
# How long cancelled calls get to wind down, and the last answers to leave.
_WIND_DOWN_SECONDS = 2.0
_FLUSH_SECONDS = 0.5
_SERVING, _NOT_SERVING = 1, 2

Rpc = grpc.aio.ServicerContext[bytes, bytes]


def _exiting() -> StatusError:
    return StatusError(grpc.StatusCode.UNAVAILABLE, "the plugin is exiting")


def _finish(rpc: Rpc, status: StatusError) -> None:
    rpc.set_code(status.code)
    rpc.set_details(outgoing(str(status), _MAX_STATUS_BYTES))


def _leadership_left(content: bytes) -> float:
    request = parse(pb.HoldLeadershipRequest, content)
    if not request.HasField("time_left"):
        raise StatusError(grpc.StatusCode.INVALID_ARGUMENT, "time_left is missing")
    age = 0.0
    if request.HasField("sent_at"):
        age = max(0.0, time.time() - request.sent_at.seconds - request.sent_at.nanos / 1e9)
    return request.time_left.seconds + request.time_left.nanos / 1e9 - age


class Server:
    """Takes the socket at once, and answers after `start`. It belongs to the running event loop."""

    def __init__(self, socket: str, plugin: Plugin, name: str, version: str) -> None:
        self._leadership = Leadership()
        self._methods = Methods(plugin, name, version, self._leadership)
        self._calls: dict[asyncio.Task[None], Call] = {}
        self._draining = False
        self._grpc = grpc.aio.server(
            handlers=self._handlers(),
            options=[
                ("grpc.max_receive_message_length", _MAX_MESSAGE_BYTES),
                ("grpc.max_send_message_length", _MAX_MESSAGE_BYTES),
                # The peer is the host, which may check the connection as often as it likes.
                ("grpc.http2.max_ping_strikes", 0),
                ("grpc.enable_channelz", 0),
            ],
        )
        self.socket = SocketFile(socket, self._grpc.add_insecure_port)

    async def start(self) -> None:
        await self._grpc.start()

    async def drain(self, limit: float) -> bool:
        """Refuses new calls, lets those in flight run for `limit` seconds, and cancels the rest.

        Returns False if some method ignores its cancellation.
        """
        self._draining = True
        if self._calls:
            await asyncio.wait(list(self._calls), timeout=limit)
        if self._calls:
            log.warning("Cancelling the calls that are still running")
            for call in self._calls.values():
                # First, so that the host hears why, and not the plugin's report of being cancelled.
                call.outbox.put_nowait(_exiting())
                call.stop()
            await asyncio.wait(list(self._calls), timeout=_WIND_DOWN_SECONDS)
        self.socket.remove()
        await self._grpc.stop(_FLUSH_SECONDS)
        return not self._calls

    def _handlers(self) -> list[grpc.GenericRpcHandler]:
        # On the wire, a unary answer is a stream of one.
        calls: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            name: grpc.unary_stream_rpc_method_handler(functools.partial(self._serve, name))
            for name in self._methods.by_name
        }
        calls["HoldLeadership"] = grpc.stream_stream_rpc_method_handler(self._hold_leadership)
        check: grpc.RpcMethodHandler[bytes, bytes]
        check = grpc.unary_stream_rpc_method_handler(self._check_health)
        return [
            grpc.method_handlers_generic_handler(_SERVICE, calls),
            grpc.method_handlers_generic_handler("grpc.health.v1.Health", {"Check": check}),
        ]

    async def _serve(self, name: str, request: bytes, rpc: Rpc) -> None:
        if self._draining:
            _finish(rpc, _exiting())
            return
        call = Call(request, self._scope(rpc))
        # A task of its own, which outlives a cancelled call: a thread cannot be interrupted, and
        # its Service must stay claimed until it returns.
        task = asyncio.create_task(self._work(name, call))
        self._calls[task] = call
        task.add_done_callback(self._calls.pop)
        try:
            while isinstance(item := await call.outbox.get(), bytes):
                await rpc.write(item)
            if item is not None:
                _finish(rpc, item)
        finally:
            call.stop()

    def _scope(self, rpc: Rpc) -> Scope:
        metadata = {key: str(value) for key, value in rpc.invocation_metadata() or ()}
        request_id = metadata.get("x-request-id", "")
        left: float | None = rpc.time_remaining()
        return Scope(
            request_id=request_id,
            traceparent=metadata.get("traceparent", ""),
            deadline=math.inf if left is None else time.monotonic() + left,
            is_leader=self._leadership.held,
            log_fields={"requestID": request_id} if request_id else {},
        )

    async def _work(self, name: str, call: Call) -> None:
        status = None
        with log_fields(call.scope.log_fields):
            try:
                await self._methods.by_name[name](call)
            except StatusError as error:
                status = error
            except Exception as error:
                status = status_of(result_of(error))
            said = f"{status.code.name}: {status}" if status else "OK"
            log.debug("Served a call", extra={"fields": {"method": name, "status": said}})
        call.outbox.put_nowait(status)
        # A call that was abandoned before it was fenced is still known to its term.
        call.stop()

    async def _hold_leadership(self, requests: AsyncIterator[bytes], rpc: Rpc) -> None:
        stream = object()
        try:
            if self._draining:
                raise _exiting()
            async for request in requests:
                self._leadership.grant(stream, _leadership_left(request))
                await rpc.write(pb.HoldLeadershipResponse().SerializeToString())
        except StatusError as error:
            _finish(rpc, error)
        finally:
            self._leadership.release(stream)

    async def _check_health(self, request: bytes, rpc: Rpc) -> None:
        # The messages of grpc.health.v1 have the wire form of these wrappers.
        try:
            if parse(wrappers_pb2.BytesValue, request).value not in (b"", _SERVICE.encode()):
                raise StatusError(grpc.StatusCode.NOT_FOUND, "unknown service")
        except StatusError as error:
            _finish(rpc, error)
            return
        status = wrappers_pb2.Int32Value(value=_NOT_SERVING if self._draining else _SERVING)
        await rpc.write(status.SerializeToString())
