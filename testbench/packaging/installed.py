"""What every installation must do, however it was made."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from locations import MLASIM, ROOT

BUILD = MLASIM.parent
CAMERA = ROOT / "examples/camera/model.graph"
DOUBLING_MLIR = """\
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = tosa.add %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
"""
SHELL_SUPPORT = [
    "share/man/man1/mlasim.1",
    "share/bash-completion/completions/mlasim",
    "share/zsh/vendor-completions/_mlasim",
    "share/fish/vendor_completions.d/mlasim.fish",
]

needs_plugins = pytest.mark.skipif(
    len(list(BUILD.glob("mlasim_*.so"))) < 2 and not os.environ.get("CI"),
    reason="the plug-ins are not built",
)


def run(*command: object, status: int = 0, **variables: object) -> str:
    """Both streams of a command, which gets `variables` in its environment."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)),
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout[-4000:]
    return done.stdout


def cached(name: str) -> str:
    """A setting of the build."""
    return re.search(rf"^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


def mlir_model() -> Path:
    Path("model.mlir").write_text(DOUBLING_MLIR)
    return Path("model.mlir")


def loaded_by(*command: object) -> set[Path]:
    """Every library that a command loads, which must report a bit-exact run."""
    said = run(*command, LD_DEBUG="libs")
    assert "bit-exact" in said
    return {Path(path).resolve() for path in re.findall(r"calling init: (/.*)", said)}


def check_plugins(program: Path, folder: Path) -> None:
    assert folder / "mlasim_mlir.so" in loaded_by(program, "run", mlir_model())
    assert folder / "mlasim_tile.so" in loaded_by(program, "cosim", mlir_model())
