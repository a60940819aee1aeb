"""TOPI's operators against NumPy, through `mlasim op` in check mode."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from harness import check_cases, mlasim, refusal

RNG = np.random.default_rng(1)


def reals(*shape, low=-3.0, high=3.0, dtype=np.float32):
    return RNG.uniform(low, high, shape).astype(dtype)


def ints(*shape, low=-100, high=100, dtype=np.int32):
    return np.asarray(RNG.integers(low, high, shape)).astype(dtype)


def command(op, parameters):
    """Arrays, and lists of them, are inputs. Everything else is an attribute."""
    arguments = ["op", f"topi.{op}", "--machine", "small"]
    for name, value in parameters.items():
        is_list = isinstance(value, list) and value and isinstance(value[0], np.ndarray)
        if not is_list and not isinstance(value, np.ndarray):
            arguments += ["--attr", f"{name}={json.dumps(value)}"]
            continue
        for i, array in enumerate(value if is_list else [value]):
            np.save(f"{name}{i}.npy", array)
            arguments += ["--input", f"{name}={name}{i}.npy"]
    return arguments


def run(op, parameters):
    done = json.loads(mlasim(*command(op, parameters), "--out", "out", "--json", "-").out)
    assert done["bit_exact"] is True
    return [np.load(path) for path in sorted(Path("out").glob("output_*.npy"))], done


CASES = []


def case(op, expected, /, within=0.0, *, atol=None, **parameters):
    """`within` is the relative tolerance, and the absolute one unless `atol` is given."""
    results = list(expected) if isinstance(expected, list | tuple) else [expected]
    atol = within if atol is None else atol
    CASES.append(pytest.param(op, parameters, results, within, atol, id=op))


# Elementwise.

X = reals(3, 7)
UNIT = reals(9, low=-0.9, high=0.9)
POSITIVE = reals(9, low=1.1, high=20)
SPECIAL = np.array([np.nan, np.inf, -np.inf, -0.0, 0.5, 1.5, 2.5, -2.5], np.float32)
BYTES = np.array([-128, -7, -1, 0, 1, 7, 100, 127], np.int8)
TRUTH = ints(3, 4, low=0, high=2, dtype=bool)
ERF = np.vectorize(math.erf)(X).astype(np.float32)

for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
    case(name, getattr(np, name)(X), 1e-6, x=X)
for name in ("sqrt", "log", "log2", "log10"):
    case(name, getattr(np, name)(POSITIVE), 1e-6, x=POSITIVE)
for name in ("asin", "acos", "atan", "asinh", "atanh"):
    case(name, getattr(np, "arc" + name[1:])(UNIT), 1e-6, x=UNIT)
for name in ("floor", "ceil", "round", "trunc", "isnan", "isinf", "isfinite", "abs", "negative"):
    case(name, getattr(np, name)(SPECIAL), x=SPECIAL)
case("acosh", np.arccosh(POSITIVE), 1e-6, x=POSITIVE)
case("rsqrt", 1 / np.sqrt(POSITIVE), 1e-6, x=POSITIVE)
case("sigmoid", 1 / (1 + np.exp(-X)), 1e-6, x=X)
case("erf", ERF, 1e-6, x=X)
case("identity", BYTES, x=BYTES)
case("abs", np.abs(BYTES), x=BYTES)
case("floor", BYTES, x=BYTES)
case("sign", np.nan_to_num(np.sign(SPECIAL)), x=SPECIAL)
case("sign", np.sign(BYTES), x=BYTES)
case("logical_not", ~TRUTH, x=TRUTH)
case("bitwise_not", ~BYTES, x=BYTES)

case("fast_exp", np.exp(X * 20), 1e-5, atol=0, x=X * 20)
case("fast_exp", np.exp(X.astype(np.float64)), 1e-14, x=X.astype(np.float64))
case("fast_exp_float32", np.exp(SPECIAL), 1e-6, _x=SPECIAL)
case("fast_tanh", np.tanh(X * 4), 1e-6, x=X * 4)
case("fast_tanh_float", np.tanh(SPECIAL), 1e-6, **{"in": SPECIAL})
case("fast_erf", ERF, 1e-6, x=X)
case("fast_erf_float32", ERF, 1e-6, data=X)
case("fast_erf_float16", ERF.astype(np.float16), 2e-2, data=X.astype(np.float16))

A = ints(4, 1, 5, dtype=np.int8)
B = np.array([[-7], [3], [100]], np.int8)
for name in (
    *("add", "subtract", "multiply", "floor_divide", "maximum", "minimum"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    *("bitwise_and", "bitwise_or", "bitwise_xor"),
):
    case(name, getattr(np, name)(A, B), A=A, B=B)
for name in ("logical_and", "logical_or", "logical_xor"):
    case(name, getattr(np, name)(TRUTH, TRUTH[0]), A=TRUTH, B=TRUTH[0])
for name in ("left_shift", "right_shift"):
    case(name, getattr(np, name)(A, 3), A=A, B=3)
QUARTERS = (A / 4).astype(np.float32)
for a, b in ((A, B), (QUARTERS, B.astype(np.float32))):
    case("mod", np.fmod(a, b), A=a, B=b)
    case("trunc_mod", np.fmod(a, b), A=a, B=b)
    case("floor_mod", np.mod(a, b), A=a, B=b)
    case("trunc_divide", np.trunc(a / b).astype(a.dtype), A=a, B=b)
case("divide", np.trunc(A / B).astype(np.int8), A=A, B=B)
case("divide", 2 / X, A=2, B=X)
case("subtract", 3 - A, A=3, B=A)
case("multiply", A * np.float32(0.5), A=A, B=0.5)
case("add", A + QUARTERS, A=A, B=QUARTERS)
case("add", (A + B).astype(np.uint8), A=A, B=B.astype(np.uint8))
case("add", A.astype(np.int64) + 2**40, A=A.astype(np.int64), B=2**40)
case("logical_xor", ~TRUTH, A=TRUTH, B=True)
case("power", POSITIVE**UNIT, 1e-6, A=POSITIVE, B=UNIT)
case("log_add_exp", np.logaddexp(X, X[0]), 1e-6, A=X, B=X[0])

case("clip", np.clip(BYTES, -5, 127), x=BYTES, a_min=-5, a_max=1000)
case("cast", (X * 30).astype(np.int8), x=X * 30, type="int8")
case("cast", UNIT.astype(bool), x=UNIT, type="bool")
case("cast", BYTES.astype(np.uint16), x=BYTES, type="uint16")
case("reinterpret", X.view(np.int32), x=X, type="int32")
case("elemwise_sum", X + ERF + X, xs=[X, ERF, X])
case("relu", np.maximum(BYTES, 2), t=BYTES, threshold=2)
case("leaky_relu", np.where(X > 0, X, X * np.float32(0.1)), t=X)
case("prelu", np.where(X > 0, X, X * UNIT[:3, None]), x=X, slope=UNIT[:3], axis=0)
case("where", np.where(BYTES, X[:, :1], SPECIAL), condition=BYTES, x=X[:, :1], y=SPECIAL)

# Reductions and products.

T = ints(3, 4, 5)
TIES = ints(3, 4, 5, low=0, high=3, dtype=np.int8)
for name in ("sum", "prod", "min", "max"):
    wide = getattr(np, name)(T.astype(np.int64), (0, 2), keepdims=True)
    case(name, wide.astype(np.int32), data=T, axis=[-1, 0, 2], keepdims=True)
case("sum", T, data=T, axis=[])
case("sum", A.sum(dtype=np.int8).reshape(1), data=A, axis=None, atleast1d=True)
case("all", TRUTH.all(0), data=TRUTH, axis=0)
case("any", TRUTH.any(1), data=TRUTH, axis=[1])
case("argmin", TIES.argmin(1).astype(np.int32), data=TIES, axis=[1])
case("argmax", np.int32(0), data=SPECIAL)
case(
    "argmax",
    14 - TIES.transpose(1, 0, 2).reshape(4, 15)[:, ::-1].argmax(1).astype(np.int32),
    data=TIES,
    axis=[2, 0],
    select_last_index=True,
)
case("collapse_sum", T.sum((0, 2), np.int32)[:, None], data=T, target_shape=[4, 1])

case("matmul", A[:, 0].T @ A[:, 0], A=A[:, 0], B=A[:, 0], trans_a=True)
case("matmul", X @ ERF.T, 1e-5, A=X, B=ERF, trans_b=True)
case("tensordot", np.tensordot(T, T.T, 1), A=T, B=T.T, axes=1)
case("tensordot", np.tensordot(T, T.T, ([2, 0], [0, 2])), A=T, B=T.T, A_axes=[2, 0], B_axes=[0, 2])
for subscripts, *shapes in (
    ("bij,bjk->bik", (2, 3, 4), (2, 4, 5)),
    ("...ij, ...kj", (2, 1, 3, 4), (5, 2, 4)),
    ("iji->j", (3, 2, 3)),
    ("Bi,ijk,Bj->kB", (2, 3), (3, 4, 5), (2, 4)),
    ("ab,cb,d->da", (2, 1), (3, 4), (5,)),
    ("ij,ji,", (2, 3), (3, 2), ()),
):
    factors = [reals(*shape) for shape in shapes]
    case("einsum", np.einsum(subscripts, *factors), 1e-4, inputs=factors, subscripts_str=subscripts)


def convolved(image, weights):
    """[N,G,C,H,W] by [G,C,O,Y,X], with WINDOW's padding and strides."""
    padded = np.pad(image, [(0, 0)] * 3 + [(1, 1), (2, 2)])
    patches = sliding_window_view(padded, weights.shape[3:], (3, 4))[:, :, :, ::2, ::3]
    return np.einsum("ngchwyx,gcoyx->ngohw", patches, weights)


