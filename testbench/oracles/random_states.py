"""Layers with a memory, variables, branches and loops, and the detection post-process."""

from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from tflite_builder import Encoding, Shape, Tensor, table
from typed_layers import BOOL, FLOAT, INT32, TypedLayers, judged, spanning


def weights(model: TypedLayers, shape: Shape, dtype: str = "") -> Tensor:
    dtype = dtype or ("int8" if model.quantized else "float32")
    if dtype == "float32":
        return model.constant(model.dice.values(shape, dtype) / 8, FLOAT)
    limit = int(np.iinfo(dtype).max)
    encoding = Encoding(dtype, (model.dice.scale(0.3 / limit, 1 / limit),))
    return model.constant(model.dice.integers(shape, -limit, limit), encoding)


def bias(model: TypedLayers, count: int, step: float) -> Tensor:
    reals = model.dice.values((count,), "float32") / 8
    if not model.quantized:
        return model.constant(reals, FLOAT)
    return model.constant(
        np.round(reals / step), Encoding("int64" if model.dtype == "int16" else "int32", (step,))
    )


@judged("plain", "int8 float32", micro="int16")
@judged("coupled", litert="int8 float32")
@judged("peephole projected normalized hybrid", litert="float32")
def lstm(model: TypedLayers, name: str, cell_scale: float = 0) -> Tensor:
    dice = model.dice
    batch, steps, features, cells = dice.randint(1, 3), dice.randint(1, 4), *dice.shape(2, 20)
    outputs, time_major = 5 if name == "projected" else cells, dice.one_in(2)
    leading = (steps, batch) if time_major else (batch, steps)
    x = model.random_input((*leading, features), spanning(model, -2, 3))
    hidden = spanning(model, -1, 1)
    cell = FLOAT
    if model.quantized:
        cell = Encoding("int16", (cell_scale or 2.0 ** -dice.randint(9, 15),))
    kind = "int8" if name == "hybrid" else ""
    inputs: list[Tensor | None] = [x] + [None] * 23
    for gate in range(1 if name == "coupled" else 0, 4):
        inputs[1 + gate] = own = weights(model, (cells, features), kind)
        inputs[5 + gate] = weights(model, (cells, outputs), kind)
        inputs[12 + gate] = bias(model, cells, x.scale * own.scale)
        if name == "normalized":
            inputs[20 + gate] = weights(model, (cells,))
    if name == "peephole":
        inputs[9:12] = [weights(model, (cells,)) for _ in range(3)]
    if name == "projected":
        inputs[16:18] = [weights(model, (outputs, cells)), bias(model, outputs, 1)]
    inputs[18:20] = [model.variable((batch, outputs), hidden), model.variable((batch, cells), cell)]
    options = table(
        "UnidirectionalSequenceLSTMOptions",
        fusedActivationFunction=4,
        timeMajor=time_major,
        cellClip=dice.pick(0, 0.7, 10),
        projClip=dice.pick(0, 0.5),
    )
    intermediates = [FLOAT] * 4 + [hidden] if model.quantized else []
    return model.apply_all(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        inputs,
        [((*leading, outputs), hidden)],
        options,
        intermediates,
    )[0]


@judged("SVDF", "int8 float32")
def svdf(model: TypedLayers, name: str) -> Tensor:
    dice = model.dice
    batch, rank, (features, units, memory) = dice.randint(1, 2), dice.randint(1, 3), dice.shape(3)
    x = model.random_input((batch, features), spanning(model, -2, 3))
    state = FLOAT
    if model.quantized:
        narrow = model.for_micro and dice.one_in(2)
        state = dice.encoding("int8", 0.02, 0.1) if narrow else dice.encoding("int16", 1e-3, 2e-3)
    over_time = weights(model, (units * rank, memory), state.dtype)
    history = model.variable((batch, units * rank * memory), state)
    inputs = [
        x,
        weights(model, (units * rank, features)),
        over_time,
        bias(model, units, history.scale * over_time.scale),
        history,
    ]
    options = table(
        "SVDFOptions",
        rank=rank,
        fusedActivationFunction=1 if model.quantized else dice.pick(0, 1, 3),
    )
    return model.apply(name, inputs, (batch, units), spanning(model, -4, 4), options)


def add(model: TypedLayers, a: Tensor, b: Tensor) -> Tensor:
    return model.like("ADD", [a, b], a.shape, table("AddOptions"))


def handle(model: TypedLayers, name: str) -> Tensor:
    return model.apply(
        "VAR_HANDLE",
        [],
        (),
        Encoding("resource"),
        table("VarHandleOptions", container="", sharedName=name),
    )


def accumulate(model: TypedLayers, name: str, x: Tensor) -> Tensor:
    variable = handle(model, name)
    total = add(model, model.apply("READ_VARIABLE", [variable], x.shape, x.encoding), x)
    model.apply_all("ASSIGN_VARIABLE", [variable, total], [])
    return total


@judged("IF", "int8 float32")
def branch(model: TypedLayers, name: str) -> list[Tensor]:
    x = model.some()
    then = model.subgraph([x], lambda a: [add(model, a, a)])
    otherwise = model.subgraph([x], lambda a: [model.like("RELU", [a], a.shape)])
    options = table("IfOptions", thenSubgraphIndex=then, elseSubgraphIndex=otherwise)
    return [
        model.apply(name, [model.input(np.array([truth]), BOOL), x], x.shape, x.encoding, options)
        for truth in (0, 1)
    ]


