"""What the tile needs around it: a memory for its program, and DRAM behind AXI."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from cocotb.triggers import RisingEdge


async def serve_program(tile: Any, words: list[bytes]) -> None:
    code, width = b"".join(words), len(tile.fetch_data) // 8
    tile.program_words.value = len(words)
    while True:
        await RisingEdge(tile.clock)
        if tile.fetch.value:
            start = width * int(tile.fetch_address.value)
            tile.fetch_data.value = int.from_bytes(code[start : start + width], "little")


class Dram:
    """An AXI4 subordinate that answers in order, a beat in each cycle."""

    def __init__(self, tile: Any) -> None:
        self._tile = tile
        self._beat = len(tile.rdata) // 8
        self._bytes: defaultdict[int, int] = defaultdict(int)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._bytes[address + i] for i in range(size))

    def write(self, address: int, data: bytes) -> None:
        self._bytes.update(enumerate(data, address))

    async def serve_reads(self) -> None:
        tile = self._tile
        beats: deque[tuple[int, bool]] = deque()
        tile.arready.value, tile.rresp.value = 1, 0
        while True:
            tile.rvalid.value = bool(beats)
            if beats:
                address, tile.rlast.value = beats[0]
                tile.rdata.value = int.from_bytes(self.read(address, self._beat), "little")
            await RisingEdge(tile.clock)
            if beats and tile.rready.value:
                beats.popleft()
            if tile.arvalid.value:
                burst = self._burst(tile.araddr, tile.arlen)
                beats.extend((address, address == burst[-1]) for address in burst)

    async def serve_writes(self, on_beat: Callable[[int], None]) -> None:
        """Calls `on_beat` with the address of the beat that is on the bus."""
        tile = self._tile
        addresses: deque[int] = deque()
        tile.awready.value, tile.bresp.value = 1, 0
        responses = 0
        while True:
            tile.wready.value, tile.bvalid.value = bool(addresses), responses > 0
            await RisingEdge(tile.clock)
            if responses > 0 and tile.bready.value:
                responses -= 1
            if addresses and tile.wvalid.value:
                on_beat(addresses[0])
                self._take_beat(addresses.popleft())
                responses += int(tile.wlast.value)
            if tile.awvalid.value:
                addresses.extend(self._burst(tile.awaddr, tile.awlen))

    def _burst(self, address: Any, length: Any) -> range:
        first = int(address.value) // self._beat * self._beat
        return range(first, first + (int(length.value) + 1) * self._beat, self._beat)

    def _take_beat(self, address: int) -> None:
        # The trace keeps any X, and the comparison reports it.
        data = int(self._tile.wdata.value.resolve("zeros")).to_bytes(self._beat, "little")
        strobes = int(self._tile.wstrb.value)
        self._bytes.update((address + i, byte) for i, byte in enumerate(data) if strobes >> i & 1)