WINDOW = {"pad_h": 1, "pad_w": 2, "stride_h": 2, "stride_w": 3}
IMAGE = reals(2, 3, 4, 7, 6)
FILTERS = reals(3, 4, 2, 3, 2)
case("group_conv2d_ngchw", convolved(IMAGE, FILTERS), 1e-4, I=IMAGE, W=FILTERS, **WINDOW)
IMAGE = ints(2, 4, 7, 6)
FILTERS = ints(4, 2, 3, 2)
FULL = convolved(IMAGE[:, None], FILTERS[None])[:, 0]
DEPTHWISE = convolved(IMAGE[:, :, None], FILTERS[:, None]).reshape(2, 8, 4, 3)
for name, y, image_axes, filter_axes in (
    ("conv2d_nchw", FULL, (0, 1, 2, 3), (1, 0, 2, 3)),
    ("conv2d_hwcn", FULL, (2, 3, 1, 0), (2, 3, 0, 1)),
    ("depthwise_conv2d_nchw", DEPTHWISE, (0, 1, 2, 3), (0, 1, 2, 3)),
    ("depthwise_conv2d_nhwc", DEPTHWISE, (0, 2, 3, 1), (2, 3, 0, 1)),
):
    operands = {"I": IMAGE.transpose(image_axes), "W": FILTERS.transpose(filter_axes)}
    case(name, y.transpose(image_axes), **operands, **WINDOW)

