"""The tutorial shows the tested examples, and the reference names all of the SDK."""

import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

import hawser_sdk as sdk
from e2e.sdks.support import ENVIRONMENT, EXAMPLES
from harness import program
from tools import paths

DOCS = paths.ROOT / "docs"
TUTORIAL = (DOCS / "write-a-plugin.md").read_text()
# Each is (how it is held to the tree, the file, the language, the text).
BLOCKS = re.findall(r"(?:<!-- (\w+) ?(\S*) -->\n)?```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL)
COMMANDS = [text for how, _, _, text in BLOCKS if how == "run"]


def test_all_code_in_the_tutorial_is_an_examples():
    code = [block for block in BLOCKS if block[2] != "sh"]
    assert code and COMMANDS
    for how, file, _, text in code:
        assert how in ("file", "from"), f"this block names no source:\n{text}"
        source = (paths.ROOT / file).read_text()
        if how == "file":
            assert text == source
        else:
            assert any(textwrap.indent(text, " " * depth) in source for depth in (0, 4, 8)), text


@pytest.mark.full
@pytest.mark.parametrize("text", COMMANDS, ids=lambda text: re.search(r"\w+\.py", text)[0])
def test_the_tutorials_commands_pass(rig, text):
    shutil.copytree(EXAMPLES, rig.folder, dirs_exist_ok=True)
    folders = [Path(sys.executable).parent, program("hawser-conformance").parent, os.defpath]
    env = {**ENVIRONMENT, "PATH": os.pathsep.join(map(str, folders))}
    assert rig.spawn("tutorial", ["/bin/sh", "-c", text], env).wait(110) == 0


def test_a_nodes_only_plugin_is_under_forty_lines():
    assert len((EXAMPLES / "rack.py").read_text().splitlines()) < 40


def test_the_reference_names_all_that_is_public():
    members = [name for kind in (sdk.Plugin, sdk.Context, sdk.Options) for name in vars(kind)]
    public = {name for name in (*sdk.__all__, *members) if not name.startswith("_")}
    code = " ".join(re.findall(r"`([^`\n]+)`", (DOCS / "python-sdk.md").read_text()))
    assert public - set(re.findall(r"\w+", code)) == set()
