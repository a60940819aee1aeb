"""Branches, loops, states, limits and unpredictable results, against NumPy and hand counts."""

from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal, report
from random_control import Generator

MACHINES = ["tile", "small", "mlsoc", "modalix"]

COLLATZ = """
input start: int32[]
last, steps = tosa.while_loop(start, 0,
  cond_graph={
    input n: int32[]; input steps: int32[]
    more = tosa.greater(n, 1)
    output more
  },
  body_graph={
    input n: int32[]; input steps: int32[]
    bit = tosa.bitwise_and(n, 1)
    odd = tosa.equal(bit, 1)
    after = tosa.cond_if(odd, n,
      then_graph={
        input n: int32[]
        tripled = core.binary(n, 3, op="mul"); raised = tosa.add(tripled, 1)
        output raised
      },
      else_graph={input n: int32[]; halved = tosa.intdiv(n, 2); output halved})
    counted = tosa.add(steps, 1)
    output after, counted
  })
output last, steps
"""

ENDLESS = """
input x: int32[4]
y = core.while(x,
  condition={input x: int32[4]; const always = true; output always},
  body={input x: int32[4]; y = core.binary(x, 1); output y})
output y
"""

RUNNING_SUM = """
input x: int32[3]
state total: int32[3] = [100, 200, 300]
sum = core.binary(total, x)
next total = sum
output sum
"""

GATHER = """
input table: int8[5,16]
input rows: int32[7]
picked = core.gather(table, rows)
output picked
"""

OVERFLOW = """
input a: int32[2]
total = tosa.add(a, a)
output total
"""


def graph(text, name="model.graph"):
    Path(name).write_text(text)
    return name


def inputs(*arrays, dtype=np.int32):
    for i, array in enumerate(arrays):
        np.save(f"in{i}.npy", np.asarray(array, getattr(array, "dtype", dtype)))
    return [f"--input=in{i}.npy" for i in range(len(arrays))]


def output(index=0):
    return np.load(f"out/output_{index}.npy")


@pytest.mark.parametrize("machine", MACHINES)
def test_a_loop_around_a_branch_counts_collatz_steps(machine):
    starts = inputs([1, 6, 27])
    run = report(graph(COLLATZ), *starts, "--frames=3", f"--machine={machine}", "--out=out")
    assert output(1).tolist() == [0, 8, 111]
    assert run["bit_exact"]
    assert run["fused_tensors"] == []
    assert run["tensors_checked"] == 2
    assert sum(layer["cycles"] for layer in run["layers"]) == run["cycles"]


def test_one_program_takes_the_time_that_its_values_ask_for():
    mlasim("compile", graph(COLLATZ), "--machine=tile", "-o", "collatz.mla")
    # Powers of two only halve, so their turns are all alike.
    two, four, six = (report("collatz.mla", *inputs(2**n))["cycles"] for n in [2, 4, 6])
    assert six - four == four - two > 0
    Path("collatz.s").write_text(mlasim("disasm", "collatz.mla").out)
    assert report("collatz.s", *inputs(2**6))["cycles"] == six


@pytest.mark.parametrize("seed", range(24))
def test_random_nests_agree_with_numpy(seed):
    generator = Generator(seed, [(1, 5), (6, 20), (40, 33)][seed % 3])
    block = generator.block(inputs=2, outputs=3, depth=3, statements=5)
    frames = [[generator.matrix() for _ in block.inputs] for _ in range(3)]
    arguments = [*inputs(*np.stack(frames, axis=1)), "--frames=3", "--out=out", "--brief"]
    run = report(graph(generator.text(block)), *arguments, f"--machine={MACHINES[seed % 4]}")
    assert run["bit_exact"]
    assert sum(layer["cycles"] for layer in run["layers"]) == run["cycles"]
    for i, expected in enumerate(np.stack([block(frame) for frame in frames], axis=1)):
        np.testing.assert_array_equal(output(i), expected)


@pytest.mark.parametrize("mode", ["check", "timed", "functional", "golden"])
def test_an_endless_loop_is_stopped(mode):
    arguments = [graph(ENDLESS), f"--mode={mode}", "--loop-limit=5000"]
    if mode == "golden":
        assert "still running after 50 turns" in refusal("run", *arguments)
    else:
        assert report(*arguments, status=3)["fault"]["kind"] == "runaway"


COUNTED = """
input x: int32[4]
n, y = core.while(0, x,
  condition={input n: int32[]; input x: int32[4]; on = tosa.greater(%d, n); output on},
  body={input n: int32[]; input x: int32[4]; m = tosa.add(n, %d); y = tosa.add(x, x); output m, y})
output y
"""


