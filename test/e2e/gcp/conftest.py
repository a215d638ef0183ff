"""The simulated Google Cloud, and hawser-gcp running against it."""

import re

import pytest

from clouds.gcp import driver
from clouds.gcp.simulator import Gcp, permission_for
from tools import paths


@pytest.fixture(scope="session")
def gcp_simulator():
    simulator = Gcp()
    yield simulator
    simulator.close()


@pytest.fixture(scope="session")
def documented_permissions():
    page = (paths.ROOT / "docs/providers/gcp.md").read_text()
    return {
        f"compute.{resource}.{verb}"
        for resource, verbs in re.findall(
            r"`(\w+)\.\{?([\w,]+)\}?`", page.split("## Permissions")[1]
        )
        for verb in verbs.split(",")
    }


@pytest.fixture
def gcp(gcp_simulator, documented_permissions):
    """The seeded project. The manual must list each permission that a test's calls need."""
    with gcp_simulator.for_one_test():
        yield gcp_simulator
    assert {permission_for(call.action) for call in gcp_simulator.calls} <= documented_permissions


@pytest.fixture
def start_plugin(gcp, rig, close_later):
    """Lines are added to the usual config, or `config` replaces it."""

    def start(*lines, config=None, env=None, args=()):
        return close_later(driver.start(rig, gcp, config or gcp.config(*lines), *args, env=env))

    return start


@pytest.fixture
def plugin(start_plugin):
    return start_plugin()
