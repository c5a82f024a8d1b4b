"""Emitted Verilog, as the simulators, the flows and the export take it."""

from dataclasses import dataclass

#: The name of a core's module.
CORE_MODULE = "ecdsa_core"


@dataclass(frozen=True)
class Rtl:
    """Self-contained Verilog with one clock, `clk`."""

    top: str
    verilog: str
    #: `rst`, or `rst_n` if it is active low.
    reset: str = "rst"
