"""A stand-in for kube-proxy and a Pod, and a client to reach it with."""

import http.client
import socket
import socketserver
import ssl
import threading
import urllib.request
from collections.abc import Mapping


def http_get(
    url: str, headers: Mapping[str, str] | None = None, tls: ssl.SSLContext | None = None
) -> str:
    """Returns the body of a successful reply, using no proxy. Any failure is an OSError."""
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    request = urllib.request.Request(url, headers=dict(headers or {}))
    try:
        with urllib.request.build_opener(*handlers).open(request, timeout=30) as reply:
            body: bytes = reply.read()
    except http.client.HTTPException as error:
        raise ConnectionError(f"GET {url}: {error!r}") from error
    return body.decode()


class Backend:
    """Answers on a Node's address and node port: HTTP requests over TCP, any datagram over UDP."""

    def __init__(self, address: str, port: int, reply: str, protocol: str = "TCP") -> None:
        body = reply.encode()

        class Http(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                while (line := self.rfile.readline()).strip():
                    pass
                if line:
                    head = f"HTTP/1.0 200 OK\r\nContent-Length: {len(body)}\r\n\r\n"
                    self.wfile.write(head.encode() + body)

        class Datagram(socketserver.DatagramRequestHandler):
            def handle(self) -> None:
                self.wfile.write(body)

        class Server(socketserver.ThreadingTCPServer):
            address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
            allow_reuse_address = True
            daemon_threads = True

        class DatagramServer(socketserver.UDPServer):
            address_family = Server.address_family

        self._server = (
            Server((address, port), Http)
            if protocol == "TCP"
            else DatagramServer((address, port), Datagram)
        )
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
