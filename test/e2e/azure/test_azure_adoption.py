"""hawser-azure adopts what cloud-provider-azure built in `./dev test upstream`, with no write."""

import pytest

from clouds.azure import view
from clouds.azure.scenarios import SCENARIOS, seed
from clouds.core.checks import no_writes
from clouds.core.driver import until_done
from upstream.azure import recording


@pytest.mark.parametrize("name", SCENARIOS)
def test_adoption(azure, nodes, start, name):
    seed(azure.account)
    scenario = SCENARIOS[name]
    theirs = recording.replay(azure, name)
    plugin = start(**scenario.settings)
    with no_writes(azure):
        assert [each.ingress for each in plugin.ensure_all(scenario.services, nodes)] == theirs
        until_done(plugin.routing(nodes, creates=recording.routes(azure)))
    for web in scenario.services:
        plugin.delete(web)
    assert (view.resources(azure, "loadbalancers"), view.admitted(azure)) == ({}, set())
    assert view.resources(azure, "publicipaddresses").keys() == {"mine", "mine6"}
