"""The alert rules, under promtool."""

import re
from pathlib import Path

import yaml

from tools import manifests, paths, programs, shell

RULES = manifests.CHART / "files" / "alerts.yaml"
CASES = Path(__file__).with_name("alerts_test.yaml")
ALERTS = {rule["alert"]: rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]}


def test_rules_pass_their_cases(rig):
    promtool = programs.find(programs.PROMETHEUS)["promtool"]
    rules, cases = (rig.write(path.name, path.read_text()) for path in (RULES, CASES))
    assert "SUCCESS" in shell.output([promtool, "check", "rules", "--lint-fatal", rules])
    assert "SUCCESS" in shell.output([promtool, "test", "rules", cases])


def test_each_alert_is_shown_firing_and_quiet():
    tests = yaml.safe_load(CASES.read_text())["tests"]
    shown = {(c["alertname"], "exp_alerts" in c) for test in tests for c in test["alert_rule_test"]}
    assert shown == {(name, firing) for name in ALERTS for firing in (True, False)}


def test_each_alert_links_to_its_runbook_entry():
    for name, rule in ALERTS.items():
        page, _, anchor = rule["annotations"]["runbook_url"].partition("#")
        assert anchor == name.lower()
        assert f"\n### {name}\n" in (paths.ROOT / page).read_text()


def test_the_runbook_names_events_that_the_host_has():
    reasons = set(
        re.findall(r"Event `(\w+)`", (paths.ROOT / "docs/troubleshooting.md").read_text())
    )
    sources = "".join(path.read_text() for path in (paths.ROOT / "host").rglob("*.cc"))
    assert reasons
    assert {reason for reason in reasons if f'"{reason}"' not in sources} == set()
