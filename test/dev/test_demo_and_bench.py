"""./dev demo and ./dev bench, on the programs under test."""

import dataclasses
import json
import os
import signal
from pathlib import Path

import pytest

from bench import report
from bench.initialise import Result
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
def test_bench_measures_a_small_cluster(dev, rig):
    bench = dev("bench", "--nodes", "400", "--json", "bench.json")
    assert bench.wait(500) == 0
    (result,) = json.loads((rig.folder / "bench.json").read_text())["results"]
    assert result["node_writes"] == 800
    assert result["seconds"] > 0.05
    assert 1 < result["anonymous_mb"] <= result["private_mb"] <= result["peak_private_mb"]


@pytest.mark.parametrize(
    ("change", "missed"),
    [
        ({}, None),
        ({"node_writes": 10_001}, "10001 API writes"),
        ({"plugin_calls": {"Describe": 1, "GetInstances": 250}}, "251 plugin calls"),
        ({"private_mb": 25.1}, "25.1 MB"),
    ],
)
def test_bench_reports_each_missed_target(change, missed):
    at_the_limits = Result(5000, 10_000, 1.0, 10_000, 5000, {"GetInstances": 250}, {}, 25, 20, 30)
    misses = report.misses(dataclasses.replace(at_the_limits, **change))
    assert [missed in miss for miss in misses] == ([True] if missed else [])
