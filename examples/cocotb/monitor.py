"""Writes what the tile does as a trace, which docs/traces.md defines."""

from pathlib import Path
from typing import Any

from cocotb.triggers import RisingEdge

CORE = "tile(0,0)"
UNITS = ("sequencer", "dma", "vector", "array")  # In the order of the trace ports' lanes.


def _hex(signal: Any, lane: int = 0, lanes: int = 1) -> str:
    """One lane of a signal, with an x for each digit that is not known."""
    bits = str(signal.value)
    width = len(bits) // lanes
    bits = bits[(lanes - 1 - lane) * width :][:width]
    digits = (bits[i : i + 4] for i in range(0, width, 4))
    return "".join("x" if digit.strip("01") else f"{int(digit, 2):x}" for digit in digits)


class Monitor:
    def __init__(self, tile: Any) -> None:
        self._tile = tile
        self._cycle = 0
        self._lines = ["mlasim-trace 1"]

    async def watch(self) -> None:
        tile = self._tile
        while True:
            await RisingEdge(tile.clock)
            writes, ends = int(tile.trace_writes.value), int(tile.trace_ends.value)
            for lane, unit in enumerate(UNITS):
                if writes >> lane & 1:
                    ports = (tile.trace_addresses, tile.trace_data, tile.trace_strobes)
                    self._add(
                        "write", unit, CORE, *(_hex(port, lane, len(UNITS)) for port in ports)
                    )
                if ends >> lane & 1:
                    position = int(_hex(tile.trace_positions, lane, len(UNITS)), 16)
                    self._add("retire", unit, f"pc={position}")
            self._cycle += 1

    def on_dram_write(self, address: int) -> None:
        tile = self._tile
        self._add("write", "dma", "dram", f"{address:x}", _hex(tile.wdata), _hex(tile.wstrb))

    def save(self, path: Path) -> None:
        path.write_text("\n".join([*self._lines, "end", ""]))

    def _add(self, kind: str, unit: str, *fields: str) -> None:
        self._lines.append(f"{kind} {self._cycle} {CORE}.{unit} - {' '.join(fields)}")
