"""Who may use the HTTPS endpoint."""

import json

from e2e.serving.client import ask, wait_for_status
from e2e.steps import rules_without
from harness import rule
from harness.certificates import Authority

READ_METRICS = {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}
CA_MAP = "extension-apiserver-authentication"


def test_tokens_are_reviewed_by_the_api_server(cluster, start_serving):
    scraper = cluster.service_account("scraper", [READ_METRICS])
    stranger = cluster.service_account("stranger")
    host = start_serving("-v=10")

    for path in ("/healthz", "/livez", "/readyz"):
        assert (ask(host, path).status, ask(host, path).text) == (200, "ok")
        assert ask(host, path, "not-a-token").status == 401
    for path in ("/metrics", "/metrics/slis", "/configz", "/status", "/debug/flags/v"):
        assert ask(host, path).status == 403
        assert ask(host, path, "not-a-token").status == 401
        assert ask(host, path, stranger.token).status == 403
        assert ask(host, path, scraper.token).status == (200 if path == "/metrics" else 403)
        assert ask(host, path, cluster.admin.token).status == 200
    assert ask(host, "/metrics", scraper.token, put="").status == 403
    assert ask(host, "/absent", cluster.admin.token).status == 404

    refusal = json.loads(ask(host, "/status", scraper.token).text)
    assert (refusal["kind"], refusal["reason"], refusal["code"]) == ("Status", "Forbidden", 403)
    assert f'User "{scraper.user}" cannot get path "/status"' in refusal["message"]
    assert scraper.token not in host.log
    assert "not-a-token" not in host.log


def test_client_certificates_count_once_the_clusters_ca_is_read(cluster, rig, start_serving):
    reader = cluster.identity("reader", [READ_METRICS]).key_pair
    master = cluster.authority.issue("someone", ["system:masters"])
    forged = Authority(rig.folder / "other").issue("reader", ["system:masters"])
    limited = cluster.identity("limited", rules_without("configmaps", "get"))
    host = start_serving(identity=limited)

    host.wait_for_log("Cannot read the cluster's client CAs")
    assert ask(host, "/metrics", reader).status == 401

    cluster.grant(limited.user, [rule("configmaps", "get", names=CA_MAP)])
    wait_for_status(host, "/metrics", 200, reader)
    assert ask(host, "/status", reader).status == 403
    assert ask(host, "/status", master).status == 200
    assert ask(host, "/healthz", forged).status == 401
    token = {"Authorization": f"Bearer {cluster.admin.token}"}
    assert ask(host, "/status", forged, headers=token).status == 200


def test_without_delegation_only_local_rules_apply(cluster, rig, start_serving):
    old, new = Authority(rig.folder / "old"), Authority(rig.folder / "new")
    ca_file = rig.write("clients.crt", old.certificate.read_bytes())
    host = start_serving(
        "--authentication-kubeconfig=",
        "--authorization-kubeconfig=",
        f"--client-ca-file={ca_file}",
        "--authorization-always-allow-paths=/readyz,/metrics*",
    )
    master = old.issue("someone", ["system:masters"])

    assert ask(host, "/metrics/slis", "not-a-token").status == 200
    assert ask(host, "/healthz").status == 403
    assert ask(host, "/status", cluster.admin.token).status == 403
    assert ask(host, "/status", old.issue("someone")).status == 403
    assert ask(host, "/status", master).status == 200

    rig.write("clients.crt", new.certificate.read_bytes())
    wait_for_status(host, "/status", 401, master)
    assert ask(host, "/status", new.issue("someone", ["system:masters"])).status == 200


def test_only_a_front_proxy_may_name_the_user(cluster, rig, start_serving):
    cluster.grant("alice", [READ_METRICS])
    proxies = Authority(rig.folder / "proxies")
    host = start_serving(
        f"--requestheader-client-ca-file={proxies.certificate}",
        "--requestheader-allowed-names=front",
        f"--client-ca-file={cluster.authority.certificate}",
    )
    front, alice = proxies.issue("front"), {"X-Remote-User": "alice"}
    master = {**alice, "X-Remote-Group": "system:masters"}

    assert ask(host, "/metrics", front, headers=alice).status == 200
    assert ask(host, "/status", front, headers=alice).status == 403
    assert ask(host, "/status", front, headers=master).status == 200
    assert ask(host, "/status", proxies.issue("other"), headers=master).status == 401
    assert ask(host, "/status", cluster.authority.issue("front"), headers=master).status == 403
    assert ask(host, "/status", headers=master).status == 403
