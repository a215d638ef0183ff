"""The simulated Azure, and hawser-azure running against it."""

from contextlib import closing

import pytest

from clouds.azure.plugin import start_plugin
from clouds.azure.simulator import Azure
from clouds.core.driver import Driver


@pytest.fixture(scope="session")
def azure_simulator():
    with closing(Azure()) as simulator:
        yield simulator


@pytest.fixture
def azure(azure_simulator):
    with azure_simulator.for_one_test():
        yield azure_simulator


@pytest.fixture
def nodes(azure):
    return azure.account.nodes


@pytest.fixture
def start(azure, rig, close_later):
    """Takes what `start_plugin` does, and returns a Driver."""

    def started(*args, **settings):
        return close_later(Driver(start_plugin(azure, rig, *args, **settings)))

    return started


@pytest.fixture
def plugin(start):
    return start()
