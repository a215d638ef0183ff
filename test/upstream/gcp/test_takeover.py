"""Each plugin takes over what the other built."""

import os

import pytest

from clouds.core.checks import no_writes
from clouds.gcp import driver
from upstream.gcp import scenarios
from upstream.gcp.scenarios import SCENARIOS, clear, sync

# The provider gives each operation at least a second.
pytestmark = [pytest.mark.parametrize("name", SCENARIOS), pytest.mark.timeout(400)]


def test_we_take_over_with_no_write_and_the_recording_holds(gcp, rig, config, start_upstream, name):
    services = SCENARIOS[name]
    addresses = sync(gcp, start_upstream(services), services)
    if os.environ.get("HAWSER_RECORD"):
        scenarios.path_of(name).write_text(scenarios.record(gcp))
    assert scenarios.record(gcp) == scenarios.path_of(name).read_text()

    ours = driver.start(rig, gcp, config)
    with no_writes(gcp):
        assert sync(gcp, ours, services) == addresses
    clear(gcp, ours, services)
    assert gcp.snapshot() == {}


def test_upstream_takes_ours_back(gcp, rig, config, start_upstream, name):
    services = SCENARIOS[name]
    addresses = sync(gcp, driver.start(rig, gcp, config), services)
    before, start = gcp.snapshot(), len(gcp.writes)

    theirs = start_upstream(services)
    assert sync(gcp, theirs, services) == addresses
    # It reserves and releases the address in every sync.
    assert {call.action for call in gcp.writes[start:]} == {"addresses.insert", "addresses.delete"}
    assert gcp.snapshot() == before
    clear(gcp, theirs, services)
    assert gcp.snapshot() == {}
