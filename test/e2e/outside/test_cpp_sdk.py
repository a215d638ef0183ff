"""The example plugin, built as a project of its own against each form of the C++ SDK."""

import re
import shutil

import pytest
import yaml

from conformance.run import conform
from e2e.checkout import make_repository
from tools import build, debian, package, paths, shell

EXAMPLE = paths.ROOT / "sdk" / "cpp" / "example"


def copy_example(rig):
    return shutil.copytree(EXAMPLE, rig.folder / "example")


def compile_project(project, *options):
    folder = project / "build"
    shell.output(["cmake", "-GNinja", "-S", project, "-B", folder, *options], cwd=project)
    shell.output(["ninja", "-C", folder, f"-j{build.cores()}"], cwd=project)
    assert str(paths.ROOT) not in (folder / "build.ninja").read_text()


def check_conformance(rig, project):
    socket = rig.socket_path()
    config = f"--cloud-config={project / 'machines.yaml'}"
    command = [project / "build" / "hawser-example", f"--socket={socket}", config]
    fixture = yaml.safe_load((project / "fixture.yaml").read_text())
    conform(rig, fixture, socket, "--nodes=500", command=command)


def unpack_package(rig):
    root = rig.folder / "root"
    shell.output(["dpkg-deb", "--extract", package.make_deb(paths.DEV_BUILD, rig.folder), root])
    return root / "usr"


@pytest.mark.full
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_find_package_from_the_debian_package(rig, compiler):
    debian.install("outside")
    prefix, project = unpack_package(rig), copy_example(rig)
    compile_project(project, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}")
    check_conformance(rig, project)


@pytest.mark.full
def test_every_installed_header_and_library_can_be_used(rig):
    prefix = rig.folder / "prefix"
    shell.output(["cmake", "--install", paths.DEV_BUILD, "--component=sdk", "--prefix", prefix])
    include = prefix / "include"
    headers = [path.relative_to(include) for path in sorted(include.rglob("*.h"))]
    names = [path.parent.name for path in paths.ROOT.glob("sdk/cpp/*/CMakeLists.txt")]
    targets = [f"Hawser::{name}" for name in ("proto", *names) if name != "example"]
    assert (include / "hawser/cloudprovider/v1/cloud_provider.proto").exists()

    source = "".join(f'#include "{header}"\n' for header in headers) + "int main() {}\n"
    project = rig.write("all/main.cc", source).parent
    lines = [
        "cmake_minimum_required(VERSION 3.25)",
        "project(all CXX)",
        "find_package(Hawser REQUIRED)",
        "add_executable(all-of-it main.cc)",
        f"target_link_libraries(all-of-it PRIVATE {' '.join(targets)})",
        # Whole archives, so that a library that one needs and does not bring fails the link.
        # CMake names some of them twice.
        "target_link_options(all-of-it PRIVATE LINKER:--allow-multiple-definition)",
        *(
            f"set_property(TARGET all-of-it PROPERTY LINK_LIBRARY_OVERRIDE_{target} WHOLE_ARCHIVE)"
            for target in targets
        ),
    ]
    rig.write("all/CMakeLists.txt", "\n".join(lines))
    compile_project(project, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-19")
    shell.output([project / "build" / "all-of-it"])


@pytest.mark.full
def test_fetch_content_from_a_git_url(rig):
    project = copy_example(rig)
    url = make_repository(rig.folder / "repository").as_uri()
    fetch = (
        "include(FetchContent)\n"
        f"FetchContent_Declare(Hawser GIT_REPOSITORY {url} GIT_TAG main)\n"
        "FetchContent_MakeAvailable(Hawser)"
    )
    lists = project / "CMakeLists.txt"
    text, count = re.subn(r"find_package\(Hawser .*\)", fetch, lists.read_text())
    assert count == 1
    lists.write_text(text)

    compile_project(project, "-DCMAKE_CXX_COMPILER=clang++-19", "-DCMAKE_C_COMPILER=clang-19")

    built = {path.name for path in (project / "build").rglob("libhawser_*.a")}
    assert "libhawser_server.a" in built
    assert "libhawser_cloud.a" not in built
    check_conformance(rig, project)