def repeat(model: TypedLayers, x: Tensor, variable: str = "") -> Tensor:
    """Doubles `x` a few times, or adds it to a variable."""
    turn = model.input(np.array([model.dice.randint(0, 4)]), INT32)
    condition = model.subgraph(
        [turn, x], lambda i, _: [model.apply("LESS", [i, model.integers([4])], (1,), BOOL)]
    )
    body = model.subgraph(
        [turn, x],
        lambda i, a: [
            add(model, i, model.integers([1])),
            accumulate(model, variable, a) if variable else add(model, a, a),
        ],
    )
    options = table("WhileOptions", condSubgraphIndex=condition, bodySubgraphIndex=body)
    return model.apply_all("WHILE", [turn, x], [((1,), INT32), (x.shape, x.encoding)], options)[1]


@judged("WHILE", "int8 float32")
def loop(model: TypedLayers, _name: str) -> Tensor:
    return repeat(model, model.some())


def with_rows(
    model: TypedLayers, buffer: Tensor, item: Tensor, row: Tensor, **changes: Any
) -> Tensor:
    """Puts `item` at `row` as the converter does, unless `changes` make it something else."""
    rank = len(buffer.shape)

    def bounds(first: Tensor, others: int) -> Tensor:
        listed = model.like("RESHAPE", [first, model.integers([1])], (1,))
        if rank == 1:
            return listed
        parts = [listed, model.integers([others] * (rank - 1))]
        return model.like("CONCATENATION", parts, (rank,), table("ConcatenationOptions"))

    def part(whole: Tensor, start: Tensor, size: Tensor) -> Tensor:
        return model.leave_open(model.like("SLICE", [whole, start, size], (1,) * rank))

    step = model.integers(changes.get("step", item.shape[0]))
    terms = model.dice.sample([changes.get("tail_row", row), step], 2)
    after = model.like("ADD", terms, (), table("AddOptions", **changes.get("sum", {})))
    head = part(
        buffer,
        model.integers(changes.get("head_start", [0] * rank)),
        bounds(row, changes.get("head_size", -1)),
    )
    tail = part(
        changes.get("tail_buffer", buffer),
        bounds(after, changes.get("tail_start", 0)),
        model.integers(changes.get("tail_size", [-1] * rank)),
    )
    parts = [tail, item, head] if changes.get("swapped") else [head, item, tail]
    options = table("ConcatenationOptions", **changes.get("join", {}))
    return model.like("CONCATENATION", parts, buffer.shape, options)


@judged("WHILE", litert="int8 int32 float32")
def sequence(model: TypedLayers, name: str) -> Tensor:
    """Keeps each turn's result, as an unfused recurrent layer does."""
    dice = model.dice
    turns, rows, others = dice.randint(2, 5), dice.pick(1, 1, 2), dice.shape(dice.randint(0, 3), 5)
    buffer = model.random_input((turns * rows, *others))
    carried = [model.integers(0), buffer, model.random_input((rows, *others), buffer.encoding)]
    condition = model.subgraph(
        carried, lambda i, *_: [model.apply("LESS", [i, model.integers(turns * rows)], (), BOOL)]
    )
    body = model.subgraph(
        carried,
        lambda i, kept, item: [
            add(model, i, model.integers(rows)),
            with_rows(model, kept, item, i),
            add(model, item, item),
        ],
    )
    options = table("WhileOptions", condSubgraphIndex=condition, bodySubgraphIndex=body)
    results = [(tensor.shape, tensor.encoding) for tensor in carried]
    return model.apply_all(name, carried, results, options)[1]


@judged("CALL_ONCE", micro="int8 float32")
def variables(model: TypedLayers, name: str) -> list[Tensor]:
    x = model.some()

    def start() -> list[Tensor]:
        first = model.constant(model.dice.values(x.shape, x.dtype), x.encoding)
        return model.apply_all("ASSIGN_VARIABLE", [handle(model, "total"), first], [])

    model.apply_all(
        name, [], [], table("CallOnceOptions", initSubgraphIndex=model.subgraph([], start))
    )
    return [accumulate(model, "total", x), repeat(model, x, "total")]


@judged("across within", "float32", litert="uint8")
def detection(model: TypedLayers, name: str) -> list[Tensor]:
    """There are boxes enough to fill the outputs, whose other rows the runtimes leave unwritten."""
    dice = model.dice
    boxes, classes, count = 120, dice.randint(2, 5), dice.pick(3, 8, 20)
    each = 1 if model.for_micro or name == "within" else dice.randint(1, 2)
    codes = model.random_input((1, boxes, 4), spanning(model, -4, 4))
    # LiteRT orders a box's classes of equal score by an unstable sort, so none are equal.
    width = classes + dice.randrange(2)
    levels = np.array([[dice.sample(range(256), width) for _ in range(boxes)]])
    scores = model.input(levels if model.quantized else levels / 256, spanning(model, 0, 1))
    steps = np.concatenate(
        [dice.integers((boxes, 2), 0, 255), dice.integers((boxes, 2), 30, 90)], 1
    )
    anchors = (
        model.constant(steps, Encoding("uint8", (1 / 256,)))
        if model.quantized
        else model.constant(steps / 256, FLOAT)
    )
    options = {
        "max_detections": count,
        "max_classes_per_detection": each,
        "num_classes": classes,
        "detections_per_class": dice.randint(2, 30),
        "use_regular_nms": name == "within",
        "nms_score_threshold": dice.scale(0.1, 0.5),
        "nms_iou_threshold": dice.scale(0.2, 0.6),
        "y_scale": 10.0,
        "x_scale": 9.0,
        "h_scale": 5.0,
        "w_scale": 6.0,
    }
    shapes = [(1, count * each, 4), (1, count * each), (1, count * each), (1,)]
    return model.apply_all(
        "TFLite_Detection_PostProcess",
        [codes, scores, anchors],
        [(shape, FLOAT) for shape in shapes],
        bytes(flexbuffers.Dumps(options)),
    )
