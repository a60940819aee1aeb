"""The wheel, in a new virtual environment outside the checkout."""

import json
import re
import shlex
import shutil
import sys
import tomllib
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

PIP = [sys.executable, "-m", "pip"]
BUILD_WHEEL = [*PIP, "wheel", "--no-deps", "--no-build-isolation", ROOT]
OF_THE_SYSTEM = re.compile(r"ld-linux|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)\.so")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Compiles nothing anew. ccache has each object of the build under the same command, since the
    flags are the same, and so is every path as seen from this second folder beside the build."""
    folder = BUILD.with_name(f"{BUILD.name}-wheel")
    nanobind = Path(cached("nanobind_DIR")).resolve().parent
    if BUILD in nanobind.parents:
        copy = folder / nanobind.relative_to(BUILD)
        nanobind = shutil.copytree(nanobind, copy, dirs_exist_ok=True)
    settings = {
        "MLASIM_WERROR": cached("MLASIM_WERROR"),
        "CMAKE_CXX_COMPILER_LAUNCHER": cached("CMAKE_CXX_COMPILER_LAUNCHER"),
        "nanobind_DIR": nanobind / "cmake",
    }
    out = tmp_path_factory.mktemp("wheel")
    run(
        *BUILD_WHEEL,
        f"--wheel-dir={out}",
        f"--config-settings=build-dir={folder}",
        CMAKE_ARGS=shlex.join(f"-D{name}={value}" for name, value in settings.items()),
        CXX=cached("CMAKE_CXX_COMPILER"),
    )
    return next(out.glob("mlasim-*.whl"))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    """The wheel says what it needs, and the tests' requirements say which releases."""
    pins = tmp_path_factory.mktemp("pins") / "constraints.txt"
    requirements = (ROOT / "testbench/requirements.txt").read_text()
    pins.write_text(re.sub(r"\[.*\]", "", requirements))  # A constraint cannot have extras.
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    install = ["install", "--no-compile", f"--constraint={pins}", wheel]
    run(*PIP, "--python", folder / "bin/python", *install)
    return folder


@pytest.fixture(scope="module")
def package(venv):
    return next(venv.glob("lib/*/site-packages/mlasim"))


def running(model):
    """Python that runs `model` in the module."""
    return f"import mlasim; assert mlasim.run('{model}').bit_exact; print('bit-exact')"


def test_the_command_is_native_and_runs_the_main_job_as_the_build_does(venv):
    assert (venv / "bin/mlasim").read_bytes().startswith(b"\x7fELF")
    assert "bit-exact" in run(venv / "bin/mlasim", "run", "resnet50")
    sweep = ["sweep", CAMERA, "--machine=small", "--vary=mesh.rows=1,2", "--json=points.json"]

    def points(program):
        run(program, *sweep)  # The reports' names have a digest of the program.
        return [
            each | {"report": ""} for each in json.loads(Path("points.json").read_text())["points"]
        ]

    assert points(venv / "bin/mlasim") == points(MLASIM)
    assert all((venv / name).exists() for name in SHELL_SUPPORT)


def test_the_module_computes_and_has_every_file_and_the_commands_version(venv, package):
    script = (
        "import importlib.metadata, mlasim, numpy as np\n"
        "print(mlasim.topi.floor_mod(np.int32([7, -7]), np.int32([-3, 3])))\n"
        "print(mlasim.__version__, importlib.metadata.version('mlasim'))"
    )
    version = run(MLASIM, "--version").split()[1]
    assert run(venv / "bin/python", "-c", script) == f"[-2  2]\n{version} {version}\n"
    built = {file.name for file in (BUILD / "python/mlasim").iterdir() if file.is_file()}
    assert built <= {file.name for file in package.iterdir()}


def test_only_the_c_and_cxx_runtimes_and_zlib_come_from_the_system(venv, package):
    def foreign(*command):
        loaded = loaded_by(*command)
        return {f for f in loaded if venv not in f.parents and not OF_THE_SYSTEM.match(f.name)}

    assert foreign(venv / "bin/mlasim", "run", CAMERA) == set()
    # Python's own modules load more, so there it is enough that each copy is preferred.
    assert set(package.glob("lib/lib*")) <= loaded_by(venv / "bin/python", "-c", running(CAMERA))
    linked = re.findall(r"=> (\S+)", run("ldd", *package.glob("_core*.so")))
    assert linked
    for library in linked:
        assert package in Path(library).parents or OF_THE_SYSTEM.match(Path(library).name)


def test_each_bundled_library_has_its_notice(package):
    notices = [file.parent.name for file in package.parent.glob("mlasim-*/licenses/*/copyright")]
    libraries = [re.match("lib[a-z]+", file.name)[0] for file in package.glob("lib/lib*")]
    assert "libsystemc" in libraries
    assert set(libraries) <= {re.match("[a-z]+", notice)[0] for notice in notices}


@needs_plugins
def test_the_command_and_the_module_find_the_plug_ins(venv, package):
    check_plugins(venv / "bin/mlasim", package / "lib")
    loaded = loaded_by(venv / "bin/python", "-c", running(mlir_model()))
    assert package / "lib/mlasim_mlir.so" in loaded


@needs_plugins
def test_without_the_plug_ins_each_says_how_to_add_them(wheel):
    run(*PIP, "install", "--no-deps", "--target=site", wheel)
    for plugin in Path("site/mlasim/lib").glob("mlasim_*.so"):
        plugin.unlink()
    commands = [
        (["site/bin/mlasim", "run", mlir_model()], 2, "apt install libmlir-22-dev"),
        ([sys.executable, "-c", running(mlir_model())], 1, "apt install libmlir-22-dev"),
        (["site/bin/mlasim", "cosim", CAMERA], 2, "apt install verilator"),
    ]
    for command, status, advice in commands:
        assert advice in run(*command, status=status, PYTHONPATH="site")
        assert "bit-exact" in run(*command, PYTHONPATH="site", LD_LIBRARY_PATH=BUILD)


def test_a_source_install_without_its_packages_names_those_that_setup_installs():
    said = run(*BUILD_WHEEL, status=1, CMAKE_ARGS="-DCMAKE_IGNORE_PREFIX_PATH='/usr;/'")
    assert "Could NOT find Boost" in said
    assert "apt install g++" in said
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    advice = project["tool"]["scikit-build"]["messages"]["after-failure"]
    needed = re.search(r"^packages=\((.*?)\)", (ROOT / "scripts/setup").read_text(), re.M | re.S)[1]
    assert {name for name in needed.split() if name.endswith("-dev")} <= set(advice.split())
