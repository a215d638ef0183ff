"""A network path that a test can cut or silence."""

import contextlib
import os
import select
import socket
import socketserver
import threading


class Relay(socketserver.ThreadingTCPServer):
    """Forwards a loopback port to another.

    While `cut` is true, it drops every connection. A connection that is open while `silent` is true
    stays open and never carries another byte, as when a firewall has forgotten it.
    """

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, target_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"https://{self.address}"
        self.target_port = target_port
        self.cut = False
        self.silent = False
        self.silences = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.cut = True
        self.shutdown()
        self.server_close()

    def silence(self) -> None:
        """Silences the connections that are open now, and no later one."""
        self.silences += 1

    def greet(self, client: socket.socket) -> None:
        """Runs before anything of a new connection is forwarded."""


class _Forwarder(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        silences = self.server.silences

        def carries() -> bool:
            return not (self.server.cut or self.server.silent or self.server.silences > silences)

        target = ("127.0.0.1", self.server.target_port)
        with contextlib.suppress(OSError), socket.create_connection(target) as upstream:
            self.server.greet(self.request)
            peers = {self.request.fileno(): upstream, upstream.fileno(): self.request}
            poll = select.poll()
            for descriptor, peer in peers.items():
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                poll.register(descriptor, select.POLLIN)
            while carries():
                for descriptor, _ in poll.poll(20):
                    if not carries():
                        break
                    if not (data := os.read(descriptor, 1 << 16)):
                        return
                    peers[descriptor].sendall(data)
            poll.unregister(upstream)
            while not self.server.cut:
                if poll.poll(20) and not self.request.recv(1 << 16):
                    return
