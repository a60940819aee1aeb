"""What a run needs of DRAM: its footprint, its rates, and room beside other traffic."""

import re
from pathlib import Path

import pytest

from harness import mlasim, refusal, report
from tiny_models import dense

PARTS = [f"dram_{part}_bytes" for part in ("weight", "activation", "state", "program")]

# Reads 2 MiB at the channels' full rate, and then leaves DRAM alone.
BURST = (
    """
.machine modalix
.set dma.engine_bytes_per_cycle=1024
.set dram.refresh_interval_ns=0
.tensor x int8 [2097152]
.input x dram:0x10000000
.core engine(0)
copy shape=2097152 from=dram:0x10000000 to=l2:0x0
"""
    + 10 * "fill shape=4194304 to=l2:0x200000\n"
)

COUNTER = """
input x: int32[1024]
state total: int32[1024] = zeros
sum = core.binary(total, x)
next total = sum
output sum
""".replace("zeros", str([0] * 1024))


def test_the_footprint_of_a_state_its_input_and_its_output():
    Path("counter.graph").write_text(COUNTER)
    run = report("counter.graph", "--machine=tile")
    assert [run[part] for part in PARTS] == [0, 8192, 4096, 128 * run["instructions"]]
    assert run["dram_footprint_bytes"] == sum(run[part] for part in PARTS)


def test_the_weights_are_a_byte_for_each_parameter_and_a_little_more():
    run = report("resnet50", "--mode=timing", "--brief", "--machine=small")
    assert 25.5e6 < run["dram_weight_bytes"] < 1.03 * 25.5e6


def test_the_mean_is_over_the_run_and_the_peak_over_a_window():
    Path("burst.s").write_text(BURST)
    run = report("burst.s", "--mode=timing")
    assert run["dram_activation_bytes"] == 2097152
    assert run["dram_mean_gb_per_s"] == pytest.approx(2097152 / run["total_us"] / 1000)
    assert run["dram_mean_gb_per_s"] < 40
    assert run["dram_busiest_gb_per_s"] == pytest.approx(8 * 2 * 6.4, rel=1e-4)
    beside = report("burst.s", "--mode=timing", "--set=dram.background_mb_per_s=30000")
    assert 0.85 * (102.4 - 30) < beside["dram_busiest_gb_per_s"] < 102.4 - 30  # Rows clash, too.
    assert "peak 102.4 GB/s over 10 us" in mlasim("run", "burst.s", "--mode=timing").out


def test_a_model_is_refused_exactly_when_it_exceeds_the_dram():
    Path("counter.graph").write_text(
        COUNTER.replace("1024", "4096").replace("[0", "[0" + ",0" * 3072)
    )
    needed = report("counter.graph")["dram_footprint_bytes"]
    mlasim("compile", "counter.graph", f"--set=dram.bytes={needed}", "-o", "counter.mla")
    for command in ("run counter.graph", "run counter.mla", "compile counter.graph -o other.mla"):
        message = refusal(*command.split(), f"--set=dram.bytes={needed - 1}")
        assert f"needs {needed} bytes of DRAM (weights 0, activations 32768, state 16384" in message


def test_background_traffic_is_refused_past_what_dram_carries():
    message = refusal("run", dense(), "--set=dram.background_mb_per_s=102400")
    most = int(re.search(r"at most (\d+)", message)[1])
    assert most == int(0.99 * 102400 * (1 - (280 + 18 + 18) / 3904))
    crowded = report(dense(), f"--set=dram.background_mb_per_s={most}", "--frames=20")
    assert crowded["bit_exact"]
    assert crowded["cycles"] > report(dense(), "--frames=20")["cycles"]


def test_a_mode_without_a_program_has_no_footprint():
    run = report(dense(), "--mode=golden")
    assert run["dram_footprint_bytes"] is run["dram_mean_gb_per_s"] is None
