"""SCALE-Sim's topology files as workloads."""

import math
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal_in_a_gibibyte, report
from locations import ROOT

HEADER = (
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, "
    "Strides,\n"
)
ROWS = "first, 12, 9, 3, 2, 5, 7, 2,\nsecond, 6, 8, 1, 1, 16, 4, 1,\n"
CLEAN = HEADER + ROWS


def topology(text: str, name="net.csv") -> Path:
    Path(name).write_bytes(text.encode())
    return Path(name)


def layers(path: Path) -> list[tuple]:
    """Each layer's name, MACs and output shape."""
    run = report(path, "--mode=golden", "--out=.")
    return [
        (layer["name"], layer["macs"], np.load(f"output_{i}.npy").shape)
        for i, layer in enumerate(run["layers"])
    ]


@pytest.mark.parametrize("machine", ["modalix", "small"])
def test_convolutions_have_the_sizes_that_scale_sim_gives_them(machine):
    rng = np.random.default_rng(1)
    rows = rng.integers([5, 5, 1, 1, 1, 1, 1], [20, 20, 6, 6, 20, 20, 5], (12, 7)).tolist()
    names = ["Conv", "Conv_DP"] * 6
    path = topology(
        HEADER + "".join(f"{n},{str(r)[1:-1]},\n" for n, r in zip(names, rows, strict=True))
    )
    expected = []
    for name, (h, w, r, s, channels, filters, stride) in zip(names, rows, strict=True):
        out = math.ceil((h - r + stride) / stride), math.ceil((w - s + stride) / stride)
        depth = filters * (channels if "DP" in name else 1)
        expected.append((name, math.prod(out) * r * s * channels * filters, (1, *out, depth)))
    assert layers(path) == expected
    assert report(path, "--machine", machine)["bit_exact"] is True


@pytest.mark.parametrize(
    "text",
    ["Layer,M,N,K,\nfc,3,5,16,", "K,Layer,N,M\n16,fc,5,3", "fc,3,5,16", "L,M,N,K\nfc,3,5,16"],
)
def test_a_gemm_multiplies_m_by_k_with_k_by_n(text):
    assert layers(topology(text)) == [("fc", 3 * 5 * 16, (1, 3, 5))]


def test_remarks_and_a_bare_table_of_three_columns():
    assert layers(topology("M,N,K\n3,5,16\n"))[0][1:] == (3 * 5 * 16, (1, 3, 5))
    text = "L,M,N,K\n// old,1,1,1\nfc #1,3,5,16 # the only one, for now\n"
    assert layers(topology(text)) == [("fc #1", 3 * 5 * 16, (1, 3, 5))]


@pytest.mark.parametrize("row", ["fc,24,96,1,96,1,40,1", "fc,24,12,1,12,8,40,1"])
def test_a_gemm_that_is_written_as_a_convolution_fills_the_array(row):
    assert layers(topology(row)) == [("fc", 24 * 96 * 40, (1, 24, 1, 40))]
    assert report(topology(row))["cycles"] == report(topology("fc,24,1,1,1,96,40,1"))["cycles"]


def test_the_examples_run_in_every_command_that_takes_a_model():
    examples = sorted((ROOT / "examples" / "topologies").glob("*.csv"))
    assert len(examples) == 2
    for path in examples:
        mlasim("compile", path, "--batch=2", "-o", "net.mla")
        run = report("net.mla", "--against", path, "--batch=2", "--out=.")
        assert run["bit_exact"] is True
        assert run["macs"] == 2 * report(path, "--mode=golden")["macs"]
        assert len(np.unique(np.load("output_0.npy"))) > 100
    assert "2 ok" in mlasim("sweep", *examples).out


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",\n", "\n").rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(", ", ",\u00a0"),
        ROWS,
        ROWS.replace(",", " "),
        HEADER.upper() + ROWS,
        HEADER.replace("IFMAP Height", "IFMAP Width") + ROWS,
        HEADER.replace("Channels", "Depth") + ROWS,
        "name,H,W,R,S,C,K,stride\n" + ROWS,
        "My network, 2nd try\n\n" + HEADER + ",,,,,,,,\nEncoder,\n# old,1,1,1,1,1,1,1\n" + ROWS,
        HEADER + ROWS.replace(",\n", ",# a remark, with a comma\n"),
        HEADER + ROWS.replace("\n", "\n" + HEADER),
        HEADER.replace("\n", ",Eh,Ew\n") + ROWS.replace("\n", ",6,5\n"),
        HEADER + '"first","12",9.0,3,2,5,7,2\n\tsecond,6,8,1,1,16,4,1,, \n',
        "Strides,Num Filter,Channels,Filter Width,Filter Height,IFMAP Width,IFMAP Height,Layer\n"
        "2,7,5,2,3,9,12,first\n1,4,16,1,1,8,6,second\n",
    ],
)
def test_a_file_as_people_type_it_reads_as_a_clean_one(text):
    assert layers(topology(text, "NET.CSV")) == [
        ("first", 6 * 5 * 3 * 2 * 5 * 7, (1, 6, 5, 7)),
        ("second", 6 * 8 * 16 * 4, (1, 6, 8, 4)),
    ]


