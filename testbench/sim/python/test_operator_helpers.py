"""The helpers of AFE and TOPI, against NumPy and Python's own slices."""

import itertools

import numpy as np
import pytest

import mlasim
from mlasim import InputError, afe, topi

X = np.random.default_rng(3).integers(-9, 9, (3, 5, 4), np.int16)


def same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


def test_indices_are_pythons():
    for begin, end, stride in itertools.product((-9, -2, 0, 3, 9), (-9, -1, 2, 9), (-2, 1, 3)):
        first, last, _ = slice(begin, end, stride).indices(5)
        count = len(range(5)[begin:end:stride])
        assert topi.StaticCanonicalizeIndex(begin, 5, stride) == first
        assert topi.CanonicalizeIndex(end, 5, stride) == last
        assert topi.GetLength(first, last, stride, 5) == count
        assert topi.GetLength(begin, end, stride, 5, False) == count
        assert topi.StridedSliceOutputShape([2, 5], [begin], [end], [stride], [1]) == [2, count]
        attrs = {"begin": [begin], "end": [end], "strides": [stride], "input_shape": (5, 2)}
        assert afe.get_strided_slice_out_shape(attrs) == (count, 2)


def test_indices_may_be_tensors():
    bounds = np.int32([-9, -2, 3, 9])
    same(topi.DynamicCanonicalizeIndex(bounds, 5, 1), np.int32([0, 3, 3, 5]))
    same(topi.CanonicalizeIndex(bounds, 5, -1), np.int32([-1, 3, 3, 4]))
    assert topi.DynamicCanonicalizeIndex(-2, 5, 1) == 3
    model = mlasim.trace(lambda end: topi.GetLength(0, end, 2, 5, False), bounds)
    same(mlasim.run(model, bounds, machine="tile").outputs[0], np.int32([0, 2, 2, 3]))


def test_shapes_and_tags_of_topi():
    assert topi.InferEinsumShape("...ij,jk->...ki", [(7, 2, 3), (3, 5)]) == [7, 5, 2]
    assert topi.GetRealAxis(4, [-1, 0, 3]) == [0, 3] and topi.GetRealAxis(2, None) == [0, 1]
    assert topi.MakeReduceAxes([0, 2], X) == [(0, 3), (2, 4)]
    assert topi.MakeReduceTargetShape([1], X, True, False) == [3, 1, 4]
    assert topi.MakeReduceTargetShape([0, 1, 2], X, False, True) == [1]
    assert [topi.ArrayOrInt(arg) for arg in (3, (1, 2), None)] == [[3], [1, 2], None]
    assert topi.is_broadcast("elemwise") and not topi.is_broadcast("injective")
    assert topi.is_injective("injective,pad") and not topi.is_injective("matmul")
    shape, axes = [], []
    assert topi.parse_auto_scheduler_layout("4j3i", shape, axes) == ([4, 3], ["j", "i"])
    assert (shape, axes) == ([4, 3], ["j", "i"])


def test_reductions():
    same(topi.CommReduce(X, [0, 2], topi.MinOp, False, False), X.min((0, 2)))
    same(topi.CommReduce(X, 1, topi.ProdOp, True, False), X.prod(1, np.int16, keepdims=True))
    same(topi.MaxOp(X, topi.MakeReduceAxes([1], X), [7]), X.max(1, keepdims=True, initial=7))
    squares = topi.DoCommReduce(
        X, lambda x, axis, init, span: topi.SumOp(x * x, axis, init), [3, 4], [1], [1]
    )
    same(squares, (X * X).sum(1, np.int16))
    same(topi.CommReduceIdx(X, 1, topi.MakeArgminReducer(), False, False), np.int32(X.argmin(1)))
    last = topi.CommReduceIdx(X, None, topi.MakeArgmaxReducer(True), False, True, machine="tile")
    same(last, np.int32([X.size - 1 - X.ravel()[::-1].argmax()]))
    (positive,) = topi.MakeTupleSumReducer()([X], [2], X > 0)
    same(positive, X.clip(0).sum(2, np.int16, keepdims=True))


def test_a_users_reducer_runs_on_the_hardware():
    top_two = topi.MakeCommReducer(
        lambda a, b: [
            topi.maximum(a[0], b[0]),
            topi.maximum(topi.minimum(a[0], b[0]), topi.maximum(a[1], b[1])),
        ],
        lambda dtypes: [np.iinfo(dtype).min for dtype in dtypes],
    )
    with mlasim.on_hardware("small") as hardware:
        first, second = topi.CommReduce([X, np.full_like(X, -32768)], 1, top_two)
    assert hardware.results[0].bit_exact
    same(np.stack([second, first], 1), np.sort(X, 1)[:, -2:])


def test_a_wrong_reducer_is_refused():
    with pytest.raises(InputError, match="of the same types"):
        topi.MakeCommReducer(lambda a, b: a[0] < b[0], lambda _: 0)(X, 1)
    with pytest.raises(ZeroDivisionError):
        topi.MakeCommReducer(lambda a, b: 1 // 0, lambda _: 0)(X, 1)


def test_helpers_of_afe():
    weight = np.arange(48, dtype=np.int8).reshape(2, 2, 3, 2, 2)
    same(afe.prepare_weight_tensor(weight, False), weight.reshape(2, 2, 3, 4))
    same(afe.prepare_weight_tensor(weight, True), weight.reshape(2, 2, 3, 4).transpose(3, 0, 1, 2))
    whole = afe.expand_strided_slice_indices_to_shape_length([1], [3], [2], [-1], [4, 5])
    assert whole == ([0, 1], [4, 3], [1, 2])
    assert afe.get_channel_aligned_shape((1, 2, 2, 9), 2) == (1, 2, 2, 16)
    assert afe.get_mla_padded_2d_shape((3, 2, 2, 9), 2) == (3, 128)
    # Two tiles of 2x3x3 bytes, padded to 32, and one of 1x3x3, padded to 16.
    assert afe.calculate_tessellated_tensor_shape("int8[1,5,3,3]", (2, 3, 3), False) == (1, 80)
    assert not afe.do_requantize(0.5, 0.5, 1, 1) and afe.do_requantize(0.5, 0.5, 1, 2)