SCORES = reals(2, 4, 3)
TARGETS = np.array([[0, 3, -100], [2, 2, 1]])
WEIGHTS = np.where(TARGETS >= 0, POSITIVE[TARGETS % 4], 0)
LOSSES = -np.take_along_axis(SCORES, TARGETS[:, None] % 4, 1)[:, 0] * WEIGHTS
for kind, loss in {
    "none": LOSSES,
    "sum": LOSSES.sum(),
    "mean": LOSSES.sum() / WEIGHTS.sum(),
}.items():
    operands = {"predictions": SCORES, "targets": TARGETS, "weights": POSITIVE[:4]}
    case("nll_loss", loss, 1e-5, **operands, reduction=kind)
case("nll_loss", -UNIT[2], 1e-6, predictions=UNIT, targets=np.array(2), weights=POSITIVE)

# Making, shaping and slicing.

case("full", np.full((2, 3), -2, np.int8), shape=[2, 3], dtype="int8", fill_value=-2.7)
case("full_like", np.full_like(X, 1.5), x=X, fill_value=1.5)
case("arange", np.arange(31, 7, -5), start=31, stop=7, step=-5, dtype="int64")
case("arange", np.arange(-1, 1, 0.375, np.float32), start=-1, stop=1, step=0.375, dtype="float32")
case("shape", np.array(T.shape), src=T, dtype="int64")
case("tensor_size", np.int32(T.size), src=T, dtype="int32")
LISTS = [ints(2), ints(3), ints(4)]
for indexing in ("ij", "xy"):
    case("meshgrid", np.meshgrid(*LISTS, indexing=indexing), inputs=LISTS, indexing=indexing)

