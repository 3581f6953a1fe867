"""Programs outside the tree build against the installed library."""

import re

import pytest
from conftest import ROOT, run

EXAMPLE = ROOT / "examples/embed"
EXPECTED = "product: allocation 3 + 0\ny: allocation 3 + 0\n"


def configure(project, folder, *options):
    """Builds the example under these CMake lines, and returns the build folder."""
    head = "cmake_minimum_required(VERSION 4.4)\nproject(parent C)\n"
    (folder / "CMakeLists.txt").write_text(
        f"{head}add_executable(plan {EXAMPLE}/plan.c)\n{project}"
    )
    run("cmake", "-G", "Unix Makefiles", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build", "-j", "2")
    assert run(folder / "build/plan") == EXPECTED
    return folder / "build"


def test_find_package_links_the_static_library(prefix, tmp_path):
    run("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "plan") == EXPECTED
    assert "libberth" not in run("readelf", "-d", tmp_path / "plan")


def test_find_package_links_the_shared_library(prefix, tmp_path):
    project = "find_package(berth 0.1 REQUIRED)\ntarget_link_libraries(plan berth::shared)"
    build = configure(project, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "libberth.so" in run("readelf", "-d", build / "plan")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.usefixtures("prefix")
def test_fetch_content_leaves_its_parent_alone(tmp_path):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    project = f"""
        enable_testing()
        include(FetchContent)
        FetchContent_Declare(berth GIT_REPOSITORY file://{ROOT} GIT_TAG {commit})
        FetchContent_MakeAvailable(berth)
        target_link_libraries(plan berth::berth)
        install(TARGETS plan)
    """
    build = configure(project, tmp_path)
    flags = (build / "CMakeFiles/plan.dir/flags.make").read_text().splitlines()
    assert [line.split() for line in flags if line.startswith("C_")] == [
        ["C_DEFINES", "="],
        ["C_INCLUDES", "=", f"-I{build}/_deps/berth-src/include"],
        ["C_FLAGS", "="],
    ]
    assert [path.name for path in build.glob("_deps/berth-build/*berth*")] == ["libberth.a"]
    assert not (build / "compile_commands.json").exists()
    assert "Total Tests: 0" in run("ctest", "--test-dir", build, "-N")
    run("cmake", "--install", build, "--prefix", tmp_path / "installed")
    assert [path.name for path in tmp_path.glob("installed/**/*")] == ["bin", "plan"]


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, tmp_path, static):
    folder = next(prefix.rglob("berth.pc")).parent
    query = ("--cflags", "--libs", *["--static"] * static, "berth")
    flags = run("pkg-config", *query, PKG_CONFIG_PATH=str(folder)).split()
    if static:
        flags[flags.index("-lberth")] = "-l:libberth.a"
    strict = ("-std=c23", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers")
    run("cc", *strict, EXAMPLE / "plan.c", *flags, "-o", tmp_path / "plan")
    assert run(tmp_path / "plan", LD_LIBRARY_PATH=str(folder.parent)) == EXPECTED
    assert ("libberth" in run("readelf", "-d", tmp_path / "plan")) != static


def test_the_header_is_also_c11(prefix):
    strict = ("-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    assert run("cc", *strict, "-fsyntax-only", prefix / "include/berth.h") == ""


@pytest.mark.parametrize("standard", ["c++11", "c++23"])
def test_a_cpp_program_links(prefix, tmp_path, standard):
    source, library = tmp_path / "main.cpp", next(prefix.rglob("libberth.so"))
    source.write_text(
        "#include <berth.h>\n#include <cstdio>\n"
        "int main() { std::puts(berth_target_name(BERTH_TARGET_GPU)); }"
    )
    strict = (f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    run("c++", *strict, f"-I{prefix}/include", source, library, "-o", tmp_path / "main")
    assert run(tmp_path / "main", LD_LIBRARY_PATH=str(library.parent)) == "gpu\n"


def symbols(prefix, library, kind):
    lines = run("nm", kind, "--defined-only", next(prefix.rglob(library))).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


def test_the_shared_library_exports_the_header_and_the_static_one_only_its_prefix(prefix):
    declared = set(
        re.findall(r"BERTH_API [^(;#]*?(berth_\w+)\(", (prefix / "include/berth.h").read_text())
    )
    assert symbols(prefix, "libberth.so", "-D") == declared
    names = symbols(prefix, "libberth.a", "-g")
    assert names > declared
    assert [name for name in names if not name.startswith("berth_")] == []
