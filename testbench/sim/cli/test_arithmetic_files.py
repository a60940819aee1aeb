"""--arithmetic FILE: the golden model against exact fractions, and programs against that model."""

import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import tiny_models
from exported import manifest, vector
from harness import mlasim, refusal, report
from locations import ROOT
from random_layers import RandomLayers
from random_models import KINDS
from tflite_builder import Encoding, table

HALF = Fraction(1, 2)
ROUNDINGS = {
    "single": lambda x: math.floor(x + HALF),
    "ties-to-even": round,
    "ties-away": lambda x: math.floor(abs(x) + HALF) * (1 if x > 0 else -1),
    "toward-zero": math.trunc,
    "floor": math.floor,
    "ceiling": math.ceil,
}
ROWS, DEPTH, CHANNELS = 40, 12, 6
INPUT_ZERO, OUTPUT_ZERO = 3, -5


def arithmetic(text: str) -> list[str]:
    Path("ours.toml").write_text(text)
    return ["--arithmetic", "ours.toml"]


def settings(**keys) -> list[str]:
    return arithmetic("".join(f"{key} = {value!r}\n" for key, value in keys.items()))


def wrapped(value: int, bits: int) -> int:
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def clamped(value: int, bits: int) -> int:
    return min(max(value, -(2 ** (bits - 1))), 2 ** (bits - 1) - 1)


class Dense:
    """A fully connected layer in dense.tflite, with its input in x.npy."""

    def __init__(self, factors, limit=127, bias_limit=1000):
        generator = np.random.default_rng(1)
        self.factors = [float(np.float32(factor)) for factor in factors]
        self.x = generator.integers(-128, 128, (ROWS, DEPTH))
        self.weights = generator.integers(-limit, limit + 1, (CHANNELS, DEPTH))
        self.bias = generator.choice([-bias_limit, bias_limit], CHANNELS)
        model = tiny_models.Model()
        operands = [
            model.input(self.x, Encoding("int8", (1.0,), INPUT_ZERO)),
            model.constant(self.weights, Encoding("int8", tuple(self.factors))),
            model.constant(self.bias, Encoding("int32", tuple(self.factors))),
        ]
        result = Encoding("int8", (1.0,), OUTPUT_ZERO)
        y = model.apply("FULLY_CONNECTED", operands, (ROWS, CHANNELS), result)
        self.arguments = [model.save("dense.tflite", model.named("y", y)), "--input", "x.npy"]
        np.save("x.npy", self.x.astype(np.int8))

    def sums(self, each=lambda total: total, last=lambda total: total):
        def one(row, channel):
            total = each(int(self.bias[channel]))
            for product in (row - INPUT_ZERO) * self.weights[channel]:
                total = each(total + int(product))
            return last(total)

        return [[one(row, channel) for channel in range(CHANNELS)] for row in self.x]

    def results(self, sums, rounding, factors=None, fit=clamped):
        factors = [Fraction(factor) for factor in factors or self.factors]
        scale = ROUNDINGS[rounding]
        return [
            [fit(scale(s * f) + OUTPUT_ZERO, 8) for s, f in zip(row, factors, strict=True)]
            for row in sums
        ]

    def run(self, options, mode="check"):
        mlasim("run", *self.arguments, *options, "--machine", "small", "--mode", mode, "--out", ".")
        return np.load("output_0.npy").tolist()


@pytest.mark.parametrize("base", ["tflite-micro", "litert"])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounding(rounding, base):
    layer = Dense([0.25] * CHANNELS, limit=1, bias_limit=9)
    assert layer.run(settings(base=base, rounding=rounding)) == layer.results(
        layer.sums(), rounding
    )


