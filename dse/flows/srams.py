"""Finds the modules of `generators.lib.memories.Sram` in emitted Verilog."""

import re
from typing import NamedTuple

#: As in `generators.lib.memories`, which the flows' hash must not depend on.
_ATTRIBUTE = "single_port_sram"

_MODULE = re.compile(r"^module (?P<name>\w+)\b.*?^endmodule\n?", re.MULTILINE | re.DOTALL)
_ARRAY = re.compile(rf"\(\* {_ATTRIBUTE} = 1 \*\).* reg +(?:\[(?P<msb>\d+):0\] +)?\w+ \[0:(?P<last>\d+)\];")


class SramModule(NamedTuple):
    """A module with the ports `clk`, `enable`, `write`, `address`, `write_data` and `read_data`."""

    name: str
    width: int
    depth: int
    #: Its text, from `module` to `endmodule`.
    verilog: str

    @property
    def address_width(self) -> int:
        return (self.depth - 1).bit_length()


def find_srams(verilog: str) -> list[SramModule]:
    """Return the single-port memories that `verilog` defines, in order."""
    return [
        SramModule(module["name"], int(array["msb"] or 0) + 1, int(array["last"]) + 1, module[0])
        for module in (_MODULE.finditer(verilog) if _ATTRIBUTE in verilog else ())
        if (array := _ARRAY.search(module[0]))
    ]
