"""Fixtures for the tests of the HTTPS endpoint, logs and traces."""

import pytest

from e2e.serving.client import wait_for_status
from harness import instance


@pytest.fixture
def inventory(rig):
    return rig.inventory([instance("node-1")])


@pytest.fixture
def start_serving(start_local, inventory):
    """Starts a host with hawser-local, and waits until it is ready."""

    def start(*args, **options):
        host = start_local(inventory, *args, serve=True, **options)
        wait_for_status(host, "/readyz", 200)
        return host

    return start
