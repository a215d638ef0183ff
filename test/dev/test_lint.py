"""Faults that are planted in a small tree fail the lint."""

import json
import shutil

import pytest

from tools import debian, golang, paths
from tools.lint import linters, protocol, units
from tools.lint.tidy import Tidy
from tools.shell import DevError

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
        (linters.gofmt, "a.go", "package a\n", "package  a\n"),
        (linters.shellcheck, "script", '#!/bin/sh\nls "$1"\n', "#!/bin/sh\nls $1\n"),
    ],
)
def test_quick_linter_finds_a_fault(tmp_path, monkeypatch, linter, name, clean, faulty):
    monkeypatch.setenv("MYPY_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / name).write_text(clean)
    assert linter([tmp_path / name], False)
    (tmp_path / name).write_text(faulty)
    assert not linter([tmp_path / name], False)


def test_go_vet_finds_a_fault(tmp_path):
    (tmp_path / "go.mod").write_text("module planted\n")
    (tmp_path / "a.go").write_text("package a\n\nfunc F(n int) int { return n }\n")
    modules = linters.modules_to_vet([tmp_path / "a.go"], [])
    assert linters.go_vet(modules)
    append(tmp_path / "a.go", "func G(n int) int { n = n; return n }")
    assert not linters.go_vet(modules)


def test_upstream_modules_are_vetted_only_when_named(tmp_path, monkeypatch):
    ours, theirs = tmp_path / "sdk", tmp_path / "upstream/cloud"
    monkeypatch.setattr(golang, "UPSTREAM", theirs.parent)
    for module in (ours, theirs):
        module.mkdir(parents=True)
        (module / "go.mod").touch()
    files = [ours / "a.go", theirs / "a.go"]
    assert linters.modules_to_vet(files, []) == [ours]
    assert linters.modules_to_vet(files, [ours, theirs]) == [ours, theirs]


@pytest.fixture
def routes(tmp_path, monkeypatch):
    """One file of a copy of the protocol, in a tree that has no history."""
    shutil.copytree(paths.ROOT / protocol.MODULE, tmp_path / "proto")
    shutil.copy(paths.ROOT / protocol.BASELINE, tmp_path / "baseline.txtpb")
    monkeypatch.setattr(protocol, "MODULE", tmp_path / "proto")
    monkeypatch.setattr(protocol, "BASELINE", tmp_path / "baseline.txtpb")
    return tmp_path / "proto/hawser/cloudprovider/v1/routes.proto"


@pytest.mark.parametrize(
    "planted",
    ["", "bool blackhole = 40;", "int32 blackhole = 4;", "bool dead = 4;", "reserved 4;"],
)
def test_a_breaking_change_is_refused_even_with_fix(routes, planted, capsys):
    released = protocol.BASELINE.read_bytes()
    routes.write_text(routes.read_text().replace("bool blackhole = 4;", planted))
    assert not protocol.breaking([routes], True)
    assert "blackhole" in capsys.readouterr().out
    assert protocol.BASELINE.read_bytes() == released


def test_an_addition_must_enter_the_baseline_and_can_then_not_be_removed(routes, capsys):
    original = routes.read_text()
    append(routes, "// A comment changes nothing.")
    assert protocol.breaking([routes], False)

    routes.write_text(original.replace("blackhole = 4;", "blackhole = 4; bool planted = 99;"))
    assert not protocol.breaking([routes], False)
    assert "./dev lint --fix" in capsys.readouterr().out
    assert protocol.breaking([routes], True)
    assert protocol.breaking([routes], False)

    routes.write_text(original)
    assert not protocol.breaking([routes], True)
    assert "planted" in capsys.readouterr().out


def test_a_missing_baseline_is_not_made_again(routes):
    protocol.BASELINE.unlink()
    with pytest.raises(DevError, match="is missing"):
        protocol.breaking([routes], True)
