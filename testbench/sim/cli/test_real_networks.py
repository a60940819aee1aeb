"""Published networks, against outputs and cycles that others measured."""

from itertools import pairwise

import pytest

import layer_cycles
from harness import ALL_CASES, check_cases, mlasim, report, shared

RESNET50 = "corpus/imagenet/resnet50_int8.tflite"


@pytest.mark.parametrize("machine", ["modalix", "small"])
def test_cnn_cases_give_their_runtimes_outputs(machine):
    assert check_cases("networks", "^cnn_", machine) == (96 if ALL_CASES else 60)


def test_resnet50_is_near_the_published_latency_in_few_events():
    run = report(shared(RESNET50), "--mode=timing", "--brief")
    assert 450 <= run["latency_us"] <= 1000
    assert run["kernel_activations"] < 250_000
    assert run["dram_read_bytes"] > 25_000_000  # Its weights start in DRAM.


def test_compiled_resnet50_gives_the_same_outputs_and_cycles(tmp_path):
    mlasim("compile", shared(RESNET50), "-o", "resnet50.mla")
    image = shared("corpus/photos/224_tiger.bmp")
    model = report(shared(RESNET50), "--input", image, "--out=model")
    program = report("resnet50.mla", "--input", image, "--out=program")
    assert model["bit_exact"]
    assert (program["cycles"], program["layers"]) == (model["cycles"], model["layers"])
    outputs = [(tmp_path / name / "output_0.npy").read_bytes() for name in ["model", "program"]]
    assert outputs[0] == outputs[1]


def test_backbone_layers_are_near_their_published_cycles():
    shared("reference/modalix-layer-cycles.csv")
    layers = layer_cycles.scored(layer_cycles.compare())
    assert len(layers) == 33
    assert layer_cycles.median_error(layers) <= 0.08
    assert abs(layer_cycles.total(layers).error) <= 0.03


def timing(*options):
    return report(shared(RESNET50), "--mode=timing", "--brief", *options)


def test_mlsoc_is_near_its_mlperf_results():
    assert timing("--machine=mlsoc")["latency_us"] == pytest.approx(865, rel=0.2)
    offline = timing("--machine=mlsoc", "--batch=14")
    assert offline["samples_per_second"] == pytest.approx(3387, rel=0.2)


@pytest.mark.parametrize(
    "halvings",
    [
        [["dram.megatransfers=3200"], ["dram.megatransfers=1600"]],
        [["l2.bytes=4MiB"], ["l2.bytes=256KiB"], ["l2.bytes=128KiB"]],
        [["mesh.rows=5"], ["mesh.rows=5", "mesh.columns=5"]],
    ],
)
def test_less_hardware_is_never_faster_and_at_last_slower(halvings):
    cycles = [
        timing(*(f"--set={each}" for each in settings))["cycles"] for settings in [[], *halvings]
    ]
    assert all(less >= 0.98 * more for more, less in pairwise(cycles))
    assert cycles[-1] > 1.1 * cycles[0]


def test_a_layer_that_the_arrays_bound_has_its_utilization_over_its_own_cycles():
    (layer,) = [each for each in timing()["layers"] if each["name"].startswith("layer1_1_conv1")]
    assert layer["bound"] == "array"
    assert layer["mac_utilization"] == pytest.approx(
        layer["macs"] / layer["cycles"] / 25600, rel=0.05
    )


def test_the_best_split_beats_rows_and_columns():
    best = report(shared(RESNET50), "--set=compiler.split=best", "--brief")
    assert best["bit_exact"]
    assert best["cycles"] < 0.85 * timing()["cycles"]
