"""docs/protocol.md, the cases and the broken plugins agree with each other."""

import re
import subprocess

import pytest

from conformance.broken import BROKEN
from harness import program
from tools import paths

RULE = re.compile(r"^- \*\*(\d+\.\d+) (.*?)\*\*(?: \*(Advice|Not checked)\.\*)?", re.MULTILINE)


@pytest.fixture(scope="module")
def rules():
    """The number, the title and the mark of each."""
    return RULE.findall((paths.ROOT / "docs/protocol.md").read_text().replace("\n  ", " "))


@pytest.fixture(scope="module")
def cases():
    """The name, the rule's number and the rule's title of each."""
    listing = subprocess.check_output([program("hawser-conformance"), "--list"], text=True)
    return [line.split(maxsplit=2) for line in listing.splitlines()]


def test_each_case_has_a_rule_and_each_rule_a_case(rules, cases):
    documented = {
        (number, f"{title} Advice." if mark else title)
        for number, title, mark in rules
        if mark != "Not checked"
    }
    assert {(number, title) for _, number, title in cases} == documented


def test_numbers_and_names_are_unique(rules, cases):
    assert len({rule[0] for rule in rules}) == len(rules)
    assert len({case[0] for case in cases}) == len(cases)


def test_each_checked_rule_has_a_plugin_that_breaks_it(cases):
    rule_of = {name: number for name, number, _ in cases}
    assert {rule_of[name] for name in BROKEN} == set(rule_of.values())


def test_the_protocol_page_names_every_call():
    proto = (paths.ROOT / "proto/hawser/cloudprovider/v1/cloud_provider.proto").read_text()
    table = re.findall(
        r"^\| `(\w+)` \|.*\]\(#", (paths.ROOT / "docs/protocol.md").read_text(), re.M
    )
    assert sorted(table) == sorted(re.findall(r"^  rpc (\w+)", proto, re.MULTILINE))


def test_the_manual_names_every_flag_and_counts_the_cases(cases):
    manual = (paths.ROOT / "docs/conformance.md").read_text()
    usage = subprocess.check_output([program("hawser-conformance"), "--help"], text=True)
    flags = set(re.findall(r"--[a-z-]+", usage)) - {"--help", "--version"}
    assert {flag for flag in flags if f"`{flag}" not in manual} == set()
    assert f"{len(cases)} cases" in manual
    assert f"{len(BROKEN)} plugins" in manual
