"""What the tests of the RTL share."""

import json

from harness import mlasim, needs

needs_verilator = needs("verilator")
needs_icarus = needs("iverilog")


def cosim(*arguments: object, status: int = 0) -> dict:
    """The JSON of `mlasim cosim`."""
    return json.loads(mlasim("cosim", *arguments, "--brief", "--json=-", status=status).out)