def test_only_a_loop_that_must_pass_the_limit_is_stopped_early():
    for text in (ENDLESS, COUNTED % (1, 0)):
        message = report(graph(text), "--machine=tile", status=3)["fault"]["message"]
        assert "after 1000 turns" in message
        assert "stopped early" in message
    assert report(graph(COUNTED % (1100, 1)), "--machine=tile")["bit_exact"]

    loop = "top: scalar op=add result=r1 a=r1 value=1\nbranch when=less a=r1 b=r2 target=top"
    for turns, status in [(20_000, 0), (2_000_000, 3)]:
        start = f".machine small\n.core tile(0-1,0-1)\nscalar op=add result=r2 value={turns}\n"
        Path("loop.s").write_text(start + loop)
        assert ("stopped early" in mlasim("run", "loop.s", status=status).err) == (status == 3)


def test_the_program_and_the_golden_model_allow_the_same_turns():
    arguments = [graph(COLLATZ), *inputs(27), "--machine=tile"]
    assert report(*arguments, "--loop-limit=11100")["bit_exact"]
    fault = report(*arguments, "--loop-limit=11099", status=3)["fault"]
    assert "after 110 turns" in fault["message"]
    assert "after 110 turns" in refusal("run", *arguments, "--loop-limit=11099", "--mode=golden")


def test_a_cycle_limit_ends_only_a_frame_that_passes_it():
    arguments = [graph(COLLATZ), *inputs(6), "--machine=tile", "--frames=2"]
    cycles = report(*arguments)["cycles"] // 2
    assert report(*arguments, f"--cycle-limit={cycles}")["bit_exact"]
    fault = report(*arguments, f"--cycle-limit={cycles - 1}", status=3)["fault"]
    assert fault["kind"] == "runaway"
    assert f"after {cycles - 1} cycles, the cycle limit" in fault["message"]
    assert "needs cycles" in refusal("run", *arguments, "--cycle-limit=9", "--mode=functional")


def test_timing_mode_refuses_a_branch_on_values():
    message = refusal("run", graph(COLLATZ), "--mode=timing")
    assert "its time depends on values" in message
    assert "layer 0 (last)" in message


def test_timing_mode_assumes_a_gather_s_indices_and_says_so():
    arguments = [graph(GATHER), "--machine=small"]
    assumed = report(*arguments, "--mode=timing")
    known = report(*arguments, *inputs(np.ones((5, 16), np.int8), np.arange(7, dtype="i4") % 5))
    assert assumed["cycles"] == known["cycles"]
    assert known["caveats"] == []
    (caveat,) = assumed["caveats"]
    assert f"caveat: {caveat}\n" in mlasim("run", *arguments, "--mode=timing").out


@pytest.mark.parametrize("mode", ["check", "timed", "functional", "golden"])
def test_a_state_lasts_from_frame_to_frame_even_if_the_input_repeats(mode):
    arguments = [*inputs([1, 2, 3]), "--frames=3", f"--mode={mode}", "--out=out"]
    report(graph(RUNNING_SUM), *arguments, "--machine=small")
    assert output().tolist() == [[101, 202, 303], [102, 204, 306], [103, 206, 309]]


def test_a_compiled_program_keeps_its_states():
    mlasim("compile", graph(RUNNING_SUM), "--machine=small", "-o", "sum.mla")
    Path("sum.s").write_text(mlasim("disasm", "sum.mla").out)
    for program in ["sum.mla", "sum.s"]:
        arguments = [*inputs([1, 2, 3]), "--frames=2", "--against=model.graph", "--out=out"]
        assert report(program, *arguments)["bit_exact"]
        assert output().tolist() == [[101, 202, 303], [102, 204, 306]]


@pytest.mark.parametrize("mode", ["check", "golden"])
def test_an_unpredictable_result_is_reported(mode):
    arguments = [graph(OVERFLOW), f"--mode={mode}", "--machine=tile"]
    assert report(*arguments, *inputs([1, 2**30 - 1]))["unpredictable"] == []
    (why,) = report(*arguments, *inputs([1, 2**30]))["unpredictable"]
    assert why.startswith('tosa.add "total": ')
    assert f"unpredictable: {why}\n" in mlasim("run", *arguments, *inputs([1, 2**30])).out


def test_a_run_without_the_golden_model_does_not_call_its_results_predictable():
    assert report(graph(OVERFLOW), "--mode=timed", "--machine=tile")["unpredictable"] is None