case("broadcast_to", np.broadcast_to(A, (2, 4, 3, 5)), t=A, output_shape=[2, 4, 3, 5])
case("reshape", T.reshape(10, 6), x=T, newshape=[10, -1])
case("expand_dims", T[:, :, None, None], x=T, axis=-2, num_newaxis=2)
case("squeeze", A[:, 0], x=A, opt_axes=[0, -2])
case("squeeze", A, x=A, opt_axes=[])
case("transpose", T.T, x=T, opt_axes=None)
case("transpose", T.transpose(2, 0, 1), x=T, opt_axes=[-1, 0, 1])
case("concatenate", np.concatenate([T, T[:, 1:]], 1), inputs=[T, T[:, 1:]], axis=-2)
case("stack", np.stack([X, ERF], -1), inputs=[X, ERF], axis=-1)
case("stack", np.stack([BYTES, SPECIAL]), inputs=[BYTES, SPECIAL])
case("concatenate", np.concatenate([BYTES, UNIT, BYTES]), inputs=[BYTES, UNIT, BYTES])
case("where", np.where(BYTES > 0, BYTES, SPECIAL), condition=BYTES > 0, x=BYTES, y=SPECIAL)
case("repeat", T.repeat(3, 1), x=T, repeats=3, axis=1)
case("tile", np.tile(B, (2, 2, 3)), x=B, reps=[2, 2, 3])
case("tile", np.tile(T, 2), x=T, reps=[2])
case("dyn_tile", np.tile(X, (2, 2, 2))[:, :4, :9], x=X, new_shape=[2, 4, 9], rdim=3)
PATCHES = sliding_window_view(T, (2, 3), (1, 2))[:, ::2]
case("sliding_window", PATCHES, x=T, axis=1, window_shape=[2, 3], strides=[2, 1])

case("split_indices_array", np.split(T, [1, 3], 2), x=T, split_indices=[1, 3], axis=-1)
case("split_n_sections", np.split(T, [2, 4], 2), x=T, num_sections=3, axis=2)
case("strided_slice", T[-2:99, :-9:-2], x=T, begin=[-2, -1], end=[99, -9], strides=[1, -2])
case("strided_slice", T[1:, 1:3], x=T, begin=[1, -3], end=[-1, 2], strides=[], slice_mode="size")
case("strided_slice_with_axes", T[..., 1::3], x=T, begin=[1], end=[9], strides=[3], axes=[-1])
BACKWARD = {"begin": [3], "end": [-1], "strides": [-2]}
case("dynamic_strided_slice_with_axes", T[:, 3::-2], x=T, **BACKWARD, axes=[1])
case("dynamic_strided_slice", T[1:3], x=T, begin=[1], end=[3], strides=[1])
BOUNDS = {"begin": np.array([-9, 3]), "end": np.array([-1, 0]), "strides": np.array([1, -2])}
case("dynamic_strided_slice", T[:-1, 3:0:-2], x=T, **BOUNDS, assume_inbound=False)

BLOCKED = np.pad(IMAGE, [(0, 0), (0, 2), (0, 0), (0, 0)]).reshape(2, 2, 3, 7, 6)
BLOCKED = BLOCKED.transpose(0, 1, 3, 4, 2)
case("layout_transform", BLOCKED, src=IMAGE, src_layout="NCHW", dst_layout="NCHW3c")
REBLOCKED = BLOCKED.transpose(0, 2, 3, 1, 4).reshape(2, 7, 6, 3, 2).transpose(4, 0, 1, 2, 3)
case("layout_transform", REBLOCKED, src=BLOCKED, src_layout="NCHW3c", dst_layout="2cNHWC")
GRID = ints(6, 8)
TILES = GRID.reshape(2, 3, 2, 4).transpose(0, 2, 1, 3)
case("auto_scheduler_layout_transform", TILES, src=GRID, src_layout="6i8j", dst_layout="2i2j3i4j")
for index_map, moved in {
    "lambda i, j: (i // 3, j // 4, i % 3, j % 4)": TILES,
    "A[i, j] => A'[i / 3, j / 4, i % 3, j % 4]": TILES,
    "row, k => (row + k) % 6, -k + 7": np.stack(
        [np.roll(GRID[:, k], k) for k in range(8)][::-1], 1
    ),
}.items():
    case("meta_schedule_layout_transform", moved, src=GRID, index_map=index_map)

