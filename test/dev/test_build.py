import pytest

from tools import build, debian

BEFORE = {"libc6-dev=1", "libgrpc-dev=1"}


@pytest.mark.parametrize(
    ("packages", "kept"),
    [
        (BEFORE, True),
        (BEFORE | {"libnew-dev=1"}, True),
        ({"libc6-dev=2", "libgrpc-dev=1"}, False),
        ({"libc6-dev=1"}, False),
    ],
)
def test_a_precompiled_header_does_not_outlive_its_packages(tmp_path, packages, kept):
    header = tmp_path / "test" / "CMakeFiles" / "hawser_test_pch.dir" / "cmake_pch.hxx.pch"
    header.parent.mkdir(parents=True)
    build.drop_stale_headers(tmp_path, BEFORE)
    header.touch()

    build.drop_stale_headers(tmp_path, packages)
    assert header.exists() == kept

    header.touch()
    build.drop_stale_headers(tmp_path, packages)
    assert header.exists()


def test_the_c_librarys_headers_are_among_the_packages():
    assert any(word.startswith("libc6-dev=2.") for word in debian.header_packages())
