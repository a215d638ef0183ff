"""Each simulated cloud in turn."""

from contextlib import ExitStack, closing

import pytest

from e2e.hostile.sites import SITES


@pytest.fixture(scope="session")
def simulator_of():
    """Makes each cloud when it is first asked for."""
    made = {}
    with ExitStack() as stack:

        def simulator(name):
            if name not in made:
                made[name] = stack.enter_context(closing(SITES[name].simulate()))
            return made[name]

        yield simulator


@pytest.fixture(params=SITES)
def site(request, simulator_of, rig):
    with simulator_of(request.param).for_one_test() as cloud, ExitStack() as cleanup:
        yield SITES[request.param](cloud, rig, cleanup)
        rig.close()
