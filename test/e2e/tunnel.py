"""A relay that stands in for an HTTP proxy."""

import socket

from e2e.relay import Relay


class Tunnel(Relay):
    """It expects a CONNECT first. Whatever that names, it leads to `target_port`."""

    def __init__(self, target_port: int) -> None:
        self.requested: set[str] = set()
        super().__init__(target_port)

    def greet(self, client: socket.socket) -> None:
        with client.makefile("rb", buffering=0) as stream:
            head = list(iter(lambda: stream.readline().strip(), b""))
        self.requested.update(line.decode() for line in head[:1])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
