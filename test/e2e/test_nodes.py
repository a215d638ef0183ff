"""Initialising Nodes, and keeping their addresses up to date."""

import grpc

from e2e.scripted import Hold, address, done, failed, in_turn, pending
from e2e.steps import (
    INSTANCE_TYPE,
    PROVIDED_IP,
    REGION,
    ZONE,
    addresses,
    annotate,
    join,
    wait_for_addresses,
    wait_for_event,
    wait_until_initialized,
    warnings,
)
from harness import condition, eventually, has_taint, instance, node, realistic_node
from harness.stubs import pb

BETA_TYPE = "beta.kubernetes.io/instance-type"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
BETA_REGION = "failure-domain.beta.kubernetes.io/region"
DEDICATED = {"key": "example.com/dedicated", "value": "db", "effect": "NoSchedule"}

A, B = ("InternalIP", "10.0.0.1"), ("InternalIP", "10.0.0.2")
V6, PUBLIC = ("InternalIP", "fd00::1"), ("ExternalIP", "198.51.100.1")
CLOUD_NAME, KUBELET_NAME = ("Hostname", "from-cloud"), ("Hostname", "from-kubelet")


def machine(name, *pairs):
    return instance(name, addresses=[{"type": kind, "address": text} for kind, text in pairs])


def test_a_node_is_initialized_in_two_writes_with_addresses_first(cluster, kube, rig, start_local):
    host = start_local(
        rig.inventory([instance("n1", "10.0.0.1", labels={"example.com/rack": "r1"})])
    )
    joining = realistic_node("n1", labels={ZONE: "stale"})
    joining["spec"]["taints"].append(DEDICATED)
    before = kube.create(joining)

    after = wait_until_initialized(kube, "n1")

    assert after["spec"] == {"providerID": "local://i-n1", "taints": [DEDICATED]}
    assert after["metadata"]["labels"] == before["metadata"]["labels"] | {
        INSTANCE_TYPE: "small",
        BETA_TYPE: "small",
        ZONE: "lab-a",
        BETA_ZONE: "lab-a",
        REGION: "lab",
        BETA_REGION: "lab",
        "example.com/rack": "r1",
    }
    assert after["metadata"]["annotations"] == before["metadata"]["annotations"]
    assert after["status"] == before["status"] | {"addresses": [{"type": A[0], "address": A[1]}]}
    event = wait_for_event(kube, "n1", "Synced", "Node synced successfully")
    assert (event["type"], event["source"]["component"]) == ("Normal", "cloud-node-controller")
    assert event["involvedObject"]["uid"] == before["metadata"]["uid"]
    eventually(lambda: len(cluster.writes("nodes")) >= 2)
    writes = sorted(cluster.writes("nodes"), key=lambda write: write["requestReceivedTimestamp"])
    assert [(write["verb"], write["objectRef"].get("subresource")) for write in writes] == [
        ("patch", "status"),
        ("patch", None),
    ]
    assert host.lines("successfully acquired lease kube-system/cloud-controller-manager")
    assert host.lines("Initializing node n1 with cloud provider")
    assert warnings(kube) == []


def test_dual_stack_and_the_provided_node_ip(kube, rig, start_local):
    cases = {
        # Name: the cloud's addresses, the kubelet's, the annotation, the result.
        "dual": ([A, V6, PUBLIC], [], None, [A, V6, PUBLIC]),
        "dual-over-old": ([V6, A], [B, PUBLIC], None, [V6, A]),
        "picks-one": ([A, B, PUBLIC], [], "10.0.0.2", [B, PUBLIC]),
        "picks-external": ([A, B, PUBLIC], [], "198.51.100.1", [PUBLIC, A, B]),
        "drops-other-family": ([A, V6], [], "10.0.0.1", [A]),
        "pair-sets-order": ([A, B, V6, PUBLIC], [], "fd00::1,10.0.0.2", [V6, B, PUBLIC]),
        "other-spelling": ([A, V6], [], "FD00:0:0::0001", [V6]),
        "leading-zeros": ([A, B], [], "010.0.0.002", [B]),
        "keeps-hostname": ([A], [KUBELET_NAME, B], None, [A, KUBELET_NAME]),
        "keeps-hostname-too": ([A, B], [KUBELET_NAME], "10.0.0.2", [B, KUBELET_NAME]),
        "replaces-hostname": ([CLOUD_NAME, A], [KUBELET_NAME], None, [CLOUD_NAME, A]),
        "cloud-has-none": ([], [B, KUBELET_NAME], None, [B, KUBELET_NAME]),
    }
    start_local(rig.inventory(machine(name, *case[0]) for name, case in cases.items()))
    for name, (_, reported, provided, _) in cases.items():
        annotations = {PROVIDED_IP: provided} if provided else {}
        kube.create(node(name, addresses=reported, annotations=annotations))

    got = {name: addresses(wait_until_initialized(kube, name)) for name in cases}

    assert got == {name: case[3] for name, case in cases.items()}


