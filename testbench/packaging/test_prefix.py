"""`cmake --install`, the CMake package, and the .deb."""

import json
import re
from pathlib import Path

import pytest
from installed import (
    BUILD,
    CAMERA,
    SHELL_SUPPORT,
    cached,
    check_plugins,
    loaded_by,
    mlir_model,
    needs_plugins,
    run,
)

from locations import MLASIM, ROOT


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def configure(source, build, prefix, *options, status=0):
    where = f"-DCMAKE_PREFIX_PATH={prefix}"
    return run("cmake", "-S", source, "-B", build, "-GNinja", where, *options, status=status)


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("example")
    configure(ROOT / "examples/cmake_project", build, prefix)
    run("cmake", "--build", build)
    return build


def project(*lines):
    start = ["cmake_minimum_required(VERSION 3.25)", "project(user CXX)"]
    Path("CMakeLists.txt").write_text("\n".join([*start, *lines]))
    return "."


def cycles(*arguments):
    return json.loads(run(MLASIM, "run", *arguments, "--json=-"))["cycles"]


def test_the_example_runs_a_network_as_the_command_does(example):
    last_line = run(example / "run_network", CAMERA, "small").splitlines()[-1]
    assert last_line.startswith(f"{cycles(CAMERA, '--machine=small')} cycles")
    assert "bit-exact" in last_line
    assert "none.onnx" in run(example / "run_network", "none.onnx", "small", status=2)


def test_the_example_times_assembly_as_the_command_does(example):
    source = ROOT / "examples/matmul/matmul.s"
    assert run(example / "run_assembly", source) == f"{cycles(source)} cycles\n"


def test_the_example_calls_the_c_library(example):
    assert run(example / "rescale") == "ties-to-even 2, ties-away 3\n"


@needs_plugins
def test_the_program_and_the_example_find_the_installed_plug_ins(prefix, example):
    plugins = prefix / cached("CMAKE_INSTALL_LIBDIR") / "mlasim"
    check_plugins(prefix / "bin/mlasim", plugins)
    assert plugins / "mlasim_mlir.so" in loaded_by(example / "run_network", mlir_model(), "small")


def test_the_prefix_has_the_other_files_and_names_no_build_folder(prefix):
    headers = ["mlasim.h", "mlasim_pkg.sv", "mlasim_custom.h", "virtual_soc.hpp"]
    for name in [*SHELL_SUPPORT, *(f"include/mlasim/{header}" for header in headers)]:
        assert (prefix / name).stat().st_size > 0
    package = "".join(file.read_text() for file in prefix.glob("**/cmake/mlasim/*"))
    assert "mlasim::kernels" in package
    assert str(ROOT) not in package


def test_the_documented_targets_and_headers_exist_and_compile(prefix):
    page = (ROOT / "docs/install.md").read_text()
    targets = set(re.findall(r"`(mlasim::\w+)`", page)) - {"mlasim::command"}
    includes = [
        f"#include <mlasim/{folder}/{name}.hpp>\n"
        for folder, names in re.findall(r"^\| `(\w+/\w+)/` \| (.*) \|$", page, re.M)
        for name in re.findall(r"`(\w+)`", names)
    ]
    assert len(targets) > 4 and len(includes) > 20
    Path("all.cpp").write_text("".join([*includes, "#include <mlasim/virtual_soc.hpp>\n"]))
    source = project(
        "find_package(mlasim REQUIRED)",
        "find_package(mlasim REQUIRED COMPONENTS kernels isa models dpi)",
        "add_library(user OBJECT all.cpp)",
        f"target_link_libraries(user PRIVATE {' '.join(targets)})",
    )
    configure(source, "build", prefix)
    run("cmake", "--build", "build")


def test_the_c_library_needs_no_other_package_and_an_unknown_component_is_refused(prefix):
    source = project("find_package(mlasim REQUIRED COMPONENTS ${wanted})")
    configure(source, "build", prefix, "-Dwanted=dpi", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON")
    options = ["-Dwanted=gpu", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=OFF"]
    assert "no component 'gpu'" in configure(source, "build", prefix, *options, status=1)


def test_the_deb_runs_and_depends_on_what_it_loads():
    run(
        "cpack", "--config", BUILD / "CPackConfig.cmake", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd"
    )
    (deb,) = Path().glob("mlasim_*.deb")

    def field(name):
        return {item.split()[0] for item in run("dpkg-deb", "--field", deb, name).split(",")}

    def owners(paths):
        found = run("dpkg-query", "--search", *(f"*/{Path(path).name}" for path in paths))
        return {line.split(":")[0] for line in found.splitlines()}

    run("dpkg-deb", "--extract", deb, "root")
    assert "bit-exact" in run("root/usr/bin/mlasim", "run", CAMERA, "--machine=small")
    assert Path("root/usr/share/man/man1/mlasim.1").exists()
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", "root/usr/bin/mlasim"))
    assert needed
    for library in needed:
        assert owners([library]) & field("Depends"), library
    assert not [name for name in field("Depends") if "mlir" in name or "llvm" in name]
    targets = next(Path("root").glob("**/mlasimTargets.cmake")).read_text()
    for library in set(re.findall(r"/usr/lib/[\w./-]+", targets)):
        assert owners([library]) & field("Recommends"), library
