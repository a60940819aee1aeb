"""Many runs in one process: from threads, and after Ctrl-C."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mlasim
from harness import TIMEOUT_SECONDS
from tiny_models import DENSE_SHAPE, dense, dense_results, random_int8

FOREVER = 10**12
ENDLESS_PROGRAM = ".machine small\n.core tile(0,0)\nagain:\nbranch target=again\n"
ENDLESS_MODEL = """
    input x: int32[]
    y = tosa.while_loop(x,
      cond_graph={input i: int32[]; more = topi.equal(i, i); output more},
      body_graph={input i: int32[]; j = topi.negative(i); output j})
    output y"""
# One operator of 10^13 MACs.
HUGE_LAYER = """
    input x: int8[1,2048,2048,1] scale 1; const w: int8[1,1535,1535,1] scale 1 = 1
    y = tflite.conv_2d(x, w, padding=same); output y"""


def test_threads_get_their_own_results():
    model = mlasim.load(dense())
    machines = [mlasim.Machine("small", {"dram.latency_ns": 50 * n}) for n in range(1, 4)]
    cycles = [mlasim.run(model, machine=machine).cycles for machine in machines]

    def check(n: int) -> None:
        x = random_int8(DENSE_SHAPE, n)
        mode = ["check", "timed", "functional", "golden"][n % 4]
        result = mlasim.run(model, x, machine=machines[n % 3], mode=mode)
        np.testing.assert_array_equal(result.outputs[0], dense_results(x)[1])
        assert result.cycles == (cycles[n % 3] if n % 4 < 2 else None)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(48)))


def run_python(*lines: str) -> None:
    """In a process of its own, which is killed long before work that was not stopped could end."""
    script = "\n".join(["import mlasim, interrupts", *lines])
    folders = [Path(mlasim.__file__).parents[1], Path(__file__).parent]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
        "OPENBLAS_NUM_THREADS": "1",  # NumPy's idle threads spin, which would count as work.
    }
    command = ["prlimit", "--cpu=30", sys.executable, "-c", script]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert done.returncode != -signal.SIGKILL, "the work went on"
    assert (done.returncode, done.stderr) == (0, ""), done.stderr


def run_python_then_a_model(*lines: str) -> None:
    run_python(*lines, f"assert mlasim.run('{dense()}', machine='small').bit_exact")


@pytest.mark.parametrize("mode", ["timed", "functional", "timing"])
def test_ctrl_c_stops_an_endless_program(mode):
    Path("loop.s").write_text(ENDLESS_PROGRAM)
    run_python_then_a_model(
        "program = mlasim.load_program('loop.s')",
        f"interrupts.interrupt(lambda: mlasim.run(program, mode='{mode}', loop_limit={FOREVER}))",
    )


@pytest.mark.parametrize("mode", ["check", "golden", "float"])
def test_ctrl_c_stops_an_endless_model(mode):
    Path("loop.graph").write_text(ENDLESS_MODEL)
    options = {"machine": "small", "mode": mode, "loop_limit": FOREVER}
    run_python_then_a_model(
        "model = mlasim.load('loop.graph')",
        f"interrupts.interrupt(lambda: mlasim.run(model, **{options}))",
    )


def test_ctrl_c_stops_one_long_operator():
    """It comes late enough that the random input has been made."""
    Path("huge.graph").write_text(HUGE_LAYER)
    run_python_then_a_model(
        "model = mlasim.load('huge.graph')",
        "interrupts.interrupt(lambda: mlasim.run(model, mode='golden'), after_cpu_seconds=0.5)",
    )


def test_ctrl_c_stops_the_compiler():
    """Compiling ends by itself, and raises then too, so only the work saved shows a stop."""
    run_python_then_a_model(
        "mlasim.set_threads(1)",
        "model = mlasim.load('resnet50', batch=16)",
        "work = lambda: mlasim.compile(model, 'small')",
        "whole = interrupts.cpu_seconds_of(work)",
        "part = interrupts.cpu_seconds_of(lambda: interrupts.interrupt(work, whole / 10))",
        "assert part < whole / 2, f'{part:.2f} of {whole:.2f} s'",
    )


def test_python_exits_while_a_daemon_thread_simulates():
    Path("loop.s").write_text(ENDLESS_PROGRAM)
    run_python(
        "import threading",
        "program = mlasim.load_program('loop.s')",
        f"work = lambda: mlasim.run(program, loop_limit={FOREVER})",
        "thread = threading.Thread(target=work, daemon=True)",
        "thread.start()",
        "interrupts.wait_until_others_spend(0.2)",
        "assert thread.is_alive()",
    )