@pytest.mark.parametrize("mode", ["check", "timed", "functional", "golden"])
def test_strict_makes_an_unpredictable_result_fatal(mode):
    arguments = ["run", graph(OVERFLOW), f"--mode={mode}", "--strict", "--frames=2"]
    mlasim(*arguments, *inputs([[1, 2], [3, 4]]))
    message = refusal(*arguments, *inputs([[1, 2], [3, 2**30]]), "--out=out")
    assert "in frame 1, a result is unpredictable" in message
    assert not Path("out").exists()


def test_strict_says_when_it_cannot_tell():
    assert "cannot tell" in refusal("run", graph(OVERFLOW), "--strict", "--mode=timing")
    mlasim("compile", "model.graph", "-o", "model.mla")
    assert "--against" in refusal("run", "model.mla", "--strict")


SAME = "{input x: int8[2]; output x}"
TRUE = "{input x: int8[2]; const t = true; output t}"


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (f"cond_if(x, x, then_graph={SAME}, else_graph={SAME})", "a single bool, not int8 [2]"),
        (f"cond_if([true,true], x, then_graph={SAME}, else_graph={SAME})", "not bool [2]"),
        (f"cond_if(true, x, x, then_graph={SAME}, else_graph={SAME})", "inputs of 'then_graph'"),
        (f"cond_if(true, x, then_graph={SAME}, else_graph={TRUE})", "int8 [2] and bool []"),
        (f"cond_if(true, x, then_graph={SAME})", "'else_graph' must be given"),
        (f"while_loop(x, cond_graph={SAME}, body_graph={SAME})", "the output of 'cond_graph'"),
        (f"while_loop(x, cond_graph={TRUE}, body_graph={TRUE})", "the outputs of 'body_graph'"),
        (f"while_loop(1, cond_graph={TRUE}, body_graph={SAME})", "the inputs of 'cond_graph'"),
        (f"while_loop(x, cond_graph={TRUE}, body_graph={{state s = 1; output s}})", "states"),
    ],
)
def test_illegal_control_flow_is_refused(call, complaint):
    assert complaint in refusal("run", graph(f"input x: int8[2]\ny = tosa.{call}\noutput y"))


# The condition and a part of the body are the EV cores' work, where there are any.
REFINE = """
input x: int8[2,12,12,8] scale 0.5
state turns: int32[] = 1
const weights: int8[8,3,3,8] scale 0.01 = "weights.npy"
y, _, left = tflite.while(x, weights, turns,
  condition={
    input x: int8[2,12,12,8] scale 0.5; input w: int8[8,3,3,8] scale 0.01; input left: int32[]
    more: bool = core.cast(left)
    output more
  },
  body={
    input x: int8[2,12,12,8] scale 0.5; input w: int8[8,3,3,8] scale 0.01; input left: int32[]
    sums: int32 = core.conv(x, w, before=[1,1], after=[1,1])
    bytes: int8 scale 0.5 = core.cast(sums)
    reals: float32 = tflite.dequantize(bytes)
    y: int8 scale 0.5 = tflite.quantize(reals)
    fewer = core.binary(left, 1, op="sub")
    output y, w, fewer
  })
more = core.binary(turns, 1)
next turns = more
output y
"""


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("split", ["rows-columns", "best"])
def test_a_convolution_is_repeated_as_often_as_a_state_says(machine, split):
    dice = np.random.default_rng(0)
    x = dice.integers(-128, 127, (2, 12, 12, 8), np.int8)
    weights = dice.integers(-127, 127, (8, 3, 3, 8), np.int8)
    np.save("weights.npy", weights)
    options = ["--frames=3", f"--machine={machine}", f"--set=compiler.split={split}", "--out=out"]
    run = report(graph(REFINE), *inputs(x), *options, "--brief")
    assert run["bit_exact"]
    assert run["macs"] == (1 + 2 + 3) * x.size * 3 * 3 * 8
    for frame in output():
        padded = np.pad(x.astype(np.int32), [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
        x = np.einsum("nyxcij,oijc->nyxo", windows, weights).astype(np.int8)
        np.testing.assert_array_equal(frame, x)


def test_nesting_is_limited():
    def nest(depth):
        text = 'input c: bool[]; y = core.binary(c, true, op="xor"); output y'
        for _ in range(depth):
            same = "{input c: bool[]; output c}"
            text = f"input c: bool[]; y = core.if(c, c, then={{{text}}}, else={same}); output y"
        return graph(text)

    report(nest(32), *inputs(True, dtype=bool), "--machine=small", "--out=out")
    assert not output()
    assert "nested more than" in refusal("run", nest(33))
