"""The rights that the host needs, and what it says when one is missing."""

from e2e.steps import (
    join,
    orphan,
    rules_without,
    serve,
    wait_for_condition,
    wait_for_event,
    wait_until_gone,
    wait_until_initialized,
)
from harness import eventually, node, rule


def denied(cluster, resource):
    return [
        event
        for event in cluster.audit_events()
        if event["responseStatus"]["code"] == 403 and event["objectRef"]["resource"] == resource
    ]


def exercise_every_controller(kube, sim):
    sim.add("n1")
    kube.create(node("n1", pod_cidrs=["10.244.1.0/24"]))
    orphan(kube, sim, "gone")
    serve(kube, "web")
    wait_for_event(kube, "n1", "Synced")
    wait_for_condition(kube, "nodes", "n1", "NetworkUnavailable", "False")
    kube.delete("services", "web")
    wait_until_gone(kube, "services", "web")
    wait_until_gone(kube, "nodes", "gone")


def test_the_usual_role_is_enough(cluster, kube, sim, start_host):
    host = start_host(sim)

    exercise_every_controller(kube, sim)

    refused = [event for event in cluster.audit_events() if event["responseStatus"]["code"] == 403]
    # The host would rather watch its Lease, and polls it when it may not.
    assert [e["requestURI"] for e in refused if e["objectRef"]["resource"] != "leases"] == []
    assert len(refused) <= 1
    assert [line for line in host.log.splitlines() if line.startswith("E")] == []


def test_each_controller_can_write_as_its_own_service_account(cluster, kube, sim, start_host):
    reader = [
        rule("nodes services", "list watch"),
        rule("leases", "get create update", "coordination.k8s.io"),
        rule("events", "create patch"),
        rule("serviceaccounts", "get create"),
        rule("serviceaccounts/token", "create"),
    ]
    identity = cluster.identity("reader", reader)
    start_host(sim, "--use-service-account-credentials", identity=identity)

    exercise_every_controller(kube, sim)

    writers = {
        (write["user"]["username"].rpartition("kube-system:")[2], write["objectRef"]["resource"])
        for write in cluster.writes("nodes", "services")
    }
    assert writers == {
        ("node-controller", "nodes"),
        ("route-controller", "nodes"),
        ("service-controller", "services"),
    }


def test_a_denied_write_is_logged_once_with_the_rule_it_needs(cluster, kube, sim, start_host):
    identity = cluster.identity("no-status", rules_without("nodes/status", "patch"))
    host = start_host(sim, identity=identity)
    sim.add("n1", "n2")
    for name in ("n1", "n2"):
        kube.create(node(name))

    eventually(lambda: len(denied(cluster, "nodes")) >= 6)

    (line,) = host.lines("apiGroups")
    assert all(word in line for word in ("resources", "nodes/status", "verbs", "patch"))
    assert len(host.lines("forbidden")) <= 3, "at most once more for each Node"
    wait_for_event(kube, "n1", "FailedToInitialize", "nodes/status")

    cluster.grant(identity.user, [rule("nodes/status", "patch")])
    wait_until_initialized(kube, "n1")


def test_a_denied_list_is_logged_once_and_is_not_an_empty_one(cluster, kube, sim, start_host):
    identity = cluster.identity("no-list", rules_without("nodes", "list"))
    join(kube, sim, "n1", pod_cidrs=["10.244.1.0/24"])
    host = start_host(sim, identity=identity)
    host.wait_until_leading()

    eventually(lambda: len(denied(cluster, "nodes")) >= 2)

    (line,) = host.lines("apiGroups")
    assert all(word in line for word in ("resources", "nodes", "verbs", "list"))
    assert sim.calls("ListRoutes", "ChangeRoutes") == []

    cluster.grant(identity.user, [rule("nodes", "list")])
    serve(kube, "web")
    assert sim.ensures("web")[0].backends == ["n1"]
