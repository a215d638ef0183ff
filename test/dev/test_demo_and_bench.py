"""./dev demo and ./dev bench, on the programs under test."""

import json
import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench import chart, report, targets
from bench.contestants import turns
from bench.samples import Samples
from harness import program
from tools import paths


@pytest.fixture
def dev(rig):
    def start(*args, programs=None):
        env = {**os.environ, "HAWSER_BIN_DIR": str(programs or program("hawser").parent)}
        return rig.spawn("dev", [paths.ROOT / "dev", *args], env)

    return start


def test_demo_passes_and_keeps_running_until_interrupted(dev):
    demo = dev("demo", "--no-build", "--keep")
    demo.wait_for_log("Every step passed", timeout=400)
    assert demo.lines("Hello from node-")
    kubeconfig = Path(demo.wait_for_log("export KUBECONFIG=").partition("=")[2])
    demo.wait_for_log("$EDITOR")
    assert kubeconfig.exists()

    demo.signal(signal.SIGTERM)

    assert demo.wait() == 0
    assert not kubeconfig.exists()


@pytest.mark.full
def test_demo_fails_when_a_step_does(dev, rig):
    rig.write("broken/hawser", "#!/bin/sh\necho cannot start\nexit 1\n").chmod(0o755)
    demo = dev("demo", "--no-build", programs=rig.folder / "broken")
    assert demo.wait(400) == 1
    assert demo.lines("This step failed")
    assert demo.lines("cannot start")


@pytest.mark.full
def test_bench_measures_hawser_in_small_clusters(dev, rig):
    sizes = ["--nodes=20", "--services=3", "--rounds=1"]
    files = ["--json=bench.json", "--chart=bench.svg"]
    bench = dev("bench", "--only", "many-nodes", "many-services", *sizes, *files)
    code = bench.wait(500)
    document = json.loads((rig.folder / "bench.json").read_text())
    assert code == (1 if document["misses"] else 0)
    assert set(document["samples"]) == {row.figure for row in targets.AT_SCALE}
    # Nothing is done before the cloud has answered once.
    assert document["samples"]["node_time"]["usual"][0] > 50 / 20
    assert document["samples"]["refresh_wait"]["tenfold"][0] > 0.05


def samples_with(**changes):
    return Samples(
        {
            "initialise_seconds": {
                "default": [150],
                "tuned": [9, 7, 6],
                "floor": [5],
                "hawser": changes.get("initialise", [5, 6, 99]),
            },
            "sigkill_seconds": {
                "default": [19],
                "tuned": [19],
                "hawser": changes.get("sigkill", [15.1, 15.5]),
            },
        }
    )


@pytest.mark.parametrize(
    ("changes", "missed"),
    [
        ({}, []),
        ({"initialise": [6.1]}, ["1.22 of floor"]),
        ({"initialise": [8]}, ["1/18.8 of default", "1.14 of tuned", "1.60 of floor"]),
        ({"sigkill": [15, 15, 15.6]}, ["at most 15.6"]),
    ],
)
def test_bench_reports_each_missed_target(changes, missed):
    samples = samples_with(**changes)
    found = targets.misses(samples)
    assert all(want in miss for want, miss in zip(missed, found, strict=True))
    assert report.tables(samples).count("MISSED") == len(missed)


def test_bench_shows_medians_and_spread_and_draws_them_to_scale():
    assert "| 7 (6 to 9) " in report.tables(samples_with())
    bars = ElementTree.fromstring(chart.draw(samples_with())).findall("{*}rect")
    default, tuned, ours = (float(bar.get("width")) for bar in bars[4:7])
    assert (tuned / default, ours / default) == pytest.approx((7 / 150, 6 / 150), rel=0.01)


def test_each_contestant_goes_first_in_turn():
    assert "".join(name for _, name in turns(("a", "b", "c"), 3)) == "abcbcacab"
