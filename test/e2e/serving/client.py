"""A client of the host's HTTPS endpoint."""

import http.client
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509

from harness import Host
from harness.certificates import KeyPair


@dataclass(frozen=True)
class Reply:
    status: int
    text: str


def tls_context(key_pair: KeyPair | None = None, authority: Path | None = None) -> ssl.SSLContext:
    """With no authority, the server is taken on trust."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority:
        context.load_verify_locations(authority)
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if key_pair:
        context.load_cert_chain(key_pair.certificate, key_pair.key)
    return context


def ask(
    host: Host,
    path: str,
    credential: str | KeyPair | None = None,
    *,
    put: str | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> Reply:
    """Sends a GET, or a PUT of `put`, with a token or a client certificate."""
    token = {"Authorization": f"Bearer {credential}"} if isinstance(credential, str) else {}
    tls = tls or tls_context(credential if isinstance(credential, KeyPair) else None)
    connection = http.client.HTTPSConnection("127.0.0.1", host.port, context=tls, timeout=60)
    try:
        connection.request("GET" if put is None else "PUT", path, put, {**token, **(headers or {})})
        response = connection.getresponse()
        return Reply(response.status, response.read().decode())
    finally:
        connection.close()


def wait_for_status(
    host: Host, path: str, status: int, credential: str | KeyPair | None = None
) -> None:
    host.wait_until(lambda: ask(host, path, credential).status == status, f"{status} from {path}")


def connect(host: Host, name: str | None = None) -> ssl.SSLSocket:
    plain = socket.create_connection(("127.0.0.1", host.port), timeout=60)
    return tls_context().wrap_socket(plain, server_hostname=name)


def served_certificate(host: Host, name: str | None = None) -> x509.Certificate:
    with connect(host, name) as connection:
        return x509.load_der_x509_certificate(connection.getpeercert(binary_form=True) or b"")


def read_certificate(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(path.read_bytes())
