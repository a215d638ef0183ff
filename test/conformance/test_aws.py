"""hawser-aws passes, on the simulated AWS, with each kind of load balancer."""

import pytest

from clouds.aws import policies
from clouds.aws.backend import REGION
from clouds.aws.simulator import Aws
from conformance.run import conform
from e2e.aws.kinds import KINDS, PODS, add_pods, spelled_out
from harness import program


@pytest.fixture
def aws():
    simulator = Aws(policies.documented())
    yield simulator
    simulator.close()
    assert simulator.violations == []
    assert simulator.identity.denied == []


def make_fixture(aws, kind):
    account = aws.account
    add_pods(account)
    stopped, terminated = account.add_instances(2)
    aws.ec2.stop_instances(InstanceIds=[stopped.id])
    aws.ec2.terminate_instances(InstanceIds=[terminated.id])
    zone = account.instances[0].zone
    volume = aws.ec2.create_volume(AvailabilityZone=zone, Size=1)["VolumeId"]
    disk = {"source": "csi", "driver": "ebs.csi.aws.com"}

    def entry(instance, state="running"):
        return {
            "name": instance.name,
            "providerID": instance.provider_id,
            "state": state,
            "type": "m5.large",
            "zone": instance.zone,
            "region": REGION,
            "addresses": [{"type": "InternalIP", "address": instance.address}],
        }

    return {
        "instances": [
            *map(entry, account.instances),
            entry(stopped, "stopped"),
            entry(terminated, "terminated"),
        ],
        "absentProviderID": f"aws:///{zone}/i-0fffffffffff#####",
        "malformedProviderID": f"aws:///{zone}/nonsense",
        "loadBalancer": {
            "class": kind.load_balancer_class,
            "annotations": spelled_out(kind.annotations),
            "invalidAnnotations": spelled_out({"healthcheck-interval": "often"}),
            "endpoints": [
                {"address": pod, "node": instance.name}
                for pod, instance in zip(PODS, account.instances, strict=True)
            ],
        },
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24"]},
        "volumes": [
            {**disk, "id": volume, "zones": [zone], "region": REGION},
            {**disk, "id": "vol-0ffffffffffffffff", "absent": True},
        ],
    }


def check(rig, aws, kind, resources=None):
    socket = rig.socket_path()
    config = rig.write("cloud.conf", aws.config())
    return conform(
        rig,
        make_fixture(aws, kind),
        socket,
        command=[program("hawser-aws"), f"--socket={socket}", f"--cloud-config={config}"],
        env=aws.environment(),
        resources=resources,
        outage=aws.outage,
    )


def test_aws_passes(rig, aws):
    report = check(rig, aws, KINDS[0])
    assert {"lb.restart-mid-create", "instances.outage", "volume.known"} <= report.named("passed")


@pytest.mark.full
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_each_kind_passes_and_leaks_nothing(rig, aws, kind):
    report = check(rig, aws, kind, resources=aws.snapshot)
    assert "lb.leaks" in report.named("passed")
