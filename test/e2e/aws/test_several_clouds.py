"""One cluster with AWS, two sites of hawser-local and a machine that belongs to no cloud."""

import json

import pytest

from clouds.core.checks import no_writes
from e2e.steps import (
    OWNER,
    PROVIDER,
    annotate,
    finalizers,
    initialized_node,
    names,
    serve,
    touch,
    versions,
    wait_for_event,
    wait_for_ingress,
    wait_for_warning,
    wait_until_gone,
    wait_until_initialized,
)
from harness import (
    CLEANUP_FINALIZER,
    consistently,
    eventually,
    free_port,
    ingress,
    instance,
    node,
    service,
)

QUICK = (
    "--leader-elect=false",
    "--node-monitor-period=200ms",
    "--node-not-found-grace=1s",
    "--cluster-cidr=10.244.0.0/16",
)


class Site:
    """A hawser-local with one machine. All sites share the prefix local://."""

    def __init__(self, rig, name):
        self.inventory = rig.inventory([instance(f"{name}-1", region=name)])
        self.plugin = rig.plugin("local", self.inventory.path, name=name)

    def holdings(self):
        """Returns its routes, and the backends of each load balancer."""
        state = json.loads(self.inventory.state_file.read_text())
        return (
            {route["destination"]: route["node"] for route in state["routes"]},
            {
                b["service"].removeprefix("default/"): [e["node"] for e in b["backends"]]
                for b in state["loadBalancers"]
            },
        )


class Clouds:
    def __init__(self, aws, kube, rig):
        self.aws, self.kube, self.rig = aws, kube, rig
        self.machine = aws.account.instances[0]
        self.amazon = rig.plugin("aws", rig.write("aws.conf", aws.config()), env=aws.environment())
        self.east, self.west = Site(rig, "east"), Site(rig, "west")
        self.host = None
        kube.create(node(self.machine.name, pod_cidrs=["10.244.0.0/24"]))
        kube.create(node("east-1", pod_cidrs=["10.244.1.0/24"]))
        kube.create(node("west-1", pod_cidrs=["10.244.2.0/24"], provider_id="local://i-west-1"))
        kube.create(
            initialized_node("metal", "metal://1", ready="Unknown", pod_cidrs=["10.244.3.0/24"])
        )
        self.metal = versions(kube, "nodes", "metal")
        self.start("aws")
        for name in (self.machine.name, "east-1", "west-1"):
            wait_until_initialized(kube, name)
        serve(kube, "by-default")
        serve(kube, "by-annotation", ports=[free_port()], annotations={PROVIDER: "east"})
        serve(kube, "by-class", ports=[free_port()], loadBalancerClass="hawser/west")
        self.settled = [
            ({"10.244.0.0/24": self.machine.id}, [{self.machine.id}]),
            ({"10.244.1.0/24": "east-1"}, {"by-annotation": ["east-1"]}),
            ({"10.244.2.0/24": "west-1"}, {"by-class": ["west-1"]}),
        ]
        self.wait_until_settled()

    def start(self, default, *more):
        if self.host:
            assert self.host.stop() == 0
        flags = [plugin.flag for plugin in (self.amazon, self.east.plugin, self.west.plugin)]
        self.host = self.rig.host(*QUICK, f"--cloud-provider={default}", *flags, *more)

    def holdings(self):
        with self.aws.paused():
            routes = self.aws.view.routes()[self.aws.account.route_table]
            backends = [set(each.instances) for each in self.aws.view.classics().values()]
        pods = {cidr: target for cidr, target in routes.items() if cidr.startswith("10.244.")}
        return [(pods, backends), self.east.holdings(), self.west.holdings()]

    def is_settled(self):
        assert self.holdings() == self.settled
        assert versions(self.kube, "nodes", "metal") == self.metal
        return True

    def wait_until_settled(self):
        self.host.wait_until(self.is_settled, "each cloud to hold its own and no more")


@pytest.fixture
def clouds(aws, kube, rig):
    yield Clouds(aws, kube, rig)
    rig.close()