PADDED = np.pad(T, [(0, 0), (1, 1), (0, 0)], constant_values=9)
BATCHED = np.concatenate([PADDED[:, phase::3] for phase in range(3)])
case(
    "space_to_batch_nd",
    BATCHED,
    data=T,
    block_shape=[3],
    pad_before=[1],
    pad_after=[1],
    pad_value=9,
)
case("batch_to_space_nd", T, data=BATCHED, block_shape=[3], crop_begin_list=[1], crop_end_list=[1])

# Indexing.

WILD = np.array([[-7, 0, 3], [2, 9, -1]])
INDICES = ints(3, 2, 4, low=0, high=3)
for mode in ("clip", "wrap"):
    case("take", T.take(WILD, 1, mode=mode), a=T, indices=WILD, axis=1, mode=mode)
case("take", T.take(WILD * 9, mode="wrap"), a=T, indices=WILD * 9, mode="wrap")
case("take", T[..., 2], a=T, indices=2, axis=-1)
OUTSIDE = np.where((WILD >= 0) & (WILD < 7), X.take(WILD, 1, mode="clip"), np.float32("nan"))
case("take", OUTSIDE, a=X, indices=WILD, axis=1, mode="nan")
EACH = np.stack([T[b].take(INDICES[b], 1) for b in range(3)])
case("take", EACH, a=T, indices=INDICES, axis=2, batch_dims=1)
case("gather", np.take_along_axis(T[..., :4], INDICES, 1), data=T, indices=INDICES, axis=-2)
case("gather_nd", T[tuple(INDICES[:2])], data=T, indices=INDICES[:2])
PAIRS = INDICES[:, :, 0].T
case("gather_nd", T[range(3), PAIRS[0], PAIRS[1]], data=T, indices=PAIRS, batch_dims=1)
case("adv_index", T[INDICES[0], PAIRS[:, :1]], data=T, indices=[INDICES[0], PAIRS[:, :1]])
case(
    "unravel_index",
    np.array(np.unravel_index([0, 59, 23], T.shape)),
    x=np.array([0, 59, 23]),
    shape=np.array(T.shape),
)

LENGTHS = np.array([0, 2, 9, 3], np.int32)
REVERSED = np.stack([np.r_[T[:n, b][::-1], T[n:, b]] for b, n in enumerate(LENGTHS)], 1)
case("reverse_sequence", REVERSED, x=T, seq_lengths=LENGTHS, seq_axis=0, batch_axis=1)
case("reverse_sequence", T[:, ::-1], x=T)
MASKED = np.where((np.arange(3)[:, None] < LENGTHS)[..., None], T, -5)
case("sequence_mask", MASKED, data=T, valid_length=LENGTHS, mask_value=-5, axis=0)
HOT = np.where(WILD[:, None] == np.arange(4)[:, None], 5, -1).astype(np.int8)
case("one_hot", HOT, indices=WILD, on_value=5, off_value=-1, depth=4, axis=1, dtype="int8")
case(
    "sparse_to_dense",
    np.array([[9, 9, 3], [4, 9, 9]], np.int8),
    sparse_indices=np.array([[0, 2], [0, 3], [0, 2], [1, 0], [-1, 4]]),
    sparse_values=np.array([1, 2, 3, 4, 5], np.int8),
    output_shape=[2, 3],
    default_value=9,
)
for above, below, expected in (
    (True, False, [[5, 2, 0], [9, 6, 3], [0, 10, 7]]),
    (False, True, [[5, 1, 0], [10, 6, 2], [0, 11, 7]]),
):
    case(
        "matrix_set_diag",
        np.array(expected),
        input=np.zeros((3, 3), np.int64),
        diagonal=np.array([[1, 2, 3], [5, 6, 7], [9, 10, 11]]),
        k1=-1,
        k2=1,
        super_diag_right_align=above,
        sub_diag_right_align=below,
    )
