"""cloud-provider-aws, running against the simulated AWS."""

import time

import pytest

from clouds.aws import policies
from clouds.aws.metadata import Imds
from clouds.aws.simulator import Aws
from harness import rule
from upstream.providers import Provider

PROVIDER = Provider("aws", endpoints=["AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"])


class AwsForUpstream(Aws):
    def execute(self, call):
        # AWS's Go SDK may drop a reply that comes at once, and repeat a write that took effect.
        time.sleep(0.02)
        # The provider joins look-ups without removing repeats, which moto cannot bear.
        if "InstanceIds" in call.params:
            call.params["InstanceIds"] = list(dict.fromkeys(call.params["InstanceIds"]))
        return super().execute(call)


@pytest.fixture(scope="session")
def aws_simulator():
    simulator = AwsForUpstream(policies.allow("*"))
    yield simulator
    simulator.close()


@pytest.fixture
def aws(aws_simulator):
    with aws_simulator.for_one_test():
        yield aws_simulator


@pytest.fixture
def start_upstream(aws, cluster, rig):
    """Lines are added to the usual config."""
    # It leaks a target group that is still held just after its load balancer is deleted.
    aws.compute.release_lag = 0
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
