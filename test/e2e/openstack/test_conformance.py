"""hawser-openstack passes hawser-conformance."""

import pytest

from clouds.openstack.account import ZONE
from clouds.openstack.rigging import GROUPS, OVN, spelled_out
from clouds.openstack.store import REGION
from conformance.run import conform
from harness import program


def make_fixture(account):
    account.add_machine(status="SHUTOFF")
    disk = {"source": "csi", "driver": "cinder.csi.openstack.org"}
    return {
        "instances": [
            {
                "name": each.name,
                "providerID": each.provider_id,
                "state": "stopped" if each.server["status"] == "SHUTOFF" else "running",
                "type": "m1.large",
                "zone": ZONE,
                "region": REGION,
                "addresses": [{"type": "InternalIP", "address": ip} for ip in each.addresses],
            }
            for each in account.machines
        ],
        "absentProviderID": "openstack:///00000000-0000-4000-8000-0000000#####",
        "malformedProviderID": "openstack:///nonsense",
        "loadBalancer": {"invalidAnnotations": spelled_out({"connection-limit": "many"})},
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24", "fd01:1::/64"]},
        "volumes": [
            {**disk, "id": account.volume["id"], "zones": ["disks-1"], "region": REGION},
            {**disk, "id": "missing", "absent": True},
        ],
    }


def check(rig, cloud, lines, *flags, resources=None):
    socket, config = rig.socket_path(), rig.write("cloud.conf", cloud.config(*lines))
    command = [program("hawser-openstack"), f"--socket={socket}", f"--cloud-config={config}"]
    fixture = make_fixture(cloud.account)
    return conform(
        rig, fixture, socket, *flags, command=command, resources=resources, outage=cloud.outage
    )


def test_it_passes(rig, cloud):
    report = check(rig, cloud, [], "--nodes=300")
    assert {"lb.other-uid", "instances.outage", "route.dual-stack"} <= report.named("passed")


@pytest.mark.full
@pytest.mark.parametrize("lines", [[GROUPS], [*OVN, GROUPS]], ids=["amphora", "ovn"])
def test_it_passes_and_leaks_nothing(rig, cloud, lines):
    assert "lb.leaks" in check(rig, cloud, lines, resources=cloud.snapshot).named("passed")
