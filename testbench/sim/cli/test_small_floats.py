"""Every value of every float of 16 bits or fewer, converted on the hardware, against ml_dtypes."""

from pathlib import Path

import numpy as np
import pytest

from harness import report
from small_floats import SMALL_FLOATS, bit_patterns

FLOATS = [*SMALL_FLOATS, "mxint8", "float32", "float64"]
INTEGERS = ["bool", "int8", "uint8", "int16", "int32"]


def every_code(name):
    """The bits of each value, and what they stand for."""
    if name == "mxint8":
        codes = np.arange(256, dtype=np.uint8)
        return codes, codes.view(np.int8) / 64
    codes = bit_patterns(name)
    return codes, codes.view(SMALL_FLOATS[name]).astype(np.float64)


def expected(values, name):
    if name == "bool":
        return values != 0
    if name == "mxint8":
        return expected(values * 64, "int8") / 64
    if name in INTEGERS:
        limits = np.iinfo(name)
        return np.rint(np.nan_to_num(values)).clip(limits.min, limits.max).astype(name)
    rounded = values.astype(np.float32).astype(SMALL_FLOATS.get(name, name)).astype(np.float64)
    # ml_dtypes leaves these to chance, or to a rule of its own.
    if name.startswith(("float6e", "float4e")):
        rounded[np.isnan(values)] = 0
    if name == "float8e8m0":
        tiny = (values >= 0) & (values < 2.0**-126)
        rounded[tiny] = np.where(values[tiny] < 1.5 * 2.0**-127, 2.0**-127, 2.0**-126)
    return rounded


def check_casts(lines, codes, values, targets):
    for target in targets:
        lines += [f"{target}_: {target} = core.cast(x)", f"output {target}_"]
    Path("casts.graph").write_text("\n".join(lines))
    np.save("codes.npy", codes)
    run = report("casts.graph", "--input", "codes.npy", "--machine", "small", "--out", "out")
    assert run["bit_exact"]
    for position, target in enumerate(targets):
        got = np.load(f"out/output_{position}.npy").astype(np.float64)
        want = expected(values, target).astype(np.float64)
        np.testing.assert_array_equal(got, want, target)
        assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all(), target


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [*SMALL_FLOATS, "mxint8"])
def test_every_value_to_every_type(name):
    codes, values = every_code(name)
    lines = [f"input c: {codes.dtype}[{codes.size}]", f"x: {name} = core.bitcast(c)"]
    check_casts(lines, codes, values, FLOATS + INTEGERS)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_float32_on_and_beside_every_tie(name):
    finite = np.unique(every_code(name)[1])
    finite = finite[np.isfinite(finite)]
    ties = np.append((finite[1:] + finite[:-1]) / 2, 1.5 * finite[-1] - finite[-2] / 2)
    ties = ties.astype(np.float32)
    values = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    check_casts([f"input x: float32[{values.size}]"], values, values.astype(np.float64), [name])
