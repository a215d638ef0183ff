"""The endpoint's certificates and TLS settings."""

import socket
import ssl

import pytest

from e2e.serving.client import (
    ask,
    read_certificate,
    served_certificate,
    tls_context,
    wait_for_status,
)
from harness import eventually
from harness.certificates import Authority


def tls12(cipher):
    context = tls_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    return context


def test_a_self_signed_certificate_is_kept_in_the_cert_dir(rig, start_serving):
    host = start_serving(f"--cert-dir={rig.folder / 'certs'}")
    saved = rig.folder / "certs" / "cloud-controller-manager.crt"
    assert ask(host, "/healthz", tls=tls_context(authority=saved)).status == 200
    assert saved.with_suffix(".key").stat().st_mode & 0o077 == 0

    first = served_certificate(host)
    assert host.stop() == 0
    host.start()
    wait_for_status(host, "/healthz", 200)
    assert served_certificate(host) == first


def test_certificates_are_chosen_by_name_and_reloaded(rig, start_serving):
    authority = Authority(rig.folder / "pki")
    old, new, named = (authority.issue(name) for name in ("old", "new", "named"))
    certificate = rig.write("tls.crt", old.certificate.read_bytes())
    key = rig.write("tls.key", old.key.read_bytes())
    host = start_serving(
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--tls-sni-cert-key={named.certificate},{named.key}:*.example.test",
    )
    assert served_certificate(host, "a.example.test") == read_certificate(named.certificate)
    assert served_certificate(host, "a.b.example.test") == read_certificate(old.certificate)

    rig.write("tls.crt", b"\xef\xbb\xbf" + new.certificate.read_bytes().replace(b"\n", b"\r\n"))
    host.wait_for_log("the key does not match the certificate")
    assert served_certificate(host) == read_certificate(old.certificate)

    rig.write("tls.key", new.key.read_bytes())
    eventually(lambda: served_certificate(host) == read_certificate(new.certificate))


def test_the_version_and_suites_can_be_narrowed(start_serving):
    suite = "--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"
    host = start_serving(suite, "--tls-curve-preferences=4588,23", "--leader-elect=false")
    assert ask(host, "/healthz", tls=tls12("ECDHE-RSA-AES256-GCM-SHA384")).status == 200
    with pytest.raises(ssl.SSLError):
        ask(host, "/healthz", tls=tls12("ECDHE-RSA-AES128-GCM-SHA256"))

    host = start_serving("--tls-min-version=VersionTLS13", "--leader-elect=false")
    with pytest.raises(ssl.SSLError):
        ask(host, "/healthz", tls=tls12("ECDHE+AESGCM"))


def test_what_cannot_be_served_is_one_clear_error(rig, start_local, inventory):
    text = rig.write("not-pem", "hello")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, cause in (
            ([f"--secure-port={taken.getsockname()[1]}"], "Address already in use"),
            ([f"--tls-cert-file={text}", f"--tls-private-key-file={text}"], "no PEM certificate"),
            ([f"--client-ca-file={rig.folder / 'absent'}"], "No such file"),
            ([f"--authorization-kubeconfig={rig.folder / 'absent'}"], "No such file"),
        ):
            host = start_local(inventory, *flags, serve=True)
            assert host.wait() == 1
            [line] = host.lines(cause)
            assert flags[0].partition("=")[0] in line
