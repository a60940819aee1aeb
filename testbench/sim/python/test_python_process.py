"""Many runs in one process: from threads, and after Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mlasim
from small_graphs import graph
from tiny_models import DENSE_SHAPE, dense, dense_results, random_int8

FOREVER = 10**12


def endless_program() -> mlasim.Program:
    Path("loop.s").write_text(".machine small\n.core tile(0,0)\nagain:\nbranch target=again\n")
    return mlasim.load_program("loop.s")


def endless_model() -> mlasim.Model:
    return graph(
        """input x: int32[]
        y = tosa.while_loop(x,
          cond_graph={input i: int32[]; more = topi.equal(i, i); output more},
          body_graph={input i: int32[]; j = topi.negative(i); output j})
        output y"""
    )


def huge_layer() -> mlasim.Model:
    """One operator of 10^13 MACs."""
    return graph(
        """input x: int8[1,2048,2048,1] scale 1; const w: int8[1,1535,1535,1] scale 1 = 1
        y = tflite.conv_2d(x, w, padding=same); output y"""
    )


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


def assert_ctrl_c_stops(work) -> None:
    """The timer's thread also shows that the work lets go of the GIL."""
    timer = threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert mlasim.run(dense(), machine="small").bit_exact


@pytest.mark.parametrize("mode", ["timed", "functional", "timing"])
def test_ctrl_c_stops_an_endless_program(mode):
    program = endless_program()
    assert_ctrl_c_stops(lambda: mlasim.run(program, mode=mode, loop_limit=FOREVER))


@pytest.mark.parametrize("mode", ["check", "golden", "float"])
def test_ctrl_c_stops_an_endless_model(mode):
    model = endless_model()
    assert_ctrl_c_stops(lambda: mlasim.run(model, machine="small", mode=mode, loop_limit=FOREVER))


def test_ctrl_c_stops_one_long_operator():
    model = huge_layer()
    assert_ctrl_c_stops(lambda: mlasim.run(model, mode="golden"))


def test_ctrl_c_stops_the_compiler():
    model = mlasim.load("resnet50", batch=8)
    assert_ctrl_c_stops(lambda: mlasim.compile(model, "small"))


def test_python_exits_while_a_daemon_thread_simulates():
    endless_program()
    script = f"""
import threading, time, mlasim
work = lambda: mlasim.run("loop.s", loop_limit={FOREVER})
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
    environment = os.environ | {"PYTHONPATH": str(Path(mlasim.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")
