"""AFE's EV operators agree with the golden model, and with OpenCV, NumPy and the public layouts."""

import itertools

import cv2
import ml_dtypes
import numpy as np
import pytest

from afe_layers import MACHINES, TYPES, Encoding, Layers, channels_last, verify_family

METHODS = {
    "linear": cv2.INTER_LINEAR,
    "nearest": cv2.INTER_NEAREST,
    "area": cv2.INTER_AREA,
    "cubic": cv2.INTER_CUBIC,
}
BYTES = Encoding("uint8")


def picture(layers: Layers, *shape: int):
    return layers.given(layers.values(shape, "uint8").astype(np.uint8))


def resized(image, height, width, method):
    return cv2.resize(image, (width, height), interpolation=METHODS[method]).astype(np.float64)


def resizes(layers: Layers):
    rows, columns = layers.randint(20, 60), layers.randint(40, 90)
    x = layers.tensor((1, rows, columns, 3))
    image = x.stored[0] if layers.dtype == "uint8" else x.stored[0].astype(np.float64)
    shrunk = (layers.randint(4, rows), layers.randint(4, 19))
    grown = (layers.randint(4, 2 * rows), layers.randint(columns, 2 * columns))
    for method, (height, width) in [*itertools.product(METHODS, (shrunk, grown)), ("area", (3, 2))]:
        stored = resized(image, height, width, method)[None]
        reals = (stored - x.encoding.zero) * (x.encoding.scale or 1)
        size = {"target_height": height, "target_width": width}
        error = 1e-6 if method == "nearest" else 1 + 1e-6
        layers.expect("ev_resize", [x], reals, error, x.encoding, method=method, **size)


def letterboxes(layers: Layers):
    square = {"target_height": 16, "target_width": 16, "keep_aspect": True}
    wide, tall = picture(layers, 25, 60, 3), picture(layers, 60, 25)
    # 25 x 16 / 60 rounds up to 7, which leaves 9.
    for location, first in (("topleft", 0), ("center", 4), ("bottomright", 9)):
        inside = resized(wide.stored, 7, 16, "linear")
        boxed = np.pad(inside, [(first, 9 - first), (0, 0), (0, 0)], constant_values=114)
        where = {"deposit_location": location, "pad_value": 114}
        layers.expect("ev_resize", [wide], boxed, 1, BYTES, **square, **where)
    boxed = np.pad(resized(tall.stored, 16, 7, "area"), [(0, 0), (4, 5)])
    layers.expect("ev_resize", [tall], boxed, 1, BYTES, method="area", **square)


