"""Times the other tools that give a network's values or its cycles."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from locations import ROOT
from measuring import fastest, measure

RUNTIMES = {"xnnpack": "LiteRT, XNNPACK", "litert": "LiteRT, reference", "micro": "TFLite Micro"}
# Their pins conflict, so each has an environment of its own.
PACKAGES = {
    "tosa": ["tosa-tools==2026.11.0", "tosa-converter-for-tflite==2026.2.0"],
    "vela": ["ethos-u-vela==5.2.0"],
    "scalesim": ["scalesim==3.0.0", "numpy<2.3"],
}


@dataclass(frozen=True)
class Timing:
    peer: str
    process_seconds: float
    inference_seconds: float | None = None


def environment(name: str) -> Path:
    folder = ROOT / "build" / f"{name}-venv"
    if not (folder / "bin" / "pip").exists():
        fastest(1, sys.executable, "-m", "venv", folder)
    fastest(1, folder / "bin" / "pip", "install", *PACKAGES[name])
    return folder


def tosa_tool(name: str) -> Path:
    """The program itself: the command on the path is a Python script, whose start would count."""
    return next(environment("tosa").glob(f"lib/*/site-packages/tosa_tools/bin/{name}"))


def inference_command(name: str, model: Path, inferences: int) -> list[object]:
    return [sys.executable, Path(__file__).with_name("inference.py"), name, model, inferences]


def inference_seconds(name: str, model: Path, repeats: int) -> float | None:
    """The fastest, in one process. None if it refuses the model."""
    many = measure(*inference_command(name, model, repeats))
    return float(many.output) if many.status == 0 else None


def runtime(name: str, model: Path, repeats: int) -> Timing | None:
    """None if it refuses the model."""
    inference = inference_seconds(name, model, 20 if name == "xnnpack" else repeats)
    if inference is None:
        return None
    process = fastest(repeats, *inference_command(name, model, 1))
    return Timing(RUNTIMES[name], process.seconds, inference)


def tosa_reference(folder: Path, repeats: int) -> Timing:
    """Runs the folder's model.tosa on its input.npy, and leaves expected.npy."""
    run = {"tosa_file": "model.tosa", "ifm_name": ["TosaInput_0"], "ifm_file": ["input.npy"]}
    run |= {"ofm_name": ["TosaOutput_0"], "ofm_file": ["expected.npy"]}
    (folder / "desc.json").write_text(json.dumps(run))
    command = [tosa_tool("tosa_reference_model"), "--test_desc", "./desc.json"]
    return Timing("TOSA reference model", fastest(repeats, *command, folder=folder).seconds)


def vela(model: Path, folder: Path) -> Timing:
    command = [environment("vela") / "bin" / "vela", "--accelerator-config", "ethos-u85-2048"]
    return Timing("Vela", fastest(1, *command, model, folder=folder).seconds)


def scalesim(topology: Path, folder: Path) -> Timing:
    """On a weight-stationary array of 160 x 160, with its traces off."""
    settings = {"ArrayHeight": 160, "ArrayWidth": 160, "Dataflow": "ws", "Bandwidth": 64}
    for number, operand in enumerate(["Ifmap", "Filter", "Ofmap"]):
        settings |= {f"{operand}SramSzkB": 8192, f"{operand}Offset": number * 10_000_000}
    settings |= {"ReadRequestBuffer": 32, "WriteRequestBuffer": 32}
    layout: dict[str, object] = {}
    for operand in "Ifmap", "Filter":
        layout |= {f"{operand}CustomLayout": False, f"{operand}SRAMBankBandwidth": 10}
        layout |= {f"{operand}SRAMBankNum": 10, f"{operand}SRAMBankPort": 2}
    sections: dict[str, Mapping[str, object]] = {
        "general": {"run_name": "bench"},
        "architecture_presets": settings,
        "layout": layout,
        "sparsity": {"SparsitySupport": False},
        "run_presets": {"InterfaceBandwidth": "CALC", "UseRamulatorTrace": False},
    }
    with (folder / "scalesim.cfg").open("w") as file:
        for section, values in sections.items():
            print(f"[{section}]", *(f"{k} = {v}" for k, v in values.items()), sep="\n", file=file)
    command = [environment("scalesim") / "bin" / "python", "-m", "scalesim.scale", "-s", "N"]
    command += ["-c", "scalesim.cfg", "-t", topology, "-l", topology, "-p", "."]
    return Timing("SCALE-Sim", fastest(1, *command, folder=folder).seconds)
