"""The simulated OpenStack, and hawser-openstack running against it."""

import pytest

from clouds.core.driver import Driver
from clouds.openstack.rigging import Controller, start_plugin, watched
from clouds.openstack.simulator import OpenStack


@pytest.fixture(scope="session")
def openstack_simulator():
    simulator = OpenStack()
    yield simulator
    simulator.close()


@pytest.fixture
def cloud(openstack_simulator):
    with watched(openstack_simulator):
        yield openstack_simulator


@pytest.fixture
def account(cloud):
    return cloud.account


@pytest.fixture
def start(cloud, rig, close_later):
    """Returns a Controller. Lines go on from [LoadBalancer], or `config` replaces the file."""

    def started(*lines, config=None, args=(), env=None):
        plugin = start_plugin(rig, config or cloud.config(*lines), *args, env=env)
        return Controller(cloud, close_later(Driver(plugin)))

    return started


@pytest.fixture
def ccm(start):
    return start()