def test_each_object_reaches_only_its_owner_whatever_the_default(aws, kube, clouds):
    owners = {
        n["metadata"]["name"]: n["metadata"]["labels"].get(PROVIDER) for n in kube.list("nodes")
    }
    assert owners == {clouds.machine.name: "aws", "east-1": "east", "west-1": "west", "metal": None}

    with no_writes(aws):
        clouds.start("east")
        for name in ("by-default", "by-annotation", "by-class"):
            clouds.host.wait_for_log(f'Ensured load balancer service="default/{name}"')
        annotate(kube, "services", "by-default", {PROVIDER: "eats"})
        wait_for_warning(kube, "by-default", "not attached")
        assert clouds.is_settled()

    ports = [{"name": "http", "port": free_port()}]
    kube.patch(
        "services",
        "by-default",
        {"metadata": {"annotations": {PROVIDER: "west"}}, "spec": {"ports": ports}},
    )
    clouds.settled[0][1].clear()
    clouds.settled[2][1]["by-default"] = ["west-1"]
    clouds.wait_until_settled()
    eventually(lambda: ingress(kube.get("services", "by-default"))[0].startswith("127."))
    assert kube.get("services", "by-default")["metadata"]["annotations"][OWNER] == "west"
    assert not [name for name in aws.view.groups() if name.startswith("k8s-elb-")]


def test_a_hung_plugin_delays_nothing_of_the_others(aws, kube, clouds):
    # The host gives up on no call within this test, so what waited behind one would never come.
    clouds.start("aws", "--plugin-call-timeout=1h")
    clouds.host.wait_for_log("Ensured load balancer", count=3)
    clouds.west.inventory.settings["latency"] = "1h"
    clouds.west.inventory.save()
    clouds.west.plugin.wait_for_log("Reloaded the config")
    touch(kube, "services", "by-class")
    kube.set_ready("west-1", "Unknown")
    second = aws.account.instances[1]

    kube.create(node(second.name, provider_id=second.provider_id, pod_cidrs=["10.244.4.0/24"]))
    kube.create(service("new", ports=[free_port()], annotations={PROVIDER: "east"}))

    wait_until_initialized(kube, second.name)
    wait_for_ingress(kube, "new")
    clouds.settled[0] = (
        {**clouds.settled[0][0], "10.244.4.0/24": second.id},
        [{clouds.machine.id, second.id}],
    )
    clouds.settled[1][1]["new"] = ["east-1"]
    clouds.wait_until_settled()
    assert not clouds.host.lines("Error syncing load balancer")
    assert kube.find("nodes", "west-1")


def test_one_more_plugin_with_the_same_prefix_drops_nothing(kube, rig, clouds):
    before = names(kube, "nodes")
    for name in ("east-1", "west-1"):  # As if they had joined while theirs was the only plugin.
        kube.patch("nodes", name, {"metadata": {"labels": {PROVIDER: None}}})
    kube.set_ready("east-1", "Unknown")
    socket = rig.socket_path("north")

    clouds.start("aws", f"--plugin=north={socket}")
    clouds.host.wait_for_log("Ensured load balancer", count=3)
    consistently(clouds.is_settled, duration=2)

    rig.plugin("local", rig.inventory([instance("north-1")]).path, name="north", socket=socket)
    eventually(lambda: kube.get("nodes", "east-1")["metadata"]["labels"][PROVIDER] == "east")
    consistently(clouds.is_settled)
    assert names(kube, "nodes") == before


def test_credentials_for_an_empty_account_do_no_harm(aws, kube, clouds):
    second = aws.account.instances[1]
    kube.create(node(second.name, provider_id=second.provider_id))
    wait_until_initialized(kube, second.name)
    assert clouds.host.stop() == 0
    kube.set_ready(second.name, "Unknown")
    serving, before = ingress(kube.get("services", "by-default")), names(kube, "nodes")
    kube.create(
        service("leaving")
        | {
            "metadata": {
                "name": "leaving",
                "annotations": {OWNER: "aws"},
                "finalizers": [CLEANUP_FINALIZER],
            }
        }
    )
    kube.delete("services", "leaving")
    aws.reset()
    aws.ec2.terminate_instances(InstanceIds=[each.id for each in aws.account.instances])
    clouds.rig.write("aws.conf", aws.config())
    clouds.amazon.start()

    with no_writes(aws):
        clouds.host.start()
        wait_for_event(kube, clouds.machine.name, "PluginBlind", "aws")
        for name in ("by-default", "leaving"):
            wait_for_warning(kube, name, "finds none")
        kube.delete("services", "by-annotation")
        wait_until_gone(kube, "services", "by-annotation")
        consistently(lambda: names(kube, "nodes") == before, duration=2)

    assert finalizers(kube, "leaving") == [CLEANUP_FINALIZER]
    assert ingress(kube.get("services", "by-default")) == serving