@pytest.mark.parametrize("rounding", ["floor", "ties-away"])
@pytest.mark.parametrize("bits", [3, 8, 16])
def test_narrow_multipliers(bits, rounding):
    layer = Dense([0.0031, 0.0007, 0.00123, 0.0039, 0.001953, 0.002])
    factors = []
    for factor in layer.factors:
        unit = Fraction(2) ** (math.floor(math.log2(factor)) - (bits - 2))
        factors.append(ROUNDINGS[rounding](Fraction(factor) / unit) * unit)
    options = settings(
        base="litert", rounding="single", multiplier_bits=bits, multiplier_rounding=rounding
    )
    assert layer.run(options) == layer.results(layer.sums(), "single", factors)
    mlasim("export", *layer.arguments, *options, "--vectors", "--layer", "y", "--out", "v")
    assert {int(m).bit_length() for m in vector("v", "multipliers")} == {bits - 1}


def test_narrow_accumulators():
    layer = Dense([2**-8] * CHANNELS)
    expected = {
        "wrap": layer.sums(last=lambda total: wrapped(total, 15)),
        "saturate-at-end": layer.sums(last=lambda total: clamped(total, 15)),
        "saturate": layer.sums(each=lambda total: clamped(total, 15)),
    }
    assert len({str(sums) for sums in [layer.sums(), *expected.values()]}) == 4
    for overflow, sums in expected.items():
        options = settings(rounding="floor", accumulator_bits=15, overflow=overflow)
        mode = "golden" if overflow == "saturate" else "check"
        assert layer.run(options, mode) == layer.results(sums, "floor")
        mlasim("export", *layer.arguments, *options, "--vectors", "--layer", 0, "--out", "v")
        assert vector("v", "accumulators").tolist() == sums


def test_what_no_instruction_gives_is_refused_unless_it_cannot_happen():
    layer = Dense([2**-8] * CHANNELS)
    message = refusal("run", *layer.arguments, *settings(accumulator_bits=15, overflow="saturate"))
    assert 'tflite.fully_connected "y"' in message
    assert "--mode golden" in message
    usual = report(*layer.arguments)["instructions"]
    for bits in (20, 48):
        roomy = report(*layer.arguments, *settings(accumulator_bits=bits, overflow="saturate"))
        assert (roomy["bit_exact"], roomy["instructions"]) == (True, usual)


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_sums_past_32_bits(rounding):
    layer = Dense([2**-25] * CHANNELS, bias_limit=2**31 - 1)
    assert np.abs(layer.sums()).max() > 2**31
    options = settings(rounding=rounding, accumulator_bits=40)
    assert layer.run(options, "golden") == layer.results(layer.sums(), rounding)
    assert "--mode golden" in refusal("run", *layer.arguments, *options)


def test_results_that_wrap():
    layer = Dense([2**-5] * CHANNELS)
    expected = layer.results(layer.sums(), "floor", fit=wrapped)
    assert expected != layer.results(layer.sums(), "floor")
    assert layer.run(settings(rounding="floor", result_overflow="wrap")) == expected


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_a_pool_rounds_its_quotient(rounding):
    x = tiny_models.random_int8((1, 5, 5, 16), limit=6)
    np.save("x.npy", x)
    model = tiny_models.Model()
    same = table("Pool2DOptions", filterHeight=2, filterWidth=3, strideH=1, strideW=1)
    operands = [model.named_input("x", x.shape)]
    y = model.apply("AVERAGE_POOL_2D", operands, x.shape, tiny_models.WHOLE_NUMBERS, same)
    options = arithmetic(f"[average_pool_2d]\nrounding = '{rounding}'")
    mlasim("run", model.save("pool.tflite", y), "--input", "x.npy", *options, "--out", ".")
    for (_, row, column, channel), result in np.ndenumerate(np.load("output_0.npy")):
        window = x[0, row : row + 2, max(column - 1, 0) : column + 2, channel]
        assert result == ROUNDINGS[rounding](Fraction(int(window.sum()), window.size))


def activation(operator: str, x: np.ndarray) -> list:
    np.save("x.npy", x.astype(np.int8))
    model = tiny_models.Model()
    options = table("SoftmaxOptions", beta=1.0) if operator == "SOFTMAX" else None
    result = Encoding("int8", (1 / 256,), -128)
    y = model.apply(operator, [model.named_input("x", x.shape)], x.shape, result, options)
    return [model.save("activation.tflite", y), "--input", "x.npy", "--out", "."]