def test_a_bad_provided_node_ip_keeps_the_taint_and_says_why(kube, rig, start_local):
    invalid = {
        "empty": "",
        "word": "node-ip",
        "spaces": "10.0.0.1, fd00::1",
        "three": "10.0.0.1,fd00::1,10.0.0.2",
        "one-family": "10.0.0.1,10.0.0.2",
        "unspecified": "0.0.0.0,fd00::1",
    }
    cases = invalid | {"unlisted": "10.9.9.9", "no-addresses": "10.0.0.1"}
    machines = [machine(name, A, B, V6) for name in [*invalid, "unlisted"]]
    start_local(rig.inventory([*machines, machine("no-addresses")]))
    for name, provided in cases.items():
        kube.create(node(name, annotations={PROVIDED_IP: provided}))

    for name, provided in cases.items():
        assert wait_for_event(kube, name, "FailedToInitialize", provided)["type"] == "Warning"
        assert has_taint(kube.get("nodes", name))
    message = wait_for_event(kube, "unlisted", "FailedToInitialize")["message"]
    assert all(text in message for text in ("10.0.0.1", "10.0.0.2", "fd00::1"))

    annotate(kube, "nodes", "unlisted", {PROVIDED_IP: "10.0.0.2"})
    assert addresses(wait_until_initialized(kube, "unlisted")) == [B]


def test_labels_from_the_cloud(kube, sim, start_host):
    extra = {
        "example.com/rack": "r1",
        "example.com/mine": "the-clouds",
        "notk8s.io/x": "kept",
        "node.kubernetes.io/x": "dropped",
        "k8s.io/x": "dropped",
        "example.com/bad-value": "has spaces",
        "bad key": "x",
    }
    sim.add("n1", labels=extra, zone="", instance_type="")
    start_host(sim)
    kube.create(node("n1", labels={"example.com/mine": "the-users", ZONE: "by-kubelet"}))

    assert wait_until_initialized(kube, "n1")["metadata"]["labels"] == {
        "example.com/rack": "r1",
        "example.com/mine": "the-users",
        "notk8s.io/x": "kept",
        ZONE: "by-kubelet",
        REGION: "lab",
        BETA_REGION: "lab",
    }
    assert wait_for_event(kube, "n1", "InvalidLabel", "example.com/bad-value")["type"] == "Warning"
    wait_for_event(kube, "n1", "InvalidLabel", "bad key")

    kube.patch("nodes", "n1", {"metadata": {"labels": {BETA_ZONE: "beta-wins", BETA_TYPE: "big"}}})
    want = {ZONE: "beta-wins", INSTANCE_TYPE: "big"}.items()
    eventually(lambda: want <= kube.get("nodes", "n1")["metadata"]["labels"].items())


def test_any_form_of_the_taint_counts_and_a_kubelets_provider_id_stays(kube, sim, start_host):
    sim.add("n1", "n2")
    sim.on_instance["n2"] = sim.instances["n2"]
    start_host(sim)
    odd = node("n1")
    key = odd["spec"]["taints"][0]["key"]
    odd["spec"]["taints"] = [{"key": key, "effect": e} for e in ("NoExecute", "PreferNoSchedule")]
    kube.create(odd)
    kube.create(node("n2", provider_id="sim://set-by-kubelet"))

    assert wait_until_initialized(kube, "n1")["spec"] == {"providerID": "sim://i-n1"}
    assert wait_until_initialized(kube, "n2")["spec"] == {"providerID": "sim://set-by-kubelet"}


