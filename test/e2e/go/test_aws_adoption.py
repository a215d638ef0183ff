"""hawser-aws adopts what cloud-provider-aws built in `./dev test upstream`, with no write."""

from contextlib import closing

import pytest

from clouds.aws import policies
from clouds.aws.simulator import Aws
from clouds.core.checks import no_writes
from clouds.core.driver import Driver
from upstream.aws import recording
from upstream.aws.scenarios import SCENARIOS
from upstream.aws.steps import clear, sync


@pytest.fixture(scope="module")
def aws_simulator():
    with closing(Aws(policies.documented())) as simulator:
        yield simulator


@pytest.fixture
def aws(aws_simulator):
    with aws_simulator.for_one_test():
        yield aws_simulator


@pytest.mark.parametrize("name", SCENARIOS)
def test_adoption(aws, rig, name):
    scenario = SCENARIOS[name]
    services, empty = scenario.services(aws.account), aws.snapshot()
    recording.replay(aws, name)
    built = aws.snapshot()
    balancers = built["classics"] | built["balancers"]
    config = rig.write("cloud.conf", aws.config(*scenario.config))

    with closing(Driver(rig.plugin("aws", config, env=aws.environment()))) as plugin:
        with no_writes(aws):
            published = sync(aws, plugin, services)
        assert sorted(published) == sorted([each.dns_name] for each in balancers.values())
        clear(aws, plugin, services)
    assert aws.snapshot() == empty