def test_tables():
    entries = [(7 * i) % 256 - 128 for i in range(256)]
    options = arithmetic(f"[logistic]\ntable = {entries}")
    mlasim("run", *activation("LOGISTIC", np.arange(-128, 128)), *options)
    assert np.load("output_0.npy").tolist() == entries

    # In base 2, these are 1, 1/2, 1/4 and 1/4, of a sum of 2.
    options = arithmetic(f"[softmax]\ntable = {[2**30 >> d for d in range(256)]}")
    mlasim("run", *activation("SOFTMAX", np.array([[9, 8, 7, 7]])), *options)
    assert (np.load("output_0.npy").astype(int) + 128).tolist() == [[128, 64, 32, 32]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "kind", ["conv", "depthwise", "average_pool", "mean", "network", "conversions", "float_input"]
)
def test_programs_follow_the_golden_model(kind, seed):
    dice = random.Random(f"{kind} {seed}")
    model = RandomLayers(f"{kind} {seed}", ["int8", "uint8", "int8"][seed], for_micro=False)
    Path("model.tflite").write_bytes(model.finish(KINDS[kind](model)))
    options = settings(
        rounding=dice.choice([*ROUNDINGS, "double"]),
        multiplier_bits=dice.randint(16, 32),
        accumulator_bits=dice.randint(7, 14),
        overflow=["wrap", "saturate-at-end", "wrap"][seed],
        result_overflow=["saturate", "wrap", "wrap"][seed],
    )
    assert report("model.tflite", "--machine", "small", *options)["bit_exact"]


def test_the_narrowest_scope_wins():
    text = """Rounding = "floor"
        accumulator_bits = "24"
        [layer.logits]
        rounding = "ceiling"
        [TFLite.Fully_Connected]
        rounding = "single"
    """
    mlasim("export", tiny_models.dense(), *arithmetic(text), "--vectors", "--out", "v")
    layers = [manifest(f"v/layer_{i}")["layers"][0] for i in range(2)]
    assert [layer["rounding"] for layer in layers] == ["single", "ceiling"]


def test_the_sample_of_version_1():
    layer = Dense([2**-8] * CHANNELS)
    sums = layer.sums(last=lambda total: clamped(total, 15))
    options = ["--arithmetic", ROOT / "testbench/formats/v1/arithmetic.toml"]
    assert layer.run(options) == layer.results(sums, "ties-to-even")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "sets nothing"),
        ("version = 2", "reads up to version 1"),
        ("rounding = floor", "ours.toml:1: not valid TOML"),
        ("\nrounding = 'up'", "ours.toml:2: unknown rounding 'up'"),
        ("base = 'theirs'", "unknown base 'theirs'"),
        ("[add]\nbase = 'litert'", "above the first"),
        ("stride = [2, 2]", "unknown key 'stride'"),
        ("[conv]\nrounding = 'floor'", "unknown operator 'conv'"),
        ("[add]\naccumulator_bits = 24", "tflite.add has no 'accumulator_bits'"),
        ("[pad]\nrounding = 'floor'", "no arithmetic to choose"),
        ("multiplier_bits = 33", "from 2 to 32, not 33"),
        ("accumulator_bits = 'wide'", "must be an integer"),
        ("rounding = 'floor'\nROUNDING = 'floor'", "already set"),
        ("table = [1]", "belongs to one operator"),
        ("[layer.absent]\nrounding = 'floor'", 'no layer "absent"'),
        ("[layer.hidden]\ntable = [1]", "has no 'table'"),
    ],
)
def test_refusals(text, message):
    assert message in refusal("compile", tiny_models.dense(), "-o", "x.mla", *arithmetic(text))


@pytest.mark.parametrize(
    ("entries", "message"), [([0] * 255, "255 entries"), ([200] * 256, "from -128 to 127")]
)
def test_a_table_must_fit(entries, message):
    options = arithmetic(f"[logistic]\ntable = {entries}")
    assert message in refusal("run", *activation("LOGISTIC", np.zeros(4)), *options)
