"""A stand-in for the API server, for replies that a real one would not give."""

import json
import ssl
from collections.abc import Callable

from clouds.core.server import Reply, Request, Server
from harness import Rig
from harness.certificates import Authority

PROTOBUF = {"Content-Type": "application/vnd.kubernetes.protobuf"}


def _varint(number: int) -> bytes:
    rest = number >> 7
    return bytes([number & 0x7F | 0x80]) + _varint(rest) if rest else bytes([number])


def field(number: int, *parts: bytes | str) -> bytes:
    """A protobuf field that holds text or a message."""
    value = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def node(name: str, *, label: str = "", spec: bytes = b"") -> bytes:
    labels = field(11, field(1, "filler"), field(2, label))
    return field(1, field(1, name), field(5, name), field(6, "1"), labels) + field(2, spec)


def page(kind: str, items: list[bytes], token: str = "") -> Reply:
    listed = field(1, field(2, "1"), field(3, token)) + b"".join(field(2, each) for each in items)
    body = b"k8s\0" + field(1, field(1, "v1"), field(2, f"{kind}List")) + field(2, listed)
    return Reply(200, body, PROTOBUF)


class ApiServer(Server):
    """It speaks TLS, since a client sends no credentials without."""

    def __init__(self, rig: Rig, handler: Callable[[Request], Reply]) -> None:
        self._rig = rig
        self.authority = Authority(rig.folder / "stand-in")
        pair = self.authority.issue("server")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pair.certificate, pair.key)
        super().__init__(handler, tls)

    def flag(self, user: dict | None = None, **settings: str) -> str:
        """For a kubeconfig that leads here."""
        trust = {"certificate-authority": str(self.authority.certificate)}
        config = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": {"server": self.url, **trust, **settings}}],
            "users": [{"name": "it", "user": user or {}}],
        }
        return f"--kubeconfig={self._rig.write('stand-in.kubeconfig', json.dumps(config))}"
