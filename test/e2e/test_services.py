"""Creating load balancers, and keeping them in step with Services and Nodes."""

from e2e.scripted import Hold, address
from e2e.steps import (
    OWNER,
    annotate,
    finalizers,
    is_listening,
    join,
    serve,
    touch,
    udp_exchange,
    wait_for_backends,
    wait_for_condition,
    wait_for_event,
    wait_for_ingress,
    wait_until_gone,
    warnings,
)
from harness import (
    CLEANUP_FINALIZER,
    eventually,
    free_port,
    http_get,
    ingress,
    instance,
    node,
    service,
)

EXCLUDE = "node.kubernetes.io/exclude-from-external-load-balancers"
AUTOSCALER_TAINT = {"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}


def test_tcp_and_udp_flow_through_a_load_balancer_until_it_is_deleted(kube, rig, start_local):
    inventory = rig.inventory([instance("n1"), instance("n2")])
    host = start_local(inventory)
    kube.create(node("n1"))
    wait_for_event(kube, "n1", "Synced")
    tcp, udp = free_port(), free_port()

    web = serve(kube, "web", ports=[tcp, {"port": udp, "protocol": "UDP"}])

    (ip,) = ingress(web)
    for name in ("n1", "n2"):
        for port in web["spec"]["ports"]:
            rig.backend(inventory.address(name), port["nodePort"], name, port["protocol"])
    assert eventually(lambda: http_get(f"http://{ip}:{tcp}/")) == "n1"
    assert eventually(lambda: udp_exchange(ip, udp)) == "n1"
    assert web["metadata"]["finalizers"] == [CLEANUP_FINALIZER]
    assert web["metadata"]["annotations"] == {OWNER: "local"}
    assert web["metadata"]["uid"] in inventory.state_file.read_text()
    assert host.lines("Ensuring load balancer for service default/web")
    wait_for_condition(kube, "services", "web", "hawser/LoadBalancerReady", "True")

    kube.create(node("n2"))
    eventually(lambda: http_get(f"http://{ip}:{tcp}/") == "n2")
    wait_for_event(kube, "web", "UpdatedLoadBalancer")
    kube.delete("nodes", "n1")
    eventually(lambda: all(http_get(f"http://{ip}:{tcp}/") == "n2" for _ in range(10)))
    eventually(lambda: udp_exchange(ip, udp) == "n2")

    kube.delete("services", "web")
    wait_until_gone(kube, "services", "web")
    assert web["metadata"]["uid"] not in inventory.state_file.read_text()
    eventually(lambda: not is_listening(ip, tcp))
    # Events are posted side by side, so they may land in either order.
    wait_for_event(kube, "web", "DeletingLoadBalancer")
    wait_for_event(kube, "web", "DeletedLoadBalancer")
    seen = kube.events("web")
    assert {(event["type"], event["reason"], event["message"]) for event in seen} == {
        ("Normal", "EnsuringLoadBalancer", "Ensuring load balancer"),
        ("Normal", "EnsuredLoadBalancer", "Ensured load balancer"),
        ("Normal", "UpdatedLoadBalancer", "Updated load balancer with new hosts"),
        ("Normal", "DeletingLoadBalancer", "Deleting load balancer"),
        ("Normal", "DeletedLoadBalancer", "Deleted load balancer"),
    }
    assert {event["source"]["component"] for event in seen} == {"service-controller"}


def test_the_plugin_gets_the_whole_service_once_its_finalizer_is_on(kube, sim, start_host):
    join(kube, sim, "n1", labels={"example.com/pool": "blue"})
    hold = sim.on_ensure["web"] = Hold()
    start_host(sim, "--cluster-name=prod")
    ports = [
        {"port": 443, "targetPort": "https", "appProtocol": "h2"},
        {"port": 53, "protocol": "UDP", "targetPort": 5353},
    ]
    made = kube.create(
        service(
            "web",
            ports=ports,
            labels={"team": "a"},
            annotations={"example.com/note": 'naïve "text"\n'},
            externalTrafficPolicy="Local",
            sessionAffinity="ClientIP",
            sessionAffinityConfig={"clientIP": {"timeoutSeconds": 77}},
            loadBalancerIP="203.0.113.7",
            loadBalancerSourceRanges=["10.0.0.0/8", "fd00::/8"],
            externalIPs=["198.51.100.2", "198.51.100.1"],
            ipFamilyPolicy="RequireDualStack",
            ipFamilies=["IPv6", "IPv4"],
        )
    )
    hold.wait_for_call()

    metadata, spec = kube.get("services", "web")["metadata"], made["spec"]
    assert (metadata["finalizers"], metadata["annotations"][OWNER]) == ([CLEANUP_FINALIZER], "sim")
    (call,) = sim.ensures("web")
    sent = call.service
    assert (call.request.cluster_name, call.only_backends_changed) == ("prod", False)
    assert (sent.namespace, sent.uid, sent.type) == ("default", metadata["uid"], "LoadBalancer")
    assert (sent.labels, sent.annotations["example.com/note"]) == ({"team": "a"}, 'naïve "text"\n')
    assert [(p.name, p.protocol, p.port, p.target_port, p.app_protocol) for p in sent.ports] == [
        ("tcp-443", "TCP", 443, "https", "h2"),
        ("udp-53", "UDP", 53, "5353", ""),
    ]
    assert [port.node_port for port in sent.ports] == [port["nodePort"] for port in spec["ports"]]
    assert sent.external_traffic_policy == "Local"
    assert sent.health_check_node_port == spec["healthCheckNodePort"]
    assert (sent.session_affinity, sent.session_affinity_timeout_seconds) == ("ClientIP", 77)
    assert (sent.load_balancer_ip, sent.ip_families) == ("203.0.113.7", ["IPv6", "IPv4"])
    assert sent.load_balancer_source_ranges == spec["loadBalancerSourceRanges"]
    assert (sent.external_ips, sent.cluster_ips) == (spec["externalIPs"], spec["clusterIPs"])
    assert not sent.HasField("endpoints")
    (backend,) = call.request.nodes
    assert (backend.provider_id, backend.labels["example.com/pool"]) == ("sim://i-n1", "blue")
    assert backend.addresses == sim.instances["n1"].addresses


def test_each_change_that_matters_brings_one_full_ensure(kube, sim, start_host):
    def ports(**fields):
        return {"ports": [{"name": "tcp-80", "port": 80, **fields}]}

    join(kube, sim, "n1")
    start_host(sim)
    serve(kube, "web")
    changes = [
        {"loadBalancerSourceRanges": ["10.0.0.0/8"]},
        {"loadBalancerIP": "203.0.113.7"},
        {"externalIPs": ["198.51.100.1"]},
        {"externalTrafficPolicy": "Local"},
        {"sessionAffinity": "ClientIP"},
        {"sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}},
        {"ipFamilyPolicy": "RequireDualStack"},
        ports(targetPort=8080),
        ports(targetPort=8080, appProtocol="http"),
        ports(port=81),
    ]
    patches = [{"metadata": {"annotations": {"a": "b"}}}, *({"spec": spec} for spec in changes)]

    for count, patch in enumerate(patches, start=2):
        kube.patch("services", "web", patch)
        eventually(lambda count=count: len(sim.ensures("web")) >= count, f"an ensure for {patch}")

    harmless = {"metadata": {"labels": {"a": "b"}}, "spec": {"selector": {"app": "other"}}}
    kube.patch("services", "web", harmless)
    serve(kube, "canary")
    assert [call.only_backends_changed for call in sim.ensures("web")] == [False] * count


def test_which_nodes_are_backends(kube, sim, start_host):
    join(kube, sim, "plain", "cordoned", "scaling-down", "terminating")
    join(kube, sim, "not-ready", ready="False")
    join(kube, sim, "control-plane", labels={"node-role.kubernetes.io/control-plane": ""})
    for name, value in {
        "true": "true",
        "empty": "",
        "odd": "no",
        "false": "false",
        "0": "0",
    }.items():
        join(kube, sim, f"exclude-{name}", labels={EXCLUDE: value})
    kube.patch("nodes", "cordoned", {"spec": {"unschedulable": True}})
    kube.patch("nodes", "scaling-down", {"spec": {"taints": [AUTOSCALER_TAINT]}})
    kube.patch("nodes", "terminating", {"metadata": {"finalizers": ["example.com/hold"]}})
    kube.delete("nodes", "terminating")
    kube.create(node("tainted-without-id"))
    start_host(sim)

    serve(kube, "web")

    want = ["control-plane", "cordoned", "exclude-0", "exclude-false", "not-ready", "plain"]
    assert sim.backends("web") == want
    assert "exclude-true" in [item.name for item in sim.ensures("web")[-1].request.nodes]


def test_backends_follow_the_nodes(kube, sim, start_host):
    start_host(sim, "--node-status-update-frequency=200ms")
    serve(kube, "web")
    event = wait_for_event(kube, "web", "UnAvailableLoadBalancer")
    assert event["message"] == "There are no available nodes for LoadBalancer"

    join(kube, sim, "n2", "n1")
    wait_for_backends(sim, "web", ["n1", "n2"])
    assert sim.ensures("web")[-1].only_backends_changed

    kube.patch("nodes", "n1", {"metadata": {"labels": {EXCLUDE: "true"}}})
    wait_for_backends(sim, "web", ["n2"])
    kube.patch("nodes", "n1", {"metadata": {"labels": {EXCLUDE: None}}})
    wait_for_backends(sim, "web", ["n1", "n2"])

    sim.add("n1", addresses=[address("10.9.9.9")])
    eventually(lambda: sim.ensures("web")[-1].request.nodes[0].addresses[0].address == "10.9.9.9")

    # None of these is worth a call. The autoscaler's taint leaves time for connections to drain.
    count = len(sim.ensures("web"))
    kube.patch("nodes", "n1", {"spec": {"taints": [AUTOSCALER_TAINT]}})
    kube.patch("nodes", "n2", {"spec": {"unschedulable": True}, "metadata": {"labels": {"a": "b"}}})
    kube.set_ready("n2", "False")
    sim.wait_for_checks("n2")
    assert len(sim.ensures("web")) == count

    touch(kube, "services", "web")
    wait_for_backends(sim, "web", ["n2"])
    kube.patch("nodes", "n1", {"spec": {"taints": None}})
    wait_for_backends(sim, "web", ["n1", "n2"])
    kube.delete("nodes", "n2")
    wait_for_backends(sim, "web", ["n1"])


def test_a_slow_service_delays_no_other_and_has_one_call_at_a_time(kube, sim, start_host):
    join(kube, sim, "n1")
    hold = sim.on_ensure["slow"] = Hold()
    for name in ("quick", "slow"):
        kube.create(service(name))
    start_host(sim)
    hold.wait_for_call()
    wait_for_ingress(kube, "quick")

    for version in range(5):
        annotate(kube, "services", "slow", {"example.com/version": str(version)})
        join(kube, sim, f"more-{version}")
    everyone = [*(f"more-{version}" for version in range(5)), "n1"]
    wait_for_backends(sim, "quick", everyone)
    serve(kube, "later")
    kube.delete("services", "quick")
    wait_until_gone(kube, "services", "quick")
    assert len(sim.ensures("slow")) == 1

    hold.release()
    wait_for_backends(sim, "slow", everyone)
    _, second = sim.ensures("slow")
    assert second.service.annotations["example.com/version"] == "4"
    assert not second.only_backends_changed


def test_what_others_strip_from_a_service_is_restored(kube, sim, start_host):
    def owner():
        return kube.get("services", "web")["metadata"]["annotations"][OWNER]

    join(kube, sim, "n1")
    start_host(sim)
    (ip,) = ingress(serve(kube, "web"))

    kube.patch("services", "web", {"metadata": {"finalizers": ["example.com/theirs"]}})
    eventually(lambda: set(finalizers(kube, "web")) == {"example.com/theirs", CLEANUP_FINALIZER})

    kube.patch("services", "web", {"status": {"loadBalancer": None}}, subresource="status")
    assert wait_for_ingress(kube, "web") == ip

    for forged in (None, "someone-else"):
        annotate(kube, "services", "web", {OWNER: forged})
        eventually(lambda: owner() == "sim", f"the owner to be restored from {forged}")
    assert sim.deletes("web") == []


def test_drift_is_repaired_and_its_absence_is_silent(cluster, kube, sim, start_host):
    def event_count():
        return sum(event["count"] for event in kube.events("web"))

    def wait_for_checks():
        goal = len(sim.calls("EnsureLoadBalancers")) + 3
        eventually(lambda: len(sim.calls("EnsureLoadBalancers")) >= goal)

    join(kube, sim, "n1")
    host = start_host(sim, "--drift-check-period=200ms")
    uid = serve(kube, "web")["metadata"]["uid"]
    wait_for_event(kube, "web", "EnsuredLoadBalancer")
    wait_for_checks()

    before = len(cluster.writes("services")), event_count(), host.lines("default/web")
    wait_for_checks()
    assert (len(cluster.writes("services")), event_count(), host.lines("default/web")) == before

    del sim.load_balancers[uid]
    assert wait_for_event(kube, "web", "RepairedDrift")["type"] == "Normal"
    eventually(lambda: ingress(kube.get("services", "web")) == [sim.load_balancers[uid].ip])
    assert warnings(kube) == []


def test_many_services_are_served_within_the_plugins_limits(kube, scripted, start_host):
    plugin = scripted(limits={"max_services_per_call": 4, "max_concurrent_calls": 2})
    join(kube, plugin, "n1")
    hold = plugin.on_call["EnsureLoadBalancers"] = Hold()
    for index in range(20):
        kube.create(service(f"s{index}"))
    start_host(plugin)
    hold.wait_for_call(2)
    eventually(lambda: all(finalizers(kube, f"s{index}") for index in range(20)))
    # The host's watch keeps order, so once it has seen this Service it has seen those finalizers.
    kube.create(service("canary", loadBalancerClass="hawser/absent"))
    wait_for_event(kube, "canary", "LoadBalancerNotServed")
    assert hold.arrivals == 2

    hold.release()

    for index in range(20):
        wait_for_ingress(kube, f"s{index}")
    assert len(plugin.calls("EnsureLoadBalancers")) <= 8
