"""Fixtures for the tests of the host's behaviour."""

from contextlib import ExitStack, closing

import pytest

from e2e.scripted import ScriptedPlugin

USUAL_FLAGS = (
    "--node-monitor-period=100ms",
    "--node-not-found-grace=1s",
    "--cluster-cidr=10.244.0.0/16,fd00:244::/56",
)


@pytest.fixture
def close_later(rig):
    """Returns what it is given, and closes that after the test, while the rig still runs."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def scripted(cluster, rig):
    """Makes scripted plugins. The test fails if a host breaks the protocol with any of them."""
    made = []

    def make(name="sim", *, start=True, **description):
        made.append(ScriptedPlugin(name, rig.socket_path(name), **description))
        if start:
            made[-1].start()
        return made[-1]

    yield make
    for plugin in made:
        plugin.stop()
    assert [fault for plugin in made for fault in plugin.violations] == []


@pytest.fixture
def sim(scripted):
    """A scripted plugin with every capability."""
    return scripted()


@pytest.fixture
def start_host(rig):
    """Starts a host with these plugins and flags. The first plugin is the default."""

    def start(*args, **options):
        plugins = [arg for arg in args if isinstance(arg, ScriptedPlugin)]
        default = [f"--cloud-provider={plugin.name}" for plugin in plugins[:1]]
        flags = [getattr(arg, "flag", arg) for arg in args]
        return rig.host(*USUAL_FLAGS, *default, *flags, **options)

    return start


@pytest.fixture
def start_local(start_host):
    """Starts a host with hawser-local as its supervised child."""

    def start(inventory, *args, **options):
        config = f"--cloud-config={inventory.path}"
        return start_host("--cloud-provider=local", config, *args, **options)

    return start
