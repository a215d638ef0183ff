"""A path to one loopback port that can act as an HTTP proxy, and can go silent."""

import contextlib
import socket
import threading
from typing import Self


class Tunnel:
    """With `proxy`, it expects a CONNECT first. Whatever that names, it leads to `target_port`."""

    def __init__(self, target_port: int, *, proxy: bool = False) -> None:
        self.requested: set[str] = set()
        self._target = ("127.0.0.1", target_port)
        self._proxy = proxy
        self._sockets: list[socket.socket] = []
        self._silent: set[socket.socket] = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for each in (self._listener, *self._sockets):
            with each, contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def silence(self) -> None:
        """The connections that are open stay open, and drop all that is sent on them."""
        self._silent.update(self._sockets)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                self._sockets.append(client)
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError):
            if self._proxy:
                with client.makefile("rb", buffering=0) as stream:
                    head = list(iter(lambda: stream.readline().strip(), b""))
                self.requested.update(line.decode() for line in head[:1])
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            server = socket.create_connection(self._target)
            self._sockets.append(server)
            threading.Thread(target=self._copy, args=(server, client), daemon=True).start()
            self._copy(client, server)

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if source not in self._silent:
                    sink.sendall(data)
            if source not in self._silent:
                sink.shutdown(socket.SHUT_RDWR)
