"""The correspondence between the RTL's register bits and a netlist's flip-flops.

A register bit is named by its hierarchical name and its index from the least significant bit, as in
`unit.count[3]` or `unit.words[5][3]`. Its flip-flop is the instance `unit.count_reg[3]`. Comments at the
top of the netlist list the exceptions, so the netlist's text is all that an equivalence check needs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_COMMENT = re.compile(r"^// (inverted|merged|constant) register (\S+)(?: = (\S+))?[ \t\r]*$", re.MULTILINE)


def format_instance_name(register_bit: str) -> str:
    """Return the name of the flip-flop of `register_bit`."""
    return re.sub(r"(\[\d+\])+$", r"_reg\g<0>", register_bit)


@dataclass
class RegisterMap:
    """The register bits that are not simply loaded into a flip-flop of their name."""

    #: The bits whose flip-flop takes their complement on its data pin.
    inverted: set[str] = field(default_factory=set)
    #: For a duplicate that has no flip-flop, the bit that it equals.
    merged: dict[str, str] = field(default_factory=dict)
    #: For a bit that can only load one value and has no flip-flop, that value.
    constants: dict[str, int] = field(default_factory=dict)

    @classmethod
    def parse_comments(cls, netlist: str) -> RegisterMap:
        """Return the map that `format_comments` wrote to the Verilog text `netlist`."""
        result = cls()
        for kind, name, value in _COMMENT.findall(netlist):
            if kind == "inverted":
                result.inverted.add(name)
            elif kind == "merged":
                result.merged[name] = value
            else:
                result.constants[name] = int(value == "1")
        return result

    def format_comments(self) -> Iterator[str]:
        yield "// The flip-flop `unit.name_reg[i]` holds bit i of the RTL's register `unit.name`."
        yield "// A register bit that has no flip-flop and is not listed here is never read."
        yield from (f"// inverted register {name}" for name in sorted(self.inverted))
        yield from (f"// merged register {name} = {other}" for name, other in sorted(self.merged.items()))
        yield from (
            f"// constant register {name} = {value}" for name, value in sorted(self.constants.items())
        )
