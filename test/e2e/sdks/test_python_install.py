"""Outside the checkout, the Python SDK installs with pip and passes the conformance suite."""

import os
import shutil
import sys
import tomllib

import pytest
import yaml

from conformance.run import conform
from e2e.checkout import make_repository
from e2e.sdks.support import SDK, command
from tools import venv
from tools.shell import output

PINNED = [f"--constraint={venv.REQUIREMENTS}"]


def run(folder, *words):
    """Runs a command that cannot import from the checkout."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return output(words, env=env, cwd=folder)


def from_wheel(repository):
    run(repository, sys.executable, "-m", "pip", "wheel", "--no-deps", "./sdk/python")
    (wheel,) = repository.glob("hawser_sdk-*-py3-none-any.whl")
    return [wheel, *PINNED]


def from_git(repository):
    return [f"git+{repository.as_uri()}#subdirectory=sdk/python", *PINNED]


def with_the_oldest_dependencies(repository):
    project = tomllib.loads((SDK / "pyproject.toml").read_text())["project"]
    return [repository / "sdk/python", *(d.replace(">=", "==") for d in project["dependencies"])]


@pytest.mark.full
@pytest.mark.parametrize("source", [from_wheel, from_git, with_the_oldest_dependencies])
def test_installed_sdk_is_typed_and_conforms(rig, tmp_path, source):
    repository = make_repository(tmp_path / "repository", "sdk/python")
    python = tmp_path / "venv/bin/python"
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    install = [sys.executable, "-m", "pip", f"--python={python}", "install", "--no-compile"]
    run(tmp_path, *install, *source(repository))
    examples = shutil.move(repository / "sdk/python/examples", tmp_path / "examples")
    shutil.rmtree(repository)

    socket, fixture = rig.socket_path(), yaml.safe_load((examples / "lab-fixture.yaml").read_text())
    config = f"--cloud-config={examples}/lab.toml"
    line = command(examples / "lab.py", socket, config, python=python)
    assert conform(rig, fixture, socket, command=line).named("passed")

    # Were the types missing, the import would be an error and the planted mistake would not.
    planted = "from hawser_sdk import pb\n\npb.Instance(zone=1)  # type: ignore[arg-type]\n"
    (examples / "planted.py").write_text(planted)
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={python}"]
    assert "no issues" in run(examples, *mypy, "rack.py", "planted.py")
