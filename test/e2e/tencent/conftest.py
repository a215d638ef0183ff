"""The simulated Tencent Cloud, and hawser-tencent running against it."""

import pytest

from clouds.core.driver import Driver
from clouds.tencent.simulator import Tencent
from e2e.tencent.objects import nodes_of


@pytest.fixture(scope="session")
def tencent_simulator():
    simulator = Tencent()
    yield simulator
    simulator.close()


@pytest.fixture
def cloud(tencent_simulator):
    with tencent_simulator.for_one_test():
        yield tencent_simulator


@pytest.fixture
def instances(cloud):
    return cloud.account.instances


@pytest.fixture
def nodes(instances):
    return nodes_of(instances)


@pytest.fixture
def start_plugin(cloud, rig, close_later):
    """Starts hawser-tencent, with `changes` to the usual config, which is in "config.json"."""

    def start(*args, env=None, **changes):
        path = rig.write("config.json", cloud.config(**changes))
        return close_later(Driver(rig.plugin("tencent", path, *args, env=env)))

    return start


@pytest.fixture
def plugin(start_plugin):
    return start_plugin()
