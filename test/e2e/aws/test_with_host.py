"""The whole job: a real API server, the host, and hawser-aws as its child."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from clouds.aws.backend import REGION
from clouds.core.checks import no_writes
from clouds.core.faults import Failure, Fault
from e2e.aws.kinds import (
    CLASSIC,
    NLB_IP,
    PODS,
    PREFIX,
    add_pods,
    forwarding,
    name_of,
    spelled_out,
)
from e2e.steps import endpoint_slice, register, warnings
from harness import HOST_RULES, eventually, has_taint, ingress, rule

EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"
ENDPOINT_SLICES = rule("endpointslices", "list watch", "discovery.k8s.io")


@pytest.fixture
def start_host(aws, cluster, rig):
    def start(*args, routes=False, rules=(*HOST_RULES, ENDPOINT_SLICES)):
        return rig.host(
            "--cloud-provider=aws",
            f"--cloud-config={rig.write('cloud.conf', aws.config())}",
            "--leader-elect=false",
            f"--configure-cloud-routes={str(routes).lower()}",
            *args,
            identity=cluster.identity(f"ccm-{len(rules)}", rules),
            env=aws.environment(),
        )

    yield start
    rig.close()


def entry(number):
    ports = {"port": number, "targetPort": 8000 + number, "nodePort": 30000 + number}
    return {"name": f"tcp-{number}", **ports}


def create_service(kube, kind, annotations=()):
    spec = {"loadBalancerClass": kind.load_balancer_class} if kind.load_balancer_class else {}
    annotations = spelled_out({**kind.annotations, **dict(annotations)})
    return kube.create(harness.service("web", ports=[entry(80)], annotations=annotations, **spec))


def put_slice(kube, name, pods, ports=(80,), **conditions):
    endpoints = [{"addresses": [pod], "conditions": conditions} for pod in pods]
    named = [{"name": f"tcp-{number}", "port": 8000 + number} for number in ports]
    item = endpoint_slice(name, "web", *endpoints, ports=named)
    if kube.find("endpointslices", name):
        kube.patch("endpointslices", name, item)
    else:
        kube.create(item)


def balancer(aws, web):
    # Held still, since one look takes many calls.
    with aws.paused():
        return (aws.view.classics() | aws.view.balancers())[name_of(web["metadata"]["uid"])]


def test_nodes_and_routes(aws, account, kube, start_host):
    first, second, third = account.instances
    start_host(
        "--allocate-node-cidrs",
        "--cluster-cidr=10.244.0.0/16",
        "--node-monitor-period=1s",
        routes=True,
    )
    register(kube, [each.name for each in account.instances], with_pod_cidrs=True)

    node = kube.get("nodes", second.name)
    assert node["spec"]["providerID"] == f"aws:///{REGION}b/{second.id}"
    assert [(each["type"], each["address"]) for each in node["status"]["addresses"]] == [
        ("InternalIP", second.address),
        ("InternalDNS", second.name),
        ("Hostname", second.name),
    ]
    (zone,) = aws.ec2.describe_availability_zones(ZoneNames=[second.zone])["AvailabilityZones"]
    assert node["metadata"]["labels"].items() >= {
        ("node.kubernetes.io/instance-type", "m5.large"),
        ("topology.kubernetes.io/region", REGION),
        ("topology.kubernetes.io/zone", second.zone),
        ("topology.k8s.aws/zone-id", zone["ZoneId"]),
    }

    routes = {f"10.244.{index}.0/24": each.id for index, each in enumerate(account.instances)}
    eventually(lambda: aws.view.routes()[account.route_table] == routes)
    eventually(
        lambda: (
            (harness.condition(kube.get("nodes", first.name), "NetworkUnavailable") or {})["status"]
            == "False"
        )
    )

    aws.ec2.stop_instances(InstanceIds=[second.id])
    aws.ec2.terminate_instances(InstanceIds=[third.id])
    for instance in (second, third):
        kube.set_ready(instance.name, "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", second.name), harness.SHUTDOWN_TAINT))
    eventually(lambda: kube.find("nodes", third.name) is None)
    eventually(lambda: "10.244.2.0/24" not in aws.view.routes()[account.route_table])
    assert aws.view.routes()[account.route_table]["10.244.0.0/24"] == first.id


def test_a_load_balancers_life(aws, account, kube, start_host, kind):
    # Each try that AWS refuses costs the host five seconds, so one kind shows that for all.
    aws.compute.release_lag = int(kind is CLASSIC)
    empty, host = aws.snapshot(), start_host()
    register(kube, [each.name for each in account.instances[:2]])
    put_slice(kube, "web-1", PODS[:2], ports=[80, 443])
    web = create_service(kube, kind)

    def wait_for(ports, which):
        wanted = {each: kind.targets(account, each, which) for each in ports}
        eventually(lambda: forwarding(balancer(aws, web)) == wanted, f"traffic to go to {wanted}")

    assert eventually(lambda: ingress(kube.get("services", "web"))) == [balancer(aws, web).dns_name]
    wait_for([80], [0, 1])

    kube.patch("services", "web", {"spec": {"ports": [entry(443)]}})
    wait_for([443], [0, 1])

    # Both Nodes and endpoints change. Each kind follows its own.
    register(kube, [each.name for each in account.instances[2:]])
    kube.patch("nodes", account.instances[0].name, {"metadata": {"labels": {EXCLUDED: ""}}})
    put_slice(kube, "web-1", PODS[1:], ports=[80, 443])
    wait_for([443], [1, 2])

    def probe():
        made = balancer(aws, web)
        return str(made.health if kind is CLASSIC else made.listeners[443].group.health)

    change = {
        "metadata": {"annotations": {f"{PREFIX}healthcheck-interval": "77"}},
        "spec": {"externalTrafficPolicy": "Local"},
    }
    check_port = kube.patch("services", "web", change)["spec"]["healthCheckNodePort"]
    eventually(lambda: ": 77" in probe() and (kind.ip_targets or str(check_port) in probe()))

    def quiet():
        """Whether a whole sync passes with no write."""
        before = len(aws.calls_to("DescribeLoadBalancerAttributes")), len(aws.writes)
        eventually(lambda: len(aws.calls_to("DescribeLoadBalancerAttributes")) >= before[0] + 2)
        return len(aws.writes) == before[1]

    host.stop()
    host = start_host("--drift-check-period=1s")
    eventually(quiet)
    host.stop()
    with no_writes(aws):
        start_host("--drift-check-period=1s")
        assert quiet()

    assert warnings(kube, "web") == []
    kube.delete("services", "web")
    eventually(lambda: kube.find("services", "web") is None)
    assert aws.snapshot() == empty


def test_endpoints_come_from_all_of_a_services_slices(aws, account, kube, start_host):
    add_pods(account)
    start_host()
    register(kube, [each.name for each in account.instances])
    web = create_service(kube, NLB_IP)

    def wait_for(*which):
        wanted = {80: NLB_IP.targets(account, which=which)}
        eventually(lambda: forwarding(balancer(aws, web)) == wanted, f"traffic to go to {wanted}")

    wait_for()
    put_slice(kube, "web-1", PODS[:2])
    put_slice(kube, "web-2", PODS[1:], ready=True)
    wait_for(0, 1, 2)
    put_slice(kube, "web-2", PODS[2:], ready=False, serving=True, terminating=True)
    wait_for(0, 1)
    kube.delete("endpointslices", "web-1")
    wait_for()


def test_without_the_right_to_read_slices_only_ip_targets_wait(aws, account, kube, start_host):
    add_pods(account)
    put_slice(kube, "web-1", PODS)
    web = create_service(kube, NLB_IP)
    host = start_host()
    register(kube, [each.name for each in account.instances])
    eventually(lambda: ingress(kube.get("services", "web")))
    host.stop()

    start_host(rules=HOST_RULES)
    kube.create(harness.service("classic"))
    eventually(lambda: ingress(kube.get("services", "classic")))
    assert forwarding(balancer(aws, web)) == {80: NLB_IP.targets(account)}


def test_mistakes_in_annotations_become_events(aws, account, kube, start_host):
    start_host()
    register(kube, [each.name for each in account.instances])
    with no_writes(aws):
        create_service(kube, CLASSIC, {"healthcheck-interval": "1", "interal": "true"})
        eventually(lambda: len(warnings(kube, "web")) >= 2)
    bad = [text for text in warnings(kube, "web") if f"{PREFIX}healthcheck-interval" in text]
    assert "5" in bad[0] and "300" in bad[0]
    assert any("did you mean" in text.lower() for text in warnings(kube, "web"))

    mended = {"healthcheck-interval": "30", "interal": None, "internal": "true"}
    kube.patch("services", "web", {"metadata": {"annotations": spelled_out(mended)}})
    (address,) = eventually(lambda: ingress(kube.get("services", "web")))
    assert address.startswith("internal-")


def test_a_service_of_the_load_balancer_controller_gets_one_event(aws, account, kube, start_host):
    start_host()
    register(kube, [each.name for each in account.instances])
    with no_writes(aws):
        create_service(kube, CLASSIC, {"type": "external"})
        (event,) = eventually(lambda: kube.events("web", "ImplementedElsewhere"))
        assert "hawser/aws-nlb" in event["message"]
        assert ingress(kube.get("services", "web")) == []
        kube.delete("services", "web")
        eventually(lambda: kube.find("services", "web") is None)


@pytest.mark.parametrize("failure", [Failure.DENIED, Failure.THROTTLED], ids=lambda f: f.value)
def test_denied_or_throttled_calls_delete_no_node(aws, account, kube, start_host, failure):
    _, alive, ended = account.instances
    start_host("--node-monitor-period=200ms", "--node-not-found-grace=0s")
    register(kube, [each.name for each in account.instances])

    fault = aws.inject(Fault(failure, times=None))
    aws.compute.forget(ended.id)
    for instance in (alive, ended):
        kube.set_ready(instance.name, "Unknown")
    # More than the plugin's own retries, so the host has had a failed answer and asked again.
    eventually(lambda: fault.fired > 4)
    assert len(kube.list("nodes")) == 3

    # The same host does delete a Node once the cloud answers, and only the right one.
    aws.faults.clear()
    eventually(lambda: kube.find("nodes", ended.name) is None)
    assert len(kube.list("nodes")) == 2


@pytest.mark.full
@pytest.mark.parametrize("with_ids", [True, False], ids=["by-provider-id", "by-name"])
def test_a_thousand_nodes_take_at_most_twenty_calls(aws, account, kube, start_host, with_ids):
    nodes = [
        harness.node(each.name, provider_id=each.provider_id if with_ids else "")
        for each in account.add_instances(1000)
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(kube.create, nodes))
    start_host()
    selector = {"labelSelector": "!topology.kubernetes.io/zone", "limit": "1"}
    eventually(lambda: not kube.list("nodes", **selector), timeout=400)
    eventually(lambda: not any(map(has_taint, kube.list("nodes"))))
    assert len(aws.calls_to("DescribeInstances")) <= 20
