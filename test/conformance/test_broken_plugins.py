"""Each broken plugin is caught by the case that is meant for its fault."""

import pytest

from conformance.broken import BROKEN


@pytest.mark.parametrize("case", BROKEN)
def test_the_fault_is_caught(cloud, case):
    command = None
    if case.startswith(("process.", "lb.restart")):
        command = cloud.command("broken", case)
    else:
        cloud.serve(BROKEN[case])
    flags = (f"--run={case}", "--strict", "--retry-timeout=1ms", "--nodes=1200")
    report = cloud.run(*flags, command=command)
    assert (report.code, report.cases[case]["outcome"]) == (1, "failed"), report.output