def test_a_node_that_stays_tainted_says_why_and_is_tried_again(kube, sim, start_host):
    sim.add("denied")
    sim.on_instance["denied"] = pb.Instance(result=failed("key 7 may not list machines", "DENIED"))
    host = start_host(sim)
    for name in ("denied", "missing"):
        kube.create(node(name))

    wait_for_event(kube, "denied", "FailedToInitialize", "key 7 may not list machines")
    wait_for_event(kube, "missing", "FailedToInitialize")
    assert "key 7 may not list machines" in "".join(host.lines("Failed to get instance info:"))
    assert all(has_taint(item) for item in kube.list("nodes"))

    sim.on_call["GetInstances"] = lambda _, call: call.abort(grpc.StatusCode.NOT_FOUND, "no zone 9")
    sim.add("later")
    kube.create(node("later"))
    wait_for_event(kube, "later", "FailedToInitialize", "no zone 9")

    sim.on_call.clear()
    sim.on_instance.clear()
    sim.add("missing")
    for name in ("denied", "missing", "later"):
        wait_until_initialized(kube, name)


def test_nonsense_about_an_instance_is_never_written(kube, sim, start_host):
    nonsense = {
        "no-id": {"provider_id": ""},
        "undeclared-id": {"provider_id": "other://i-1"},
        "no-state": {"state": pb.INSTANCE_STATE_UNSPECIFIED},
        "future-state": {"state": 99},
        "terminated": {"state": pb.INSTANCE_STATE_TERMINATED},
        "not-an-ip": {"addresses": [address("10.0.0.300")]},
        "empty-address": {"addresses": [address("")]},
        "untyped-address": {"addresses": [address("10.0.0.1", "UNSPECIFIED")]},
        "no-outcome": {"result": pb.Result(message="half an answer")},
    }
    for name, fields in nonsense.items():
        sim.add(name, **fields)
        kube.create(node(name))
    sim.add("repeats", addresses=[address("10.0.0.1"), address("10.0.0.1"), address("fd00::1")])
    kube.create(node("repeats"))
    start_host(sim)

    assert addresses(wait_until_initialized(kube, "repeats")) == [A, V6]
    for name in nonsense:
        wait_for_event(kube, name, "FailedToInitialize")
        item = kube.get("nodes", name)
        assert (has_taint(item), item["spec"].get("providerID"), addresses(item)) == (
            True,
            None,
            [],
        )


def test_an_answer_that_is_missing_or_given_twice_is_unknown(kube, sim, start_host):
    def running(name, suffix=""):
        provider_id = sim.provider_id(name) + suffix
        return {"node_name": name, "state": pb.INSTANCE_STATE_RUNNING, "provider_id": provider_id}

    given = [running("twice"), running("twice", "-b"), running("never-asked"), running("once")]
    sim.on_call["GetInstances"] = pb.GetInstancesResponse(instances=given)
    for name in ("left-out", "twice", "once"):
        kube.create(node(name))
    start_host(sim)

    wait_until_initialized(kube, "once")
    for name in ("left-out", "twice"):
        wait_for_event(kube, name, "FailedToInitialize")
        assert has_taint(kube.get("nodes", name))


