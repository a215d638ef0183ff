"""An HTTP/1.1 server on loopback that keeps connections alive."""

import json
import ssl
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Mapping[str, str]  # The names are in lower case.
    body: bytes


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


def json_reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Reply:
    all_headers = {"Content-Type": "application/json", **(headers or {})}
    return Reply(status, json.dumps(body).encode(), all_headers)


# Returning None closes the connection without a reply.
Handler = Callable[[Request], Reply | None]


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256
    handler: Handler
    connections = 0


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def setup(self) -> None:
        super().setup()
        self.server.connections += 1

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # Tests cancel calls and kill plugins.

    def _serve(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body)
        reply = self.server.handler(request) if len(body) == length else None
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    do_CONNECT = do_DELETE = do_GET = do_PATCH = do_POST = do_PUT = _serve

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server:
    """Serves on a free port until closed.

    `handler` is called from one thread per connection, and may be replaced at any time.
    """

    def __init__(self, handler: Handler, tls: ssl.SSLContext | None = None) -> None:
        self.handler = handler
        self._listener = _Listener(("127.0.0.1", 0), _Connection)
        self._listener.handler = lambda request: self.handler(request)  # noqa: PLW0108
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def connections(self) -> int:
        """How many it has accepted."""
        return self._listener.connections

    def close(self) -> None:
        self._listener.shutdown()
        self._listener.server_close()
