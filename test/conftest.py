"""The fixtures that all pytest suites share, and the choice of long tests."""

import hashlib
import os

import pytest

# gRPC's fork handlers only add noise and delay to a fork that is followed by exec.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

from harness import ControlPlane, Rig
from tools import golang

FULL_SAMPLE_SIZE = 3
LOG_LINES = 80
PROCESS_OWNERS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")
    parser.addoption(
        "--full-sample", metavar="SEED", help="also run a few `full` tests, chosen by SEED"
    )
    parser.addoption(
        "--upstream", action="store_true", help="run the tests in test/upstream, and no others"
    )


def _deselect(config, items, left_out):
    unwanted = set(left_out)
    items[:] = [item for item in items if item not in unwanted]
    config.hook.pytest_deselected(items=left_out)


def pytest_collection_modifyitems(config, items):
    # First, so that the sample of long tests never holds one that needs upstream's code built.
    upstream = config.getoption("--upstream")
    others = [item for item in items if item.path.is_relative_to(golang.UPSTREAM) != upstream]
    _deselect(config, items, others)
    if upstream or config.getoption("--full") or "full" in config.getoption("markexpr"):
        return
    left_out = [item for item in items if item.get_closest_marker("full")]
    if seed := config.getoption("--full-sample"):
        left_out.sort(key=lambda item: hashlib.sha256(f"{seed} {item.nodeid}".encode()).digest())
        del left_out[:FULL_SAMPLE_SIZE]
    _deselect(config, items, left_out)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a test must pass or fail, but this was skipped: {report.longrepr}"
    if report.failed and call.when != "teardown":
        owners = [*item.stash.get(PROCESS_OWNERS, []), *getattr(item, "funcargs", {}).values()]
        for owner in dict.fromkeys(o for o in owners if isinstance(o, Rig | ControlPlane)):
            for process in owner.processes:
                if isinstance(owner, Rig) or not process.running:
                    state = "running" if process.running else f"exit {process.returncode}"
                    title = f"log of {process.name} ({state})"
                    report.sections.append((title, process.tail(LOG_LINES)))
    return report


@pytest.fixture(scope="session")
def control_plane():
    """One for each worker. Tests ask for `cluster`."""
    with ControlPlane(audit=True) as plane:
        yield plane


@pytest.fixture
def cluster(control_plane, rig):
    """An empty ControlPlane, with the audit log on."""
    yield control_plane
    rig.close()
    control_plane.wipe()


@pytest.fixture
def kube(cluster):
    """The administrator's client."""
    return cluster.kube


@pytest.fixture
def rig(request):
    """Starts hosts and plugins. Their logs are printed if the test fails."""
    with Rig(lambda: request.getfixturevalue("cluster")) as made:
        request.node.stash.setdefault(PROCESS_OWNERS, []).append(made)
        yield made
