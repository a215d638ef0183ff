"""cloud-provider-aws, running against the simulated AWS."""

import time

import pytest

from clouds.aws import policies
from clouds.aws.metadata import Imds
from clouds.aws.simulator import Aws
from harness import rule
from upstream.providers import Provider

PROVIDER = Provider("aws", endpoints=["AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"])


class DistantAws(Aws):
    """AWS's Go SDK may drop a reply that comes at once, and repeat a write that took effect."""

    def execute(self, call):
        time.sleep(0.02)
        return super().execute(call)


@pytest.fixture(scope="session")
def aws_simulator():
    simulator = DistantAws(policies.allow("*"))
    yield simulator
    simulator.close()


@pytest.fixture
def aws(aws_simulator):
    aws_simulator.reset()
    aws_simulator.violations.clear()
    yield aws_simulator
    assert aws_simulator.violations == []


@pytest.fixture
def start_upstream(aws, cluster, rig):
    """Lines are added to the usual config."""
    imds = Imds(aws.identity, aws.account.instances[0].id)
    identity = cluster.identity("provider", [rule("nodes", "list watch")])

    def start(*lines):
        env = aws.environment(imds.environment())
        return PROVIDER.start(rig, aws.config(*lines), env=env, kubeconfig=identity.kubeconfig)

    yield start
    rig.close()
    imds.close()


@pytest.fixture
def start_ours(aws, rig):
    def start(*lines):
        return rig.plugin("aws", rig.write("ours.conf", aws.config(*lines)), env=aws.environment())

    return start