def frames(layers: Layers):
    h, w = 4 * layers.randint(3, 9), 2 * layers.randint(6, 20)
    for sampling, shape, code in (
        ("NV12", (h * 3 // 2, w), cv2.COLOR_YUV2RGB_NV12),
        ("NV21", (h * 3 // 2, w), cv2.COLOR_YUV2RGB_NV21),
        ("YUV420", (h * 3 // 2, w), cv2.COLOR_YUV2RGB_I420),
        ("YUYV", (h, w, 2), cv2.COLOR_YUV2RGB_YUYV),
        ("YUV422", (2 * h, w), cv2.COLOR_YUV2RGB_YUYV),
    ):
        frame = picture(layers, *shape)
        theirs, rest = frame.stored, frame.stored[h:]
        luma = theirs[..., 0] if sampling == "YUYV" else theirs[:h]
        if sampling == "YUYV":
            chroma = theirs[..., 1].reshape(h, -1, 2)
        elif sampling.startswith("NV"):
            chroma = rest.reshape(h // 2, -1, 2)[..., :: 1 if sampling == "NV12" else -1]
        else:
            chroma = np.moveaxis(rest.reshape(2, -1, w // 2), 0, -1)
        if sampling == "YUV422":
            theirs = np.dstack([luma, chroma.reshape(h, w)])
        yuv = np.dstack([luma, chroma.repeat(h // len(chroma), 0).repeat(2, 1)])
        full = layers.exactly("chroma_upsample", [frame], yuv[None], yuv_sampling=sampling)
        layers.expect("yuv_rgb_conversion", [full], cv2.cvtColor(theirs, code)[None], 1, BYTES)

        pair = layers.given(np.stack([frame.stored.ravel()] * 2))
        method = layers.choice(list(METHODS))
        flags = {"yuv_sampling": sampling, "frame_height": h, "frame_width": w, "method": method}
        small = np.stack([resized(np.ascontiguousarray(yuv), 5, 7, method)] * 2)
        layers.expect(
            "ev_resize", [pair], small, 1, BYTES, target_height=5, target_width=7, **flags
        )


def colours(layers: Layers):
    op, rgb = "yuv_rgb_conversion", picture(layers, 6, 10, 3)
    layers.exactly("bgr_rgb_conversion", [rgb], cv2.cvtColor(rgb.stored, cv2.COLOR_RGB2BGR))
    for conversion, code in (
        ("RGB2YUV", cv2.COLOR_RGB2YUV_I420),
        ("BGR2YUV", cv2.COLOR_BGR2YUV_I420),
    ):
        # Pixels that are doubled both ways lose nothing to subsampling.
        planes = cv2.cvtColor(rgb.stored.repeat(2, 0).repeat(2, 1), code)
        yuv = np.dstack([planes[:12:2, ::2], *planes[12:].reshape(2, 6, 10)])
        layers.expect(op, [rgb], yuv, 1, BYTES, conversion=conversion)
    jpeg = cv2.cvtColor(rgb.stored, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
    layers.expect(op, [rgb], jpeg, 1, BYTES, conversion="RGB2YUV", full_range=True)

    for standard, kr, kb in (("BT709", 0.2126, 0.0722), ("BT2020", 0.2627, 0.0593)):
        luma = rgb.reals @ [kr, 1 - kr - kb, kb]
        blue, red = (rgb.reals[..., 2] - luma) / (1 - kb), (rgb.reals[..., 0] - luma) / (1 - kr)
        yuv = np.dstack([luma * 219, blue * 112, red * 112]) / 255 + [16, 128, 128]
        layers.expect(op, [rgb], yuv, 0.51, BYTES, conversion="RGB2YUV", std=standard)
        real = layers.given(yuv.astype(np.float32))
        layers.expect(
            op, [real], rgb.reals[..., ::-1], 1, real.encoding, conversion="YUV2BGR", std=standard
        )


def float_colours(layers: Layers):
    rgb = layers.tensor((*layers.shape(3), 3), 0, 255)
    luma = rgb.reals @ [0.299, 0.587, 0.114]
    blue, red = (rgb.reals[..., 2] - luma) / 1.772, (rgb.reals[..., 0] - luma) / 1.402
    yuv = np.stack([luma, blue + 128, red + 128], -1)
    layers.expect("yuv_rgb_conversion", [rgb], yuv, 1, conversion="RGB2YUV", full_range=True)
    layers.moves("bgr_rgb_conversion", [rgb], rgb.reals[..., ::-1])


def conversions(layers: Layers):
    x = layers.tensor((1, *layers.shape(2), 3), 0, 255)
    divisor, mean, std = np.float32([[255, 255, 128], [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    normal = (x.stored.astype(np.float32) / divisor - mean) / std
    lists = {"divisor": divisor.tolist(), "mean": mean.tolist(), "std": std.tolist()}
    layers.exactly("normalization", [x], normal, **lists)
    records = np.stack([divisor, mean, std], 1).ravel().tolist()
    layers.exactly("normalization", [x], normal, channel_params=records)
    layers.exactly("layout_transform", [layers.given(normal)], normal.transpose(0, 3, 1, 2))
    wide = layers.tensor((1, 8, 3, 5))
    blocks = wide.reals.reshape(1, 2, 4, 3, 5).transpose(0, 1, 3, 4, 2)
    layers.moves("layout_transform", [wide], blocks, src_layout="NCHW", dst_layout="NCHW4c")
    layers.exactly("cast", [wide], wide.stored.astype(np.int32), out_dtype="int32")
    layers.exactly("cast", [wide], wide.stored.astype(np.float32))

    scores = layers.holding(np.rint(layers.reals((2, 7, 9, 3), -9, 9)))
    real = Encoding(layers.dtype if layers.is_float else "float32")
    shares = 1 / (1 + np.exp(-scores.reals))
    layers.expect("ev_sigmoid", [scores], shares, 1, real)
    layers.expect(
        "ev_sigmoid", [scores], shares, 0.51, Encoding("int16", 2.0**-15), save_int16=True
    )
    for kernel in (3, 5):
        window = {"kernel_shape": [kernel] * 2, "pads": [kernel // 2] * 4}
        is_peak = scores.stored == channels_last("MaxPool", scores.stored, **window)
        layers.moves("nms_maxpool", [scores], np.where(is_peak, scores.reals, 0), kernel=kernel)


def quantizations(layers: Layers):
    x = layers.given((layers.integers((30, 2), -300, 300) / 8).astype(np.float32))
    steps, zeros = np.float32([4, 2]), np.float32([-3, 10])
    exact, bits = x.reals * steps, np.iinfo(layers.dtype).bits
    for rounding, whole in {
        "ties-to-even": np.rint(exact),
        "ties-away": np.trunc(exact + np.copysign(0.5, exact)),
        "single": np.floor(exact + 0.5),
        "toward-zero": np.trunc(exact),
        "floor": np.floor(exact),
        "ceiling": np.ceil(exact),
    }.items():
        stored = Encoding(layers.dtype).store(whole + zeros)
        flags = {"channel_params": [4, -3, 2, 10], "num_bits": bits, "rounding": rounding}
        y = layers.exactly("ev_quantize", [x], stored, **flags)
    back = (stored - zeros) / steps
    layers.exactly("ev_dequantize", [layers.given(stored)], back, scale=[4, 2], zero_point=[-3, 10])
    layers.exactly("ev_dequantize", [y], back)
    narrow = np.clip(np.rint(x.reals), -8, 7).astype(np.int8)
    layers.exactly("ev_quantize", [x], narrow, num_bits=4)
    layers.expect("ev_quantize", [x], x.reals, 0.51)


def raw(operand):
    """Its bytes, along a new last axis."""
    is_brain = operand.encoding.dtype == "bfloat16"
    stored = operand.stored.astype(ml_dtypes.bfloat16) if is_brain else operand.stored
    return stored[..., None].view(np.int8)


def padded(array, axis):
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % 16)
    return np.pad(array, widths)


def tessellated(frames, slices, align, cblock):
    """`frames` are [N, D, H, W, C, bytes]."""
    count, size, tiles = len(frames), frames.shape[-1], []
    starts = [
        range(0, extent, step) for extent, step in zip(frames.shape[1:], slices, strict=False)
    ]
    for c, d, h, w in itertools.product(starts[3], *starts[:3]):
        box = (slice(at, at + step) for at, step in zip((d, h, w, c), slices, strict=True))
        tile = frames[:, *box]
        tile = padded(tile, 4) if align else tile
        tile = tile.reshape(
            count, -1, *((tile.shape[4] // 16, 16) if cblock else (1, tile.shape[4])), size
        )
        tile = tile.swapaxes(1, 2)
        tiles.append(padded((tile.swapaxes(3, 4) if size == 2 else tile).reshape(count, -1), 1))
    return np.concatenate(tiles, 1)


def tessellations(layers: Layers):
    for rank, align, cblock in (
        (4, False, False),
        (4, True, False),
        (4, True, True),
        (5, True, True),
    ):
        shape = (layers.randint(1, 2), *layers.shape(rank - 2, 7), layers.randint(1, 40))
        slices = [layers.randint(1, extent + 1) for extent in shape[1:]]
        x = layers.tensor(shape)
        frames = raw(x) if rank == 5 else raw(x)[:, None]
        flags = {"slice_shape": slices, "align_c16": align, "cblock": cblock}
        tiles = tessellated(frames, [1, *slices][-4:], align, cblock)
        buffer = layers.exactly("tessellation", [x], tiles, **flags)
        flags |= {"frame_shape": shape, "frame_type": layers.dtype}
        layers.expect(
            "detessellation", [buffer], x.reals, 1e-6 * (not layers.is_float), x.encoding, **flags
        )


def packs(layers: Layers):
    parts = [layers.tensor((2, *layers.shape(rank - 1, 5))) for rank in (4, 2, 5)]
    buffers = [padded(raw(x).reshape(*x.stored.shape[:-1], -1), -1).reshape(2, -1) for x in parts]
    error, first = 0 if layers.is_float else 1e-6, parts[0]
    flat = layers.exactly("reshape_to_mla_padded_2d_shape", [first], buffers[0])
    back = {"data_shape": first.stored.shape, "tensor_type": layers.dtype}
    layers.expect(
        "reshape_from_mla_padded_2d_shape", [flat], first.reals, error, first.encoding, **back
    )
    packed = layers.exactly("pack", parts, np.concatenate(buffers, 1))
    types = ", ".join(Encoding(layers.dtype).declaration(x.stored.shape) for x in parts)
    results = [(x.reals, x.encoding) for x in parts]
    layers.expect_all("unpack", [packed], results, error, {"tensor_types": types})
    results = [(buffer, Encoding("int8")) for buffer in buffers]
    layers.expect_all("unpack", [packed], results, 0, {"sizes": [b.shape[1] for b in buffers]})


OF_EVERY_TYPE = (resizes, conversions, tessellations, packs)
CASES = [(family, dtype) for family in OF_EVERY_TYPE for dtype in TYPES]
CASES += [(family, "uint8") for family in (letterboxes, frames, colours)]
CASES += [(float_colours, dtype) for dtype in TYPES[:2]]
CASES += [(quantizations, dtype) for dtype in ("int8", "int16")]


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(("family", "dtype"), CASES)
def test_agrees(family, dtype, machine, tmp_path, pytestconfig):
    verify_family(family, dtype, machine, tmp_path, pytestconfig)
