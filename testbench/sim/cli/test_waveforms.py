"""Waveforms and logs: `trace signals`, `trace convert`, and `compare` through a map."""

import gzip
import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness import mlasim, needs, refusal, shared
from locations import MLASIM, ROOT
from trace_files import OUTPUT, as_bus, compared, divergence, rescale_trace, save, whole

EXAMPLE = ROOT / "examples/waveform"
SIMULATORS = [
    "aldec",
    "ghdl",
    "icarus",
    "model-sim",
    "ncsim",
    "nvc",
    "questa",
    "vcs",
    "verilator",
    "vivado",
]
WIDTHS = {"awaddr": 32, "araddr": 32, "wdata": 32, "rdata": 32, "wstrb": 4, "awlen": 8, "arlen": 8}
WIDTHS |= {"awsize": 3, "awburst": 2, "arid": 2, "rid": 2, "data": 16, "id": 2}
AXI = 'clock = "clk"\n[[axi]]\n'
STREAM = 'clock = "clk"\n[[stream]]\nname = "s"\nvalid = "valid"\nfields = { data = "data" }\n'


def signals(path: object) -> dict:
    return json.loads(mlasim("trace", "signals", path, "--json", "-").out)


def text_file(path: str, text: str) -> str:
    Path(path).write_text(text)
    return path


def waveform(cycles: list[dict], path: str = "w.vcd") -> str:
    """Values change at the very time of the edge before the one that takes them; others are 0."""
    names = sorted({name for cycle in cycles for name in cycle})
    lines = ["$timescale 1ns $end", "$scope module top $end", "$var wire 1 ! clk $end"]
    lines += [f"$var wire {WIDTHS.get(n, 1)} #{i} {n} $end" for i, n in enumerate(names)]
    lines += ["$upscope $end", "$enddefinitions $end"]
    for number, cycle in enumerate([*cycles, {}]):
        lines.append(f"#{10 * number}")
        for i, name in enumerate(names):
            value = cycle.get(name, 0)
            lines.append(f"b{value if isinstance(value, str) else format(value, 'b')} #{i}")
        lines += ["1!", f"#{10 * number + 5}", "0!"]
    return save(lines, path)


def events(path: str, signal_map: str) -> list[str]:
    out = mlasim("trace", "convert", path, "--map", text_file("map.toml", signal_map)).out
    return [line for line in out.splitlines()[1:] if not line.startswith("bus")]


def aw(address: int, beats: int = 1, size: int = 2, burst: int = 1) -> dict:
    fields = {"awaddr": address, "awlen": beats - 1, "awsize": size, "awburst": burst}
    return {"awvalid": 1, "awready": 1, **fields}


def w(data: int | str, strobe: int = 15) -> dict:
    return {"wvalid": 1, "wready": 1, "wdata": data, "wstrb": strobe}


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_the_corpus_is_read(simulator):
    paths = sorted(shared("corpus/vcd").glob(f"{simulator}*.vcd"))
    assert paths
    for path in paths:
        text = path.read_text(errors="replace")
        declared = re.findall(r"\$var\s+\S+\s+(\d+)\s+(\S+)", text)
        found = signals(path)
        assert [(str(s["width"]), s["code"]) for s in found["signals"]] == declared
        assert found["end_time"] == int(re.findall(r"^#(\d+)\s*$", text, re.MULTILINE)[-1])
        assert not found["cut"]


QUIRKS = """A banner
$comment $var wire 1 ? not_this $end
$timescale 10 ps$end
$scope module $end $scope begin gen[0] $end
$var wire 1 $end dollar $end $var wire 4 #1 bus[3:0] $end
$var wire 8 % mem[2] $end $var wire 1 & one [ 7 ] $end
$upscope $end $attrbegin misc 02 T 1 $end
$var real 64 ' r $end $var string 0 ( \\esc[1] $end
$upscope $end $enddefinitions $end
$dumpvars x$end bUX-1 #1 $end
#3 r1.5e3 ' s#99 ( 1 & $comment #77 $end
#18446744073709551615 b1 #1"""


@pytest.mark.parametrize(
    "encode", [str.encode, lambda t: gzip.compress(t.replace("\n", "\r\n").encode())]
)
def test_quirks_of_real_files(encode):
    Path("q").write_bytes(encode(QUIRKS))
    found = signals("q")
    assert [(s["name"], s["range"]) for s in found["signals"]] == [
        ("gen[0].dollar", None),
        ("gen[0].bus", "[3:0]"),
        ("gen[0].mem[2]", None),
        ("gen[0].one", "[7]"),
        ("r", None),
        ("\\esc[1]", None),
    ]
    assert (found["timescale"], found["start_time"], found["end_time"]) == ("10ps", 3, 2**64 - 1)


