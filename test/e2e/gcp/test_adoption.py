"""Takes over what cloud-provider-gcp was recorded to build. test/upstream/gcp runs it live."""

import pytest

from clouds.core.checks import no_writes
from e2e.gcp.balancers import assert_serves, rule_of, web
from upstream.gcp.scenarios import SCENARIOS, clear, restore, sync


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_takeover_writes_nothing(gcp, plugin, name):
    services = SCENARIOS[name]
    restore(gcp, name)
    with no_writes(gcp):
        assert sync(gcp, plugin, services) == [
            [rule_of(gcp, each)["IPAddress"]] for each in services
        ]
    clear(gcp, plugin, services)
    assert gcp.snapshot() == {}


def test_the_shared_rule_is_widened_for_a_new_address(gcp, plugin):
    restore(gcp, "external")
    plugin.ensure(web("external", "new"), gcp.nodes)
    assert_serves(gcp, web("external", "new"), gcp.nodes)