@pytest.mark.parametrize(
    ("heading", "shape"),
    [("", (1, 9, 3, 2)), ("Stride Width,", (1, 9, 3, 2)), ("batch size,", (4, 9, 9, 2))],
)
def test_the_ninth_column_is_what_its_heading_says(heading, shape):
    path = topology(HEADER.replace("\n", f"{heading}\n") + "c,9,9,1,1,3,2,1,4,")
    assert layers(path)[0][2] == shape


def test_sparsity_zeroes_weights_and_leaves_the_cycles():
    np.save("x.npy", np.vstack([np.zeros(8), 100 * np.eye(8)]).astype(np.int8))
    sparse = topology("Layer,M,N,K,Sparsity,\nfc,9,32,8,2:4,")
    run = report(sparse, "--input=x.npy", "--out=.")
    zero, *columns = np.load("output_0.npy")[0]
    assert [(column != zero).any() for column in columns] == [True, True, False, False] * 2
    assert run["cycles"] == report(topology("Layer,M,N,K,\nfc,9,32,8,"))["cycles"]


def test_a_layer_may_have_more_weights_than_any_built_in_one():
    assert report(topology("fc,1,2048,2048"))["bit_exact"] is True


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no layers"),
        (HEADER, "no layers"),
        ("date,price\nMonday,3\n", "no layers"),
        (CLEAN + "lstm, 1, B, 1, 1, H, H, 1,", "line 4: IFMAP Width is 'B'"),
        (HEADER + "c, 8, 8, 3, , 1, 1, 1,", "line 2: Filter Width is missing"),
        (HEADER + "c, 8, 8, 3, 3, 1, 1", "Strides is missing"),
        (HEADER + "c, 8, 8, 3, 3, 1, 1, 0", "Strides is '0'"),
        (HEADER + "c, 8, 8, 3, 3, 1.000, 1, 1", "Channels is '1.000'"),
        (HEADER + "c, 8, 2, 3, 3, 1, 1, 1", "Filter Width (3) is more than IFMAP Width (2)"),
        (CLEAN + "c; 8; 8; 3; 3; 1; 1; 1", "line 4: its cells are not separated"),
        (HEADER.replace("\n", "Padding\n") + ROWS, "no column 'Padding'"),
        (HEADER.replace("Channels, ", "") + ROWS, "no column for Channels"),
        (HEADER + '"c, 8, 8, 3, 3, 1, 1, 1', "line 2: a quote is never closed"),
        ("name,C,K,H,W,R,S,stride\n" + ROWS, "no column for Filter Width"),
        ("Layer,M,N,K\nfc,1,024,8,8", "'8' in column 5 is under no heading"),
        ("Layer,M,N,K\na,#REF!,8,8\nb,1,8,8", "line 2: M is missing"),
        ("Layer,M,N,K\na,1,8,8\nTotal,1,8,8", "line 3: 'Total' looks like a sum"),
        ("fc,1,8,8,5:4", "keeps N of every M"),
        ("fc,1,99999999999999999999,8", "N is '99999999999999999999'"),
        ("fc,1,2000000000,2000000000", "past the limit"),
        ("fc,2000000000,1,8", "past the limit"),
        ("fc,1,40000,40000\n" * 3, "line 3: a topology has at most"),
        pytest.param("fc,1,1,1\n" * 10_001, "at most 10000 layers", id="many"),
        pytest.param(CLEAN.encode("utf-16-le").decode(), "UTF-16", id="utf-16"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, complaint):
    message = refusal_in_a_gibibyte("run", topology(text))
    assert message.startswith("error: net.csv: ")
    assert complaint in message