def test_values_that_straddle_the_reading_buffer():
    values = [random.Random(i).getrandbits(16) for i in range(20_000)]
    path = waveform([{"valid": 1, "data": value} for value in values])
    assert Path(path).stat().st_size > 3 * 2**18
    assert events(path, STREAM)[:-1] == [f"item {i} s data=0x{v:04x}" for i, v in enumerate(values)]


def test_short_values_are_extended_as_the_standard_says():
    path = waveform([{"valid": 1, "data": value} for value in ["1", "z0000", "0x", "HL"]])
    values = [line.split("=")[1] for line in events(path, STREAM)[:-1]]
    assert values == ["0x0001", "0xxxx0", "0x000x", "0x0002"]


def test_a_bus_dumped_bit_by_bit_and_slices():
    header = "$var wire 1 ! clk $end $var wire 4 u up [0:3] $end "
    header += "".join(f"$var wire 1 {i} D [{i}] $end " for i in [2, 1, 0])
    path = text_file("w.vcd", header + "$enddefinitions $end #0 0! 12 11 00 b1000 u #1 1!\n")
    fields = 'fields = { a = "d", b = "d[1:0]", c = "!d[0]", e = "up", f = "up[0:1]" }'
    found = events(path, f'clock = "clk"\n[[stream]]\nname = "s"\n{fields}')
    assert found == ["item 0 s a=0x06 b=0x02 c=0x01 e=0x08 f=0x02", "end -"]


def test_reset_ready_keys_and_a_window():
    cycles = [{"valid": "x", "rst": 1}, {"valid": 1, "rst": 1}]
    cycles += [{"valid": 1, "ready": i != 1, "data": i, "id": i % 2} for i in range(6)]
    signal_map = f'reset = "rst"\nfrom = 40\nto = "0.07us"\n{STREAM}ready = "ready"\nkey = "id"'
    assert events(waveform(cycles), signal_map) == [
        "item 2 s[0] data=0x0002",
        "item 3 s[1] data=0x0003",
        "item 4 s[0] data=0x0004",
        "end -",
    ]


def test_x_on_valid_is_reported():
    expected = waveform([{"valid": 0}, {"valid": 1, "data": 3}], "a.vcd")
    actual = waveform([{"valid": "x"}, {"valid": 1, "data": 3}])
    found = divergence(expected, actual, "--map", text_file("map.toml", STREAM))
    assert (found["kind"], found["cycle"]) == ("unknown", 0)


def test_instructions_in_a_waveform():
    cycles = [{"we": 1, "id": 1, "data": 0x0201}, {"we": 1, "id": 2, "data": 0x0403, "done": 1}]
    signal_map = 'clock = "clk"\n[[retire]]\nunit = "u"\nvalid = "done"\n[[write]]\nunit = "u"\n'
    signal_map += 'memory = "m"\nvalid = "we"\naddress = "id"\nword_bytes = 2\ndata = "data"'
    expected = whole("write 1 u 0 m 2 04030201", "retire 1 u 0")
    result = compared(expected, waveform(cycles), "--map", text_file("map.toml", signal_map))
    assert (result["instructions"], result["bytes"], result["drift_cycles"]) == (1, 4, 0)


@pytest.mark.parametrize(
    ("request_", "addresses"),
    [
        (aw(0x18, 4), "18 1c 20 24"),
        (aw(0x19, 4), "18 1c 20 24"),
        (aw(0x18, 4, burst=0), "18 18 18 18"),
        (aw(0x18, 4, burst=2), "18 1c 10 14"),
        (aw(0x1A, 4, size=1), "18 1c 1c 20"),
    ],
)
def test_axi_bursts_with_data_before_its_address(request_, addresses):
    found = events(waveform([w(0), w(1), request_, w(2), w(3)]), AXI)[:-1]
    assert [line.split()[5:] for line in found] == [
        [address, f"{i:08x}"] for i, address in enumerate(addresses.split())
    ]


def test_axi_reads_interleave_by_id():
    def ar(address, number):
        return {"arvalid": 1, "arready": 1, "araddr": address, "arlen": 1, "arid": number}

    beats = [{"rvalid": 1, "rready": 1, "rid": number, "rdata": 7} for number in [2, 1, 2, 1]]
    found = events(waveform([ar(0x10, 1), ar(0x40, 2), *beats]), AXI)[:-1]
    assert [line.split()[5] for line in found] == ["40", "10", "44", "14"]


