"""The simulated Alibaba Cloud, and hawser-alibaba running against it."""

import pytest

from clouds.alibaba.simulator import Alibaba
from e2e.alibaba import world


@pytest.fixture(scope="session")
def alibaba_simulator():
    simulator = Alibaba()
    yield simulator
    simulator.close()


@pytest.fixture
def cloud(alibaba_simulator):
    """The seeded account, under the manual's policy."""
    with alibaba_simulator.for_one_test():
        yield alibaba_simulator


@pytest.fixture
def start_plugin(cloud, rig, close_later):
    return lambda *args, **options: close_later(world.start(rig, cloud, *args, **options))


@pytest.fixture
def plugin(start_plugin):
    return start_plugin()


@pytest.fixture
def nodes(cloud):
    return world.nodes_of(cloud)


@pytest.fixture(params=world.KINDS, ids=str)
def kind(request):
    return request.param