for mode in ("constant", "edge", "reflect"):
    padded = np.pad(T, [(2, 7), (1, 1), (0, 0)], mode)
    case("pad", padded, t=T, pad_before=[2, 1], pad_after=[7], pad_mode=mode)
case("pad", PADDED[1:], t=T, pad_before=[-1, 1], pad_value=9, dyn_output_shape=[2, 6, 5])


@pytest.mark.parametrize(("op", "parameters", "expected", "rtol", "atol"), CASES)
def test_agrees_with_numpy(op, parameters, expected, rtol, atol):
    results, _ = run(op, parameters)
    for got, want in zip(results, map(np.asarray, expected), strict=True):
        if rtol:
            np.testing.assert_allclose(got, want, rtol=rtol, atol=atol, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


def test_every_operator_is_listed_and_has_a_case():
    listed = json.loads(mlasim("ops", "--json", "-").out)["operators"]
    rows = [row for row in listed if row["name"].startswith("topi.")]
    assert {row["name"] for row in rows} == {f"topi.{case.id}" for case in CASES}
    assert len(rows) == 132
    assert all(row["golden"] and row["unit"] in ("mla", "ev") for row in rows)


def test_fast_exp_is_the_approximation():
    (result,), _ = run("fast_exp", {"x": np.array([88.5, -88], np.float32)})
    # As in TVM, its power of two leaves float32's normal range before e^x leaves the type.
    assert result.tolist() == [math.inf, 0]


def test_an_index_that_tvm_trusts_is_reported_if_it_is_outside():
    (result,), done = run("take", {"a": BYTES, "indices": np.array([-1, 8]), "axis": 0})
    assert result.tolist() == [127, 127]
    assert "outside its axis" in json.dumps(done)


@pytest.mark.parametrize(
    ("op", "parameters", "message"),
    [
        ("exp", {"x": BYTES}, "takes floats, not int8"),
        ("add", {"A": BYTES, "B": 300}, "does not fit in int8"),
        ("add", {"A": BYTES}, "A and B must each be given once"),
        ("add", {"A": X, "B": UNIT}, "cannot be broadcast"),
        ("sum", {"data": T, "axis": [3]}, "axis 3 is not one of 3"),
        ("einsum", {"inputs": [X, X], "subscripts_str": "ij,jk"}, "'j' stands for extents"),
        ("einsum", {"inputs": [X], "subscripts_str": "ij->k"}, "which no operand has"),
        ("einsum", {"inputs": [X], "subscripts_str": "i..j"}, "only letters and one ellipsis"),
        ("tensordot", {"A": B, "B": X, "axes": 1}, "does not match"),
        ("conv2d_nchw", {"I": IMAGE, "W": FILTERS}, "4 input channels, but the weights have 2"),
        ("arange", {"start": 0, "stop": 1, "step": 0, "dtype": "int32"}, "must give from 1"),
        ("strided_slice", {"x": T, "begin": [2], "end": [1], "strides": [1]}, "leaves nothing"),
        ("strided_slice", {"x": T, "begin": [0], "end": [1], "strides": [0]}, "cannot be 0"),
        ("split_n_sections", {"x": T, "num_sections": 3, "axis": 1}, "leave a part empty"),
        ("tile", {"x": T, "reps": [2**30, 2**30]}, "elements"),
        ("layout_transform", {"src": X, "src_layout": "HW", "dst_layout": "HW4c"}, "c but not C"),
        ("layout_transform", {"src": X, "src_layout": "HW", "dst_layout": "HC"}, "same axes"),
        ("meta_schedule_layout_transform", {"src": X, "index_map": "i, j => i + j"}, "one to one"),
        ("meta_schedule_layout_transform", {"src": X, "index_map": "i, j => i / 0"}, "divides"),
        ("meta_schedule_layout_transform", {"src": X, "index_map": "i, j => (j, k)"}, "neither"),
        ("take", {"a": T, "indices": X}, "indices must be integers"),
    ],
)
def test_refuses(op, parameters, message):
    assert message in refusal(*command(op, parameters))


def test_agrees_with_tvm_on_the_shared_cases():
    check_cases("topi")
