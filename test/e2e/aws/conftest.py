"""The simulated AWS, and hawser-aws running against it."""

import itertools

import pytest

from clouds.aws import policies
from clouds.aws.metadata import ContainerCredentials, Imds
from clouds.aws.simulator import Aws
from clouds.core.driver import Driver
from e2e.aws.kinds import KINDS, add_pods


@pytest.fixture
def aws(aws_simulator):
    """The seeded account, under the manual's IAM policy, which must allow all that is asked."""
    with aws_simulator.for_one_test():
        yield aws_simulator
    if aws_simulator.identity.policy == policies.documented():
        assert aws_simulator.identity.denied == [], "the manual's policy lacks these"


@pytest.fixture(scope="session")
def aws_simulator():
    simulator = Aws(policies.documented())
    yield simulator
    simulator.close()


@pytest.fixture
def account(aws):
    return aws.account


@pytest.fixture
def start_plugin(aws, rig, close_later):
    """Starts hawser-aws and returns its Driver.

    Lines are added to the usual config, or `config` replaces it; the first plugin's file is
    "cloud-0.conf" in the rig's folder. `env` changes the environment.
    """
    numbers = itertools.count()

    def start(*lines, config=None, env=None, args=()):
        text = aws.config(*lines) if config is None else config
        path = rig.write(f"cloud-{next(numbers)}.conf", text)
        return close_later(Driver(rig.plugin("aws", path, *args, env=aws.environment(env))))

    return start


@pytest.fixture
def plugin(start_plugin):
    return start_plugin()


@pytest.fixture
def imds(aws):
    """The metadata service of the account's first instance."""
    fake = Imds(aws.identity, aws.account.instances[0].id)
    yield fake
    fake.close()


@pytest.fixture
def container(aws):
    fake = ContainerCredentials(aws.identity)
    yield fake
    fake.close()


@pytest.fixture(params=KINDS, ids=str)
def kind(request, account):
    """Each kind of load balancer in turn, with the Pods that IP targets need."""
    add_pods(account)
    return request.param