def test_an_axi_waveform_against_the_model():
    words = [int(line.split()[-1], 16) for line in as_bus(rescale_trace())[1:-1]]

    def cycles():
        for first in [16, 0, 24, 8]:
            yield aw(OUTPUT + 4 * first, 8)
            for word in words[first : first + 8]:
                yield from [{**w("x"), "wready": 0}, w(word)]

    options = ["--map", text_file("map.toml", AXI)]
    assert compared("model.trace", waveform([*cycles()]), *options)["bytes"] == 128
    assert divergence("model.trace", waveform([*cycles()][:-4]), *options)["kind"] == "cut"
    words[9] ^= 0x100
    found = divergence("model.trace", waveform([*cycles()]), *options)
    assert (found["tensor"], found["element"]) == ("y", [0, 1, 0, 5])


def simulate(*options: str) -> None:
    subprocess.run(["iverilog", "-g2012", EXAMPLE / "bench.sv"], check=True)
    with Path("bench.log").open("w") as log:
        subprocess.run(["vvp", "a.out", *options], stdout=log, check=True)


@needs("iverilog", "fst2vcd", "vcd2fst")
def test_the_example_reads_the_same_from_every_record_of_it():
    simulate()
    subprocess.run(["vcd2fst", "bench.vcd", "bench.fst"], check=True, capture_output=True)
    subprocess.run(["vcd2fst", "-c", "bench.vcd", "packed.fst"], check=True, capture_output=True)
    for actual in ["bench.vcd", "bench.fst", "packed.fst", "bench.log"]:
        signal_map = EXAMPLE / ("log.toml" if actual == "bench.log" else "signals.toml")
        result = compared("bench.trace", actual, "--map", signal_map, "--tolerance", 0)
        assert result["bytes"] == 4 * 14
    assert signals("bench.fst")["end_time"] == signals("bench.vcd")["end_time"]
    Path("cut.fst").write_bytes(Path("bench.fst").read_bytes()[:400])
    assert "cut" in refusal("trace", "signals", "cut.fst")

    Path("bench.log").rename("good.log")
    simulate("+stuck")
    maps = ["--expected-map", EXAMPLE / "log.toml", "--map", EXAMPLE / "signals.toml"]
    (diagnosis,) = divergence("good.log", "bench.vcd", *maps)["diagnoses"]
    assert "bit 9 of each 32-bit word is always 1" in diagnosis["message"]


@needs("iverilog")
@pytest.mark.parametrize(
    ("actual", "signal_map"), [("bench.vcd", "signals.toml"), ("bench.log", "log.toml")]
)
def test_maps_of_version_1_open(actual, signal_map):
    simulate()
    assert (
        compared("bench.trace", actual, "--map", ROOT / "testbench/formats/v1" / signal_map)[
            "bytes"
        ]
        == 4 * 14
    )


def test_the_model_writes_a_waveform():
    retired = [line.split() for line in rescale_trace() if line.startswith("retire")]
    mlasim("run", "p.mla", "--input", "x.npy", "--trace", "run.vcd")
    signal_map = 'scope = "tile_0_0.dma"\nclock = "!busy"\n[[retire]]\nunit = "dma"\n'
    found = events("run.vcd", signal_map + 'fields = { pc = "pc", bytes = "bytes" }')
    assert [re.findall(r"0x0*(\w+)", line) for line in found[:-1]] == [["200", "0"], ["80", "2"]]
    assert signals("run.vcd")["end_time"] == int(retired[-1][1])
    assert "needs cycles" in refusal("run", "p.mla", "--mode", "functional", "--trace", "no.vcd")
    assert not list(Path().glob("no.vcd*"))


def test_a_log_with_times_and_decimal_numbers():
    log = text_file("log", "# boot\0\n# 120ns: mem[3] <= -2\n# 135ns: ALU did 1f\n")
    signal_map = r"""period = 10
        [[line]]
        kind = "write"
        pattern = '(?P<cycle>\d+)ns: mem\[(?P<address>\d+)\] <= (?P<data>\S+)'
        memory = "m"
        decimal = ["address", "data"]
        bytes = 2
        word_bytes = 2
        [[line]]
        kind = "retire"
        pattern = '(?<cycle>\d+)ns: (?<unit>\w+) did (?<pc>\w+)'
        hex = "pc"
    """
    found = ["write 12 - - m 6 fffe", "retire 13 alu - pc=0x1f"]
    assert events(log, signal_map) == [*found, "end -"]
    assert events(log, signal_map + '[[line]]\nkind = "end"\npattern = "PASS"') == found


