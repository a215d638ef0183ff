"""The extra inputs that a plugin declares."""

from e2e.steps import (
    join,
    serve,
    wait_for_event,
    wait_for_ingress,
)
from harness import HOST_RULES, eventually, rule, service
from harness.stubs import pb

TARGET = "example.com/target"
ENDPOINTS = {"endpoints": [{"annotation": TARGET, "annotation_values": ["ip"]}]}
SLICE_RULE = rule("endpointslices", "list watch", "discovery.k8s.io")


def endpoint_slice(name, owner, *endpoints):
    return {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"name": name, "labels": {"kubernetes.io/service-name": owner}},
        "addressType": "IPv4",
        "ports": [{"name": "tcp-80", "port": 8080}],
        "endpoints": list(endpoints),
    }


def sent_endpoints(plugin, name):
    items = plugin.ensures(name)[-1].service.endpoints.items
    return [(item.port_name, item.address, item.port, item.ready) for item in items]


def test_selected_services_come_with_their_endpoints(cluster, kube, scripted, start_host):
    plugin = scripted(inputs=ENDPOINTS)
    join(kube, plugin, "n1")
    pod = {"addresses": ["10.244.0.2"], "nodeName": "n1", "targetRef": {"kind": "Pod", "name": "p"}}
    starting = {"addresses": ["10.244.0.1"], "conditions": {"ready": False}}
    kube.create(endpoint_slice("pods-a", "pods", pod))
    kube.create(endpoint_slice("pods-b", "pods", pod, starting))
    kube.create(endpoint_slice("nodes-a", "nodes", pod))
    kube.create(service("pods", annotations={TARGET: " IP "}))
    start_host(plugin, identity=cluster.identity("with-slices", [*HOST_RULES, SLICE_RULE]))

    wait_for_ingress(kube, "pods")
    serve(kube, "nodes", annotations={TARGET: "instance"})

    (first,) = plugin.ensures("pods")
    both = [("tcp-80", "10.244.0.1", 8080, False), ("tcp-80", "10.244.0.2", 8080, True)]
    assert sent_endpoints(plugin, "pods") == both
    last = first.service.endpoints.items[-1]
    assert (last.node_name, last.pod_name) == ("n1", "p")

    for name in ("nodes-a", "pods-b"):
        kube.delete("endpointslices", name)
    eventually(lambda: sent_endpoints(plugin, "pods") == both[1:])
    assert plugin.ensures("pods")[-1].only_backends_changed
    kube.delete("endpointslices", "pods-a")
    eventually(lambda: sent_endpoints(plugin, "pods") == [])
    assert plugin.ensures("pods")[-1].service.HasField("endpoints")
    assert [call.service.HasField("endpoints") for call in plugin.ensures("nodes")] == [False]


def test_denied_endpoints_hold_back_only_those_that_need_them(cluster, kube, scripted, start_host):
    plugin = scripted(inputs=ENDPOINTS)
    join(kube, plugin, "n1")
    kube.create(endpoint_slice("pods-a", "pods", {"addresses": ["10.244.0.2"]}))
    kube.create(service("pods", annotations={TARGET: "ip"}))
    identity = cluster.identity("no-slices-yet", HOST_RULES)
    host = start_host(plugin, identity=identity)

    serve(kube, "nodes")
    host.wait_for_log("endpointslices")
    wait_for_event(kube, "pods", None, "ndpoint")
    assert plugin.ensures("pods") == []

    cluster.grant(identity.user, [SLICE_RULE])
    wait_for_ingress(kube, "pods")
    assert sent_endpoints(plugin, "pods") == [("tcp-80", "10.244.0.2", 8080, True)]


def test_the_labels_and_readiness_of_nodes(kube, scripted, start_host):
    def backend():
        return plugin.ensures("web")[-1].request.nodes[0]

    plugin = scripted(inputs={"node_labels": True, "node_readiness": True})
    join(kube, plugin, "n1")
    start_host(plugin)
    serve(kube, "web")

    kube.patch("nodes", "n1", {"metadata": {"labels": {"pool": "blue"}}})
    eventually(lambda: backend().labels.get("pool") == "blue")
    kube.set_ready("n1", "False")
    eventually(lambda: backend().ready == pb.CONDITION_STATUS_FALSE)
    kube.patch("nodes", "n1", {"spec": {"unschedulable": True}})
    eventually(lambda: backend().unschedulable)


def test_a_plugin_that_needs_an_unknown_input_is_refused(kube, sim, start_host):
    field_1000_is_true = b"\xc0\x3e\x01"
    sim.description.inputs.MergeFromString(field_1000_is_true)
    host = start_host(sim)
    kube.create(service("web"))

    host.wait_for_log("input")
    wait_for_event(kube, "web", "SyncLoadBalancerFailed", "input")
    assert {call.method for call in sim.history} == {"Describe"}
