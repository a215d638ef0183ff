"""What fails a probe, and what must not."""

import json
import signal
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc

from e2e.serving.client import ask, connect, wait_for_status
from e2e.steps import wait_until_initialized
from harness import eventually, node

PROBES = ("/healthz", "/livez", "/readyz")


def statuses(host):
    return [ask(host, path).status for path in PROBES]


def test_a_dead_plugin_fails_readiness_and_never_liveness(rig, inventory):
    plugin = rig.plugin("local", inventory.path)
    host = rig.host(plugin.flag, "--configure-cloud-routes=false", serve=True)
    wait_for_status(host, "/readyz", 200)

    plugin.kill()
    wait_for_status(host, "/readyz", 500)
    assert statuses(host) == [200, 200, 500]
    assert "failed: reason withheld" in ask(host, "/readyz").text
    assert host.metrics().total("hawser_plugin_up", plugin="local") == 0

    plugin.start()
    wait_for_status(host, "/readyz", 200)


def test_a_frozen_plugin_fails_neither_a_scrape_nor_liveness(rig, inventory):
    plugin = rig.plugin("local", inventory.path)
    host = rig.host(plugin.flag, "--configure-cloud-routes=false", serve=True)
    wait_for_status(host, "/readyz", 200)

    plugin.signal(signal.SIGSTOP)
    assert host.metrics().total("process_open_fds") > 0
    assert ask(host, "/livez").status == 200


def test_a_dead_cloud_fails_no_probe_and_shows_in_metrics(kube, sim, start_host):
    def unreachable(_, context):
        context.abort(grpc.StatusCode.UNAVAILABLE, "the cloud does not answer")

    sim.on_call["GetInstances"] = unreachable
    host = start_host(sim, serve=True)
    wait_for_status(host, "/readyz", 200)
    kube.create(node("node-1"))

    def failed_calls():
        calls = host.metrics().select("hawser_plugin_calls_total", method="GetInstances")
        return sum(call.value for call in calls if call.labels["code"] != "OK")

    eventually(lambda: failed_calls() >= 2)
    assert statuses(host) == [200, 200, 200]
    assert host.metrics().total("hawser_plugin_up", plugin="sim") == 1


def test_a_standby_is_ready_and_says_who_leads(start_serving):
    leader = start_serving()
    leader.wait_until_leading()
    standby = start_serving()
    assert statuses(standby) == [200, 200, 200]
    assert "[+]leaderElection ok" in ask(standby, "/healthz?verbose").text
    eventually(lambda: json.loads(leader.get("/status"))["leading"])
    status = json.loads(standby.get("/status"))
    assert not status["leading"]
    identity = json.loads(leader.get("/status"))["identity"]
    eventually(lambda: json.loads(standby.get("/status"))["leader"] == identity)
    assert [plugin["name"] for plugin in status["plugins"]] == ["local"]


def test_probes_answer_while_reviews_hang(rig, start_serving):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(40) as pool:
        server = {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        config = {
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": server}],
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        }
        path = rig.write("silent.kubeconfig", json.dumps(config))
        host = start_serving(f"--authentication-kubeconfig={path}")
        asked = [pool.submit(ask, host, "/metrics", f"token-{i}") for i in range(40)]

        eventually(lambda: any(f.done() and f.result().status == 429 for f in asked))
        assert statuses(host) == [200, 200, 200]
        assert host.stop() == 0
        assert {f.result().status for f in asked if not f.exception()} <= {429, 500}


def test_oversized_and_slow_requests_are_refused_while_probes_answer(kube, start_serving):
    host = start_serving()
    assert ask(host, "/healthz", headers={"X-Padding": "a" * 40_000}).status == 431
    assert ask(host, "/debug/flags/v", host.admin_token, put="1" * 1_000_000).status == 413

    with ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(socket.create_connection(("127.0.0.1", host.port)))
            stack.enter_context(connect(host)).sendall(b"GET /healthz HTTP/1.1\r\nHost:")
        assert statuses(host) == [200, 200, 200]
        assert host.metrics().total("process_open_fds") < 150
        kube.create(node("node-1"))
        wait_until_initialized(kube, "node-1")

        # A byte now and then does not put the deadline off.
        trickle = stack.enter_context(connect(host))
        trickle.sendall(b"GET /healthz HTTP/1.1\r\nHost: ")
        trickle.settimeout(0.2)

        def closed():
            with suppress(TimeoutError):
                try:
                    trickle.sendall(b"a")
                    return trickle.recv(1) == b""
                except (ConnectionError, ssl.SSLError):
                    return True
            return False

        eventually(closed, "the slow client to be dropped")
    assert statuses(host) == [200, 200, 200]
