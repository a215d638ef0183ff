"""Faults that are planted in a small tree fail the lint."""

import json
import shutil

import pytest

from tools import debian, paths
from tools.lint import linters, units
from tools.lint.tidy import Tidy

SOURCES = {
    "lib/shape.h": "#pragma once\n\nint Area(int side);\n",
    "lib/area.cc": '#include "lib/shape.h"\n\nint Area(int side) { return side * side; }\n',
    "lib/other.cc": "#include <string>\n\nint Other() { return 1; }\n",
}


@pytest.fixture(scope="module", autouse=True)
def _linters():
    debian.install("lint")


def make_tree(root):
    """Lays the sources out as the build does, with the headers behind a link."""
    (root / "lib").mkdir(parents=True)
    (root / "build/include").mkdir(parents=True)
    (root / "build/include/lib").symlink_to(root / "lib")
    shutil.copy(paths.ROOT / ".clang-tidy", root)
    for name, text in SOURCES.items():
        (root / name).write_text(text)
    flags = f"-I{root}/build/include -std=c++20 -Xclang -include-pch -Xclang absent.pch"
    commands = [
        {"file": f"{root}/{name}", "command": f"clang++ {flags} -c {root}/{name}"}
        for name in SOURCES
        if name.endswith(".cc")
    ]
    (root / "build/compile_commands.json").write_text(json.dumps(commands))
    (unit,) = units.read_units(root / "build")
    return unit


def append(path, text):
    path.write_text(f"{path.read_text()}{text}\n")


@pytest.mark.parametrize(
    ("file", "fault", "check"),
    [
        ("lib/shape.h", "inline int bad_name() { return 0; }", "readability-identifier-naming"),
        ("lib/area.cc", "int Null() { int* p = nullptr; return *p; }", "core.NullDereference"),
        (
            "lib/other.cc",
            "auto Moved(std::string a) { auto b = std::move(a); return a + b; }",
            "bugprone-use-after-move",
        ),
    ],
)
def test_clang_tidy_finds_a_fault_though_the_unit_was_once_clean(tmp_path, file, fault, check):
    root = tmp_path / "tree"
    unit, tidy = make_tree(root), Tidy(root, tmp_path / "results")
    assert tidy.check(unit) == ""
    assert tidy.unchecked([unit]) == []

    append(root / file, fault)

    assert tidy.unchecked([unit]) == [unit]
    findings = tidy.check(unit).splitlines()
    assert any(line.startswith(f"{file}:") and check in line for line in findings), findings
    assert tidy.unchecked([unit]) == [unit]


def test_clean_result_holds_in_another_checkout_but_not_for_other_checks(tmp_path):
    first, second, results = tmp_path / "first", tmp_path / "second", tmp_path / "results"
    unit, twin = make_tree(first), make_tree(second)
    assert Tidy(first, results).check(unit) == ""
    assert Tidy(second, results).unchecked([twin]) == []
    append(second / ".clang-tidy", "FormatStyle: none")
    assert Tidy(second, results).unchecked([twin]) == [twin]


def test_a_large_folder_is_split(tmp_path):
    whole = make_tree(tmp_path)
    for source in whole.sources:
        append(source, "\n" * (units.MAX_UNIT_BYTES * 3 // 4))
    split = units.read_units(tmp_path / "build")
    assert [unit.sources for unit in split] == [(source,) for source in whole.sources]


@pytest.mark.parametrize(
    ("linter", "name", "clean", "faulty"),
    [
        (linters.clang_format, "a.cc", "int a;\n", "int  a ;\n"),
        (linters.ruff, "a.py", "A = 1\n", "import os\n"),
        (linters.ruff, "a.py", "A = 1\n", "A=1\n"),
        (linters.mypy, "planted.py", "A = 1\n", "def untyped(a): ...\n"),
        (linters.shellcheck, "script", '#!/bin/sh\nls "$1"\n', "#!/bin/sh\nls $1\n"),
    ],
)
def test_quick_linter_finds_a_fault(tmp_path, monkeypatch, linter, name, clean, faulty):
    monkeypatch.setenv("MYPY_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / name).write_text(clean)
    assert linter([tmp_path / name], False)
    (tmp_path / name).write_text(faulty)
    assert not linter([tmp_path / name], False)
