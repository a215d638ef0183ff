"""hawser-tencent passes hawser-conformance."""

import pytest

from clouds.tencent.account import DISK, DISK_ZONE, REGION, SUBNET
from conformance.run import conform
from e2e.tencent.objects import spelled_out
from harness import program


@pytest.mark.parametrize(
    "annotations",
    [
        {},
        pytest.param(
            {"type": "private", "type-internal-subnet-id": SUBNET}, marks=pytest.mark.full
        ),
    ],
    ids=["public", "private"],
)
def test_it_conforms(cloud, rig, instances, annotations):
    stopped, terminated = cloud.account.add_instances(2)
    stopped.state, terminated.state = "STOPPED", "TERMINATING"
    disk = {"source": "csi", "driver": "com.tencent.cloud.csi.cbs"}
    fixture = {
        "instances": [
            {
                "name": each.address,
                "providerID": each.provider_id,
                "state": each.state.lower().replace("terminating", "terminated"),
                "type": "S5.MEDIUM4",
                "zone": each.zone,
                "region": REGION,
                "addresses": [{"type": "InternalIP", "address": each.address}],
            }
            for each in instances
        ],
        "absentProviderID": f"tencentcloud:///{REGION}-3/ins-fff#####",
        "malformedProviderID": f"tencentcloud:///{REGION}-3/nonsense",
        "loadBalancer": {
            "annotations": spelled_out(annotations),
            "invalidAnnotations": spelled_out({"kind": "clasic"}),
        },
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24"]},
        "volumes": [
            {**disk, "id": DISK, "zones": [DISK_ZONE], "region": REGION},
            {**disk, "id": "disk-ffffffff", "absent": True},
        ],
    }
    socket, config = rig.socket_path(), rig.write("config.json", cloud.config())
    command = [program("hawser-tencent"), f"--socket={socket}", f"--cloud-config={config}"]
    options = {"command": command, "resources": cloud.snapshot, "outage": cloud.outage}
    report = conform(rig, fixture, socket, "--skip=route.delete", **options)
    assert {"lb.leaks", "instances.outage", "volume.known"} <= report.named("passed")

    # This case routes two IPv4 ranges to one Node, which the cloud refuses and no host asks for.
    cloud.account.one_range_per_gateway = False
    report = conform(rig, fixture, socket, "--run=route.delete", **options)
    assert "route.delete" in report.named("passed")