@pytest.mark.parametrize(
    ("signal_map", "message"),
    [
        ("clock = clk", "map.toml:1: not valid TOML"),
        ("version = 2", "has version 2"),
        ('clock = "clk"', "has no [[axi]]"),
        (STREAM.replace('"clk"', '"clock"'), "has no signal 'clock'"),
        (STREAM.replace('"data"', '"data[16]"'), "has no bit 16"),
        (STREAM + 'raedy = "valid"', "map.toml:2: unknown key 'raedy'"),
        (AXI, "has no signal 'aw"),
        ('[[line]]\nkind = "end"\npattern = "x"', "is for a text log"),
    ],
)
def test_a_bad_signal_map_is_refused(signal_map, message):
    path = waveform([{"valid": 1, "data": 1}])
    assert message in refusal("compare", path, path, "--map", text_file("map.toml", signal_map))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("(", "malformed"), ("a", "needs a group (?<unit>"), ("(?<unit>(a*)*)*b$", "too long")],
)
def test_a_bad_pattern_is_refused(pattern, message):
    signal_map = text_file("map.toml", f"[[line]]\nkind = 'retire'\npattern = '{pattern}'")
    log = text_file("log", "a" * 60 + "bc\n")
    assert message in refusal("compare", log, log, "--map", signal_map)


def test_an_ambiguous_name_is_refused():
    scopes = "".join(
        f"$scope module {s} $end $var wire 1 {s} clk $end $upscope $end " for s in "ab"
    )
    path = text_file("w.vcd", scopes + "$enddefinitions $end")
    assert "a.clk or b.clk" in refusal("compare", path, path, "--map", text_file("m", STREAM))


def test_what_is_no_waveform_is_refused_by_name(monkeypatch):
    Path("dump.fsdb").write_bytes(b"\0\0\0\0\0\0\0\0\4\3\2\1" + bytes(100))
    assert "fsdb2vcd" in refusal("trace", "signals", "dump.fsdb")
    assert "fsdb2vcd" in refusal("compare", Path("dump.fsdb").rename("dump"), whole())
    assert "not a VCD" in refusal("trace", "signals", whole())
    assert "is empty" in refusal("trace", "signals", save([]))
    assert "needs a signal map" in refusal("compare", waveform([{}]), whole())
    Path("w.fst").write_bytes(bytes(7) + b"\1\x49" + bytes(400))
    monkeypatch.setenv("PATH", "")
    assert "install gtkwave" in refusal("trace", "signals", "w.fst")


LOG_WRITE = "[[line]]\nkind = 'write'\nmemory = 'm'\npattern = '(?<address>\\w+)=(?<data>\\S+)'\n"


def test_hex_names_a_group_as_its_pattern_does():
    rule = "[[line]]\nkind = 'item'\nstream = 's'\npattern = '(?<PC>\\w+)'\nhex = ['PC']\n"
    assert events(text_file("log", "1f\n"), rule)[0] == "item - s pc=0x1f"


def test_a_log_loses_only_a_lower_case_prefix():
    log = text_file("log", "0x10=0x11\n10=0X11\n")
    assert events(log, LOG_WRITE)[:2] == ["write - - - m 10 11", "write - - - m 10 0x11"]


@pytest.mark.parametrize(
    ("data", "decimal", "kept"),
    [
        ("000011", [], "0011"),
        ("ff0011", [], None),
        ("x0011", [], None),
        ("65535", ["data"], "ffff"),
        ("65536", ["data"], None),
        ("-32768", ["data"], "8000"),
        ("-32769", ["data"], None),
    ],
)
def test_a_logs_data_must_fit_its_width(data, decimal, kept):
    log, signal_map = text_file("log", f"0={data}\n"), f"{LOG_WRITE}bytes = 2\ndecimal = {decimal}"
    if kept:
        assert events(log, signal_map)[0] == f"write - - - m 0 {kept}"
    else:
        options = ["--map", text_file("map.toml", signal_map)]
        assert "does not fit" in refusal("compare", log, log, *options)


def test_a_retire_rule_that_never_fires_fails():
    expected = whole("write 0 u 0 m 2 0201", "retire 0 u 0")
    bus = 'clock = "clk"\n[[write]]\nmemory = "m"\nvalid = "we"\naddress = "id"\ndata = "data"\n'
    wave = waveform([{"we": 1, "id": 2, "data": 0x0201, "done": 0}])
    log = text_file("log", "2=0201\n")
    for actual, writes, rule in [
        (wave, bus, '[[retire]]\nunit = "u"\nvalid = "done"'),
        (log, LOG_WRITE, '[[line]]\nkind = "retire"\nunit = "u"\npattern = "done"'),
    ]:
        assert compared(expected, actual, "--map", text_file("map.toml", writes))["passed"]
        found = divergence(expected, actual, "--map", text_file("map.toml", writes + rule))
        assert found["kind"] == "missing"
        convert = [MLASIM, "trace", "convert", actual, "--map", "map.toml"]
        assert "never fires" in subprocess.run(convert, capture_output=True, text=True).stderr
