import pytest

from tools import fuzz, sanitizers
from tools.shell import DevError


def test_a_report_that_any_process_left_fails_the_run(tmp_path, capsys):
    sanitizers.check_reports(tmp_path)

    (tmp_path / "report.hawser.7").write_bytes(b"heap-use-after-free \xff")
    with pytest.raises(DevError, match="1 process"):
        sanitizers.check_reports(tmp_path)
    assert "heap-use-after-free" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argument", "cause"), [("wach", "there is no target 'wach'"), ("--seconds=0", "at least 1")]
)
def test_fuzzing_refuses_a_bad_argument_before_it_builds(argument, cause, capsys):
    with pytest.raises(SystemExit):
        fuzz.fuzz([argument])
    assert cause in capsys.readouterr().err
