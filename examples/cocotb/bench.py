"""A cocotb test of the tile. mlasim compiles its program, and says what it must do."""

import os
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, with_timeout
from memories import Dram, serve_program
from monitor import CORE, Monitor

import mlasim
from mlasim.tensors import Array


def random_input(info: mlasim.TensorInfo, frames: int, rng: np.random.Generator) -> Array:
    limits = np.iinfo(info.dtype)
    return rng.integers(limits.min, limits.max, (frames, *info.shape), info.dtype, endpoint=True)


def read_output(dram: Dram, address: int, info: mlasim.TensorInfo) -> Array:
    size = int(np.prod(info.shape)) * info.dtype.itemsize
    return np.frombuffer(dram.read(address, size), info.dtype).reshape(info.shape)


async def start(tile: Any, program: mlasim.Program) -> tuple[Dram, Monitor]:
    dram, monitor = Dram(tile), Monitor(tile)
    for address, data in program.constants().items():
        dram.write(address, data)

    tile.reset.value, tile.launch.value = 1, 0
    Clock(tile.clock, 2, "ns").start(start_high=False)
    await ClockCycles(tile.clock, 3)
    tile.reset.value = 0
    cocotb.start_soon(serve_program(tile, program.words()[CORE]))
    cocotb.start_soon(dram.serve_reads())
    cocotb.start_soon(dram.serve_writes(monitor.on_dram_write))
    cocotb.start_soon(monitor.watch())
    return dram, monitor


async def run_frame(tile: Any, most_cycles: int) -> None:
    tile.launch.value = 1
    await ClockCycles(tile.clock, 1)
    tile.launch.value = 0
    await with_timeout(FallingEdge(tile.busy), 2 * most_cycles, "ns")
    await ClockCycles(tile.clock, 1)


@cocotb.test()
async def the_tile_agrees_with_the_model(tile: Any) -> None:
    frames = int(os.environ["FRAMES"])
    program = mlasim.compile(os.environ["MODEL"], "tile")
    rng = np.random.default_rng(0)
    inputs = [random_input(info, frames, rng) for info in program.inputs]
    expected = mlasim.run(program, inputs, frames=frames, trace="model.trace")
    assert expected.cycles is not None

    dram, monitor = await start(tile, program)
    outputs = []
    for frame in range(frames):
        for address, values in zip(program.input_addresses, inputs, strict=True):
            dram.write(address, values[frame].tobytes())
        await run_frame(tile, 10 * expected.cycles)
        ports = zip(program.output_addresses, program.outputs, strict=True)
        outputs.append([read_output(dram, address, info) for address, info in ports])
    monitor.save(Path("rtl.trace"))

    # The traces name the first wrong instruction. The outputs are what the user of the chip sees.
    by_instruction = mlasim.compare("model.trace", "rtl.trace")
    assert by_instruction, by_instruction.text
    stacks = [np.stack(each) if frames > 1 else each[0] for each in zip(*outputs, strict=True)]
    by_output = mlasim.compare(expected, stacks)
    assert by_output, by_output.text
    cocotb.log.info("%d instructions agree", by_instruction.report["instructions"])