def test_pending_and_throttled_answers_set_the_time_of_the_next_try(kube, sim, start_host):
    update = {
        "set_labels": {"example.com/pool": "blue"},
        "set_annotations": {"example.com/port": "p-1"},
        "set_conditions": [{"type": "PortAttached", "status": 1, "reason": "Attached"}],
    }
    events = [{"reason": "AttachedPort", "message": "port p-1 is attached"}]
    sim.add("throttled")
    sim.add("pending", result=done(update=update, events=events))
    asked = pending(retry_ms=1000, update={"set_annotations": {"example.com/request": "r-1"}})
    sim.on_instance["pending"] = in_turn(pb.Instance(result=asked))
    sim.on_instance["throttled"] = in_turn(pb.Instance(result=failed("slow", "THROTTLED", 1000)))
    for name in ("pending", "throttled"):
        kube.create(node(name))
    start_host(sim)

    for name in ("pending", "throttled"):
        wait_until_initialized(kube, name)
        first, second = sim.lookups(name, pb.PURPOSE_INITIALIZE)[:2]
        assert second.at - first.at >= 0.99, name
    item = kube.get("nodes", "pending")
    assert item["metadata"]["labels"]["example.com/pool"] == "blue"
    assert item["metadata"]["annotations"] == {
        "example.com/port": "p-1",
        "example.com/request": "r-1",
    }
    assert [condition(item, kind)["status"] for kind in ("PortAttached", "Ready")] == ["True"] * 2
    wait_for_event(kube, "pending", "AttachedPort", "port p-1 is attached")
    wait_for_event(kube, "pending", "Synced")
    assert warnings(kube, "pending") == []


def test_a_node_made_again_during_the_call_gets_its_own_instance(kube, sim, start_host):
    sim.add("n1", provider_id="sim://i-old", addresses=[address("10.0.0.1")], zone="old")
    hold = sim.on_instance["n1"] = Hold()
    start_host(sim)
    kube.create(node("n1"))
    hold.wait_for_call()

    kube.delete("nodes", "n1")
    sim.add("n1", provider_id="sim://i-new", addresses=[address("10.0.0.2")], zone="new")
    kube.create(node("n1"))
    hold.release()

    item = wait_until_initialized(kube, "n1")
    assert item["spec"]["providerID"] == "sim://i-new"
    assert (addresses(item), item["metadata"]["labels"][ZONE]) == ([B], "new")


def test_changes_made_to_a_node_during_the_call_survive(kube, sim, start_host):
    sim.add("n1", addresses=[address("10.0.0.1"), address("10.0.0.2")])
    hold = sim.on_instance["n1"] = Hold()
    start_host(sim)
    kube.create(node("n1"))
    hold.wait_for_call()

    kube.patch("nodes", "n1", [{"op": "add", "path": "/spec/taints/-", "value": DEDICATED}])
    annotate(kube, "nodes", "n1", {PROVIDED_IP: "10.0.0.2"})
    hold.release()

    item = wait_until_initialized(kube, "n1")
    assert (item["spec"]["taints"], addresses(item)) == ([DEDICATED], [B])


def test_waiting_nodes_are_batched_within_the_plugins_limits(kube, scripted, start_host):
    plugin = scripted(limits={"max_instances_per_call": 20})
    for index in range(60):
        plugin.add(f"n{index}")
        kube.create(node(f"n{index}"))
    start_host(plugin)

    eventually(lambda: not any(has_taint(item) for item in kube.list("nodes")))

    calls = [c for c in plugin.calls("GetInstances") if c.request.purpose == pb.PURPOSE_INITIALIZE]
    assert sum(len(call.request.nodes) for call in calls) == 60
    assert len(calls) <= 8


def test_the_periodic_refresh_writes_addresses_only_when_they_differ(
    cluster, kube, sim, start_host
):
    def wait_for_refreshes():
        goal = len(sim.lookups("n1", pb.PURPOSE_REFRESH)) + 3
        eventually(lambda: len(sim.lookups("n1", pb.PURPOSE_REFRESH)) >= goal)

    public = address(PUBLIC[1], "EXTERNAL_IP")
    sim.add("n1", addresses=[address("10.0.0.1"), address("fd00::1"), public])
    start_host(sim, "--node-status-update-frequency=200ms")
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")
    wait_for_refreshes()
    assert len(cluster.writes("nodes")) == 2

    sim.add("n1", addresses=[public, address("10.0.0.1"), address("fd00::1")], zone="moved")
    wait_for_addresses(kube, "n1", [PUBLIC, A, V6])

    for useless in ({"addresses": []}, {"addresses": [address("junk")]}, {"result": failed("no")}):
        sim.add("n1", **useless)
        wait_for_refreshes()
    item = kube.get("nodes", "n1")
    assert (addresses(item), item["metadata"]["labels"][ZONE]) == ([PUBLIC, A, V6], "lab-a")


