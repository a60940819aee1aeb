"""The llm operators: their values against NumPy, and their DRAM traffic against hand counts."""

import ml_dtypes
import numpy as np
import pytest

from harness import refusal, report

BF16 = ml_dtypes.bfloat16
FORMS = ["bf16", "int8", "int4"]
PEAK_BYTES_PER_CYCLE = 102.4


class Network:
    """A .graph file and its weights."""

    def __init__(self, folder):
        self.folder = folder
        self.random = np.random.default_rng(1)
        self.lines = ['weights "net.weights"']
        self.weights = bytearray()
        self.options = []

    def constant(self, name, array):
        self.lines.append(
            f"const {name}: {array.dtype}{list(array.shape)} = weights {len(self.weights)}"
        )
        self.weights += array.tobytes() + bytes(-array.nbytes % 64)
        return name

    def input(self, name, *frames):
        self.lines.append(f"input {name}: {frames[0].dtype}{list(frames[0].shape)}")
        stacked = np.stack(frames) if len(frames) > 1 else frames[0]
        np.save(
            self.folder / name, stacked.astype(np.float32) if stacked.dtype == BF16 else stacked
        )
        self.options += ["--input", f"{name}={self.folder / name}.npy"]

    def normal(self, *shape):
        return self.random.normal(size=shape).astype(BF16)

    def matrix(self, form, rows, columns, group=32):
        """Returns its operands and its real values."""
        if form == "bf16":
            values = self.normal(rows, columns)
            return self.constant("w", values), values.astype(np.float64)
        scales = self.random.uniform(0.005, 0.02, (rows, 1)).astype(np.float32)
        self.constant("scales", scales)
        if form == "int8":
            stored = self.random.integers(-128, 128, (rows, columns), np.int8)
            return f"{self.constant('w', stored)}, scales", stored * scales.astype(np.float64)
        nibbles = self.random.integers(-8, 8, (rows, columns))
        steps = self.random.integers(-20, 21, (rows, columns // group), np.int8)
        self.constant("w", (nibbles[:, ::2] % 16 + nibbles[:, 1::2] % 16 * 16).astype(np.uint8))
        stored = np.clip(nibbles * steps.repeat(group, axis=1), -128, 127)
        return f"w, scales, {self.constant('steps', steps)}", stored * scales.astype(np.float64)

    def write(self, text):
        (self.folder / "net.weights").write_bytes(self.weights or b"\0")
        (self.folder / "net.graph").write_text("\n".join([*self.lines, text]))
        return self.folder / "net.graph"

    def checked(self, text, *options):
        """The outputs of a run that is bit-exact."""
        out = self.folder / "out"
        assert report(self.write(text), *self.options, "--out", out, *options)["bit_exact"]
        return [np.load(path) for path in sorted(out.glob("output_*.npy"))]

    def timed(self, text, *options):
        return report(self.write(text), "--mode", "timing", *options)


@pytest.fixture
def net(tmp_path):
    return Network(tmp_path)


def traffic(result, direction):
    return sum(layer[f"dram_{direction}_bytes"] for layer in result["layers"])


def assert_near(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("machine", "tokens", "outputs", "inputs"),
    [
        ("modalix", 1, 700, 96),
        ("modalix", 37, 333, 160),
        ("small", 1, 75, 3200),
        ("small", 131, 150, 416),
        ("tile", 3, 40, 64),
    ],
)
def test_a_linear_layer_is_the_product(net, form, machine, tokens, outputs, inputs):
    operands, matrix = net.matrix(form, outputs, inputs)
    net.input("x", x := net.normal(tokens, inputs))
    [y] = net.checked(f"y: float32 = llm.linear(x, {operands})\noutput y", "--machine", machine)
    assert_near(y, x.astype(np.float64) @ matrix.T, 1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("machine", ["modalix", "small"])
def test_an_embedding_is_tied_to_a_linear_layer(net, form, machine):
    operands, matrix = net.matrix(form, 900, 72, group=6)
    net.input("ids", np.array([5, 899, -3, 1000], np.int32))
    text = (
        f"x = llm.embedding(ids, {operands})\ny: float32 = llm.linear(x, {operands})\noutput x, y"
    )
    x, y = net.checked(text, "--machine", machine)
    np.testing.assert_allclose(x, matrix[[5, 899, 0, 899]], rtol=2**-8)
    assert_near(y, x @ matrix.T, 1e-5)


def test_tied_weights_are_in_dram_once(net):
    operands, _ = net.matrix("int8", 4096, 256)
    net.input("ids", np.array([7], np.int32))
    text = f"x = llm.embedding(ids, {operands})\ny = llm.linear(x, {operands})\noutput y"
    assert net.timed(text, "--set", "dram.bytes=1200KiB")["cycles"] > 0


@pytest.mark.parametrize(
    ("form", "row_bytes"), [("bf16", 4096), ("int8", 2048 + 4), ("int4", 1024 + 64 + 4)]
)
def test_one_token_reads_the_weights_once_and_near_the_peak(net, form, row_bytes):
    operands, _ = net.matrix(form, 2560, 2048)
    net.input("x", net.normal(1, 2048))
    result = net.timed(f"y = llm.linear(x, {operands})\noutput y")
    weights = 2560 * row_bytes
    inputs, nibble_table = 10 * 4096, 512
    assert weights < traffic(result, "read") <= weights + inputs + nibble_table
    assert traffic(result, "written") == 2560 * 2
    assert 0.75 < weights / PEAK_BYTES_PER_CYCLE / result["cycles"] < 1


def test_many_tokens_keep_the_mesh_busy(net):
    operands, _ = net.matrix("int8", 1600, 1024)
    net.input("x", net.normal(400, 1024))
    result = net.timed(f"y = llm.linear(x, {operands})\noutput y")
    bfloat16_macs_per_cycle = 100 * 256 / 2
    assert result["macs"] / bfloat16_macs_per_cycle / result["cycles"] > 0.6


def test_the_layers_between_the_matrices(net):
    net.input("x", x := net.normal(5, 48))
    net.constant("gain", gain := net.normal(48))
    angles = net.random.uniform(0, 6, (5, 8))
    net.constant("cos", np.cos(angles).astype(np.float32))
    net.constant("sin", np.sin(angles).astype(np.float32))
    normed, turned, gated = net.checked("""
        normed = llm.rms_norm(x, gain, epsilon=0.25)
        turned = llm.rotary(x, cos, sin)
        gated = llm.gate(x, normed)
        output normed, turned, gated""")
    x, gain = x.astype(np.float64), gain.astype(np.float64)
    assert_near(normed, x / np.sqrt((x * x).mean(1, keepdims=True) + 0.25) * gain, 2**-7)
    heads = x.reshape(5, 3, 2, 8)
    pairs = (heads[:, :, 0] + 1j * heads[:, :, 1]) * np.exp(1j * angles[:, None])
    assert_near(turned, np.stack([pairs.real, pairs.imag], 2).reshape(5, 48), 2**-8)
    assert_near(gated, x / (1 + np.exp(-x)) * normed, 2**-8)


def attention_over_states(net, cache, heads, length, depth, attributes=""):
    """Over inputs q, k, v and at. The queries pass through a linear layer that changes nothing."""
    net.constant("same", np.eye(2 * heads * depth).astype(BF16))
    lines = ["queries = llm.linear(q, same)"]
    for x in "kv":
        lines.append(f"state {x}s: {cache}[{heads},{length},{depth}] = 0")
        if cache == "mxint8":
            lines.append(f"state {x}_scales: float32[{heads},{length}] = 0")
            lines.append(f"{x}2, {x}_scales2 = llm.store({x}s, {x}, at, {x}_scales)")
            lines.append(f"next {x}_scales = {x}_scales2")
        else:
            lines.append(f"{x}2 = llm.store({x}s, {x}, at)")
        lines.append(f"next {x}s = {x}2")
    scales = ", k_scales2, v_scales2" if cache == "mxint8" else ""
    return "\n".join(
        [*lines, f"y = llm.attention(queries, k2, v2, at{scales}{attributes})", "output y"]
    )


@pytest.mark.parametrize("cache", ["bfloat16", "mxint8"])
@pytest.mark.parametrize("machine", ["modalix", "small"])
@pytest.mark.parametrize(("frames", "tokens", "heads"), [(4, 1, 3), (2, 9, 1), (1, 300, 7)])
def test_attention_sees_the_tokens_so_far(net, cache, machine, frames, tokens, heads):
    count, depth = frames * tokens, 8
    q, k, v = (net.normal(count, n * heads * depth) for n in (2, 1, 1))
    for name, array in {"q": q, "k": k, "v": v, "at": np.arange(count, dtype=np.int32)}.items():
        net.input(name, *np.split(array, frames))
    text = attention_over_states(net, cache, heads, count + 5, depth, f", past={count - tokens}")
    [y] = net.checked(text, "--machine", machine, "--frames", frames)

    q, k, v = (x.astype(np.float64).reshape(count, heads, -1, depth) for x in (q, k, v))
    weights = np.tril(np.exp(np.einsum("thgd,chd->hgtc", q, k[:, :, 0]) / np.sqrt(depth)))
    expected = np.einsum("hgtc,chd->thgd", weights / weights.sum(-1, keepdims=True), v[:, :, 0])
    assert_near(y.reshape(expected.shape), expected, 0.02)


@pytest.mark.parametrize(("cache", "row_bytes"), [("bfloat16", 128), ("mxint8", 64 + 4)])
def test_a_cache_is_updated_in_place_and_read_once(net, cache, row_bytes):
    for name, width in [("q", 512), ("k", 256), ("v", 256)]:
        net.input(name, net.normal(1, width))
    net.input("at", np.zeros(1, np.int32))
    result = net.timed(attention_over_states(net, cache, 4, 2048, 64))
    assert traffic(result, "written") == 2 * 4 * row_bytes + 1024
    caches = 2 * 4 * 2048 * row_bytes
    assert caches < traffic(result, "read") - 512 * 512 * 2 < 1.15 * caches


def test_a_state_that_is_read_again_is_not_overwritten(net):
    net.input("x", *(frames := [net.normal(1, 4), net.normal(1, 4)]))
    text = """state cache: bfloat16[1,2,4] = 0
        new = llm.store(cache, x, [1]: int32)
        change = core.binary(new, cache, op=sub)
        next cache = new
        output change"""
    [change] = net.checked(text, "--frames", 2)
    assert_near(change.reshape(2, 2, 4)[1, 1], (frames[1] - frames[0])[0].astype(np.float32), 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = llm.linear(x, w)", "take scales and steps"),
        ("y = llm.linear(x, w, steps, steps)", "the scales must be float32"),
        ("y = llm.linear(x, w, scales, [[1, 1, 1]]: int8)", "equal groups"),
        ("y = llm.linear(x, x)", "'weights' must be constant"),
        ("y = llm.linear(scales, w, scales, steps)", "1 input channels, but the weights have 64"),
        ("y = llm.rotary(x, x, x)", "do not suit heads"),
        ("state c: mxint8[1,4,64] = 0\ny = llm.store(c, x, [0]: int32)", "has scales if"),
        ("state c: bfloat16[3,4,8] = 0\ny = llm.attention(x, c, c, [0]: int32)", "no multiple"),
    ],
)
def test_operands_that_do_not_fit_are_refused(net, text, message):
    net.matrix("int4", 8, 64)
    net.input("x", net.normal(1, 64))
    assert message in refusal("run", net.write(f"{text}\noutput y"))