def test_addresses_are_refreshed_at_once_when_the_node_gives_cause(kube, sim, start_host):
    sim.add("n1", addresses=[address("10.0.0.1"), address("10.0.0.2")])
    start_host(sim, "--node-status-update-frequency=24h")
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")

    annotate(kube, "nodes", "n1", {PROVIDED_IP: "10.0.0.2"})
    wait_for_addresses(kube, "n1", [B])
    annotate(kube, "nodes", "n1", {PROVIDED_IP: None})
    wait_for_addresses(kube, "n1", [A, B])

    kube.set_ready("n1", "Unknown")
    sim.wait_for_checks("n1", count=2)
    sim.add("n1", addresses=[address("fd00::1")])
    kube.set_ready("n1", "True")
    wait_for_addresses(kube, "n1", [V6])


def test_a_new_host_refreshes_addresses_that_changed_while_none_ran(kube, sim, start_host):
    join(kube, sim, "n1")
    sim.add("n1", addresses=[address("fd00::1")], zone="no label value, and not needed")

    start_host(sim, "--node-status-update-frequency=24h")

    wait_for_addresses(kube, "n1", [V6])


def test_opting_in_to_adoption_refreshed_labels_and_no_beta_labels(kube, sim, start_host):
    def labels(name):
        return kube.get("nodes", name)["metadata"]["labels"]

    sim.add("untainted")
    join(kube, sim, "older", labels={ZONE: "lab-a", BETA_ZONE: "lab-a"})
    kube.create(node("untainted", tainted=False))
    start_host(
        sim,
        "--adopt-untainted-nodes",
        "--omit-beta-node-labels",
        "--refresh-node-labels",
        "--node-status-update-frequency=200ms",
    )

    eventually(lambda: kube.get("nodes", "untainted")["spec"]["providerID"] == "sim://i-untainted")
    assert labels("untainted") == {INSTANCE_TYPE: "small", ZONE: "lab-a", REGION: "lab"}

    sim.add("untainted", "older", zone="lab-b")
    eventually(lambda: labels("untainted")[ZONE] == labels("older")[ZONE] == "lab-b")
    # A stale beta label would be copied back over its twin.
    assert labels("older").get(BETA_ZONE, "lab-b") == "lab-b"
    assert BETA_ZONE not in labels("untainted")


def test_refreshed_labels_are_added_and_updated_but_never_removed(cluster, kube, sim, start_host):
    def labels():
        return kube.get("nodes", "n1")["metadata"]["labels"]

    before = {"example.com/rack": "r1", "example.com/old": "x", BETA_TYPE: "small"}
    # An annotation that holds the addresses back does not hold the labels.
    join(kube, sim, "n1", labels=before, annotations={PROVIDED_IP: "192.0.2.1"})
    cloud = {"example.com/rack": "r2", "example.com/bad": "not a value", "node.k8s.io/own": "x"}
    sim.add("n1", instance_type="large", labels=cloud)

    start_host(sim, "--refresh-node-labels", "--node-status-update-frequency=100ms")

    eventually(lambda: labels()[BETA_TYPE] == "large")
    wait_for_event(kube, "n1", "InvalidLabel", "example.com/bad")
    rounds = len(sim.lookups("n1", pb.PURPOSE_REFRESH))
    eventually(lambda: len(sim.lookups("n1", pb.PURPOSE_REFRESH)) >= rounds + 3)
    assert labels() == {
        "example.com/rack": "r2",
        "example.com/old": "x",
        **dict.fromkeys((INSTANCE_TYPE, BETA_TYPE), "large"),
        **dict.fromkeys((ZONE, BETA_ZONE), "lab-a"),
        **dict.fromkeys((REGION, BETA_REGION), "lab"),
    }
    accepted = [w for w in cluster.writes("nodes") if w["responseStatus"]["code"] == 200]
    assert len(accepted) == 2  # The beta label's copy, then the refresh.
