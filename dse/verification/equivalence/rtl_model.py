"""The reference side of the check: the RTL's logic between registers, from Yosys's generic passes alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dse.errors import ToolError
from dse.flows.word_netlist import Bit, WordCell, WordNetlist, format_black_box_commands
from dse.rtl.source import Rtl
from dse.runtime.subprocesses import ResourceLimits, run_yosys
from dse.verification.equivalence.aig import FALSE, Aig

# No pass before the cut merges or removes a register. An undefined value, such as a read outside a memory,
# is 0.
_ELABORATION_SCRIPT = """\
read_verilog -sv rtl.v
{black_box_commands}
hierarchy -check -top {top}
proc
flatten -noscopeinfo
memory_collect
memory_map
setattr -set rtl_register 1 t:$*dff* %co:+[Q] w:* %i
write_json rtl.json
"""
_BIT_BLASTING_SCRIPT = """\
read_json cut.json
setundef -zero -undriven
opt_expr -keepdc
opt_clean
wreduce
techmap
setundef -zero -undriven
aigmap
opt_clean
write_aiger -ascii -symbols rtl.aag
"""
#: A product is out of a SAT solver's reach if each of its operands has more variable bits than this.
MAX_PROVABLE_OPERAND_BITS = 12


class StateUpdate(NamedTuple):
    """The literals that decide a register bit's value."""

    #: The value after a rising edge of `clk`, if neither asynchronous control is active.
    next_value: int
    #: The conditions under which it is asynchronously forced to 0 and to 1.
    clear: int = FALSE
    preset: int = FALSE


@dataclass
class CombinationalModel:
    """One side of the check. Keys are bit names, such as `unit.count[3]`."""

    input_bits: set[str]
    outputs: dict[str, int]
    registers: dict[str, StateUpdate]
    #: The module of each instance whose pins count as ports.
    black_boxes: dict[str, str]


def build_rtl_model(
    rtl: Rtl,
    aig: Aig,
    get_variable: Callable[[str], int],
    directory: Path,
    limits: ResourceLimits,
    black_box: str | None = None,
) -> tuple[CombinationalModel, list[int]]:
    """Add the logic of `rtl` to `aig`, and return its model and the result bits of its wide multipliers.

    `get_variable` returns the literal of an input bit or a register bit. The pins of each instance of the
    module `black_box`, and of each macro, count as ports.
    """
    (directory / "rtl.v").write_text(rtl.verilog, encoding="utf-8")
    script = _ELABORATION_SCRIPT.format(top=rtl.top, black_box_commands=format_black_box_commands(black_box))
    run_yosys("elaborate", script, directory, limits)
    netlist = WordNetlist(directory / "rtl.json", rtl.top)
    modules = dict.fromkeys(cell.type for cell in netlist.cells.values() if not cell.type.startswith("$"))
    black_boxes = {box.name: module for module in modules for box in netlist.expose_instances(module)}
    inputs, outputs = (dict(_iter_port_bits(netlist, direction)) for direction in ("input", "output"))
    register_names = {
        bit: f"{name}[{index}]"
        for name, wire in netlist.wires.items()
        if "rtl_register" in wire["attributes"]
        for index, bit in enumerate(wire["bits"])
    }
    registers = [netlist.cells.pop(name) for name, cell in list(netlist.cells.items()) if "dff" in cell.kind]
    for register in registers:
        is_rising_edge = register.get_integer_parameter("CLK_POLARITY")
        if (
            register.kind not in ("dff", "adff")
            or not is_rising_edge
            or register.inputs["CLK"] != [inputs.get("clk[0]")]
        ):
            raise ToolError(f"the RTL's `{register.kind}` {register.name} is not a plain register on `clk`")

    sources = inputs | {register_names[bit]: bit for register in registers for bit in register.outputs}
    products = [bit for cell in netlist.find_cells("$mul") if _is_wide_product(cell) for bit in cell.outputs]
    sinks = [*outputs.values(), *products, *(bit for cell in registers for bit in cell.iter_input_bits())]
    # The ports are single bits, whose AIGER symbols are their names.
    netlist.wires = {}
    netlist.ports = {f"in{bit}": {"direction": "input", "bits": [bit]} for bit in sources.values()}
    netlist.ports |= {f"out{bit}": {"direction": "output", "bits": [bit]} for bit in sinks}
    netlist.write_json(directory / "cut.json")
    run_yosys("bit-blast", _BIT_BLASTING_SCRIPT, directory, limits)
    literals = aig.import_aiger(
        (directory / "rtl.aag").read_text(), {f"in{bit}": get_variable(name) for name, bit in sources.items()}
    )

    model = CombinationalModel(
        set(inputs), {name: literals[f"out{bit}"] for name, bit in outputs.items()}, {}, black_boxes
    )
    for register in registers:
        reset, reset_value = FALSE, register.get_integer_parameter("ARST_VALUE")
        if register.kind == "adff":
            reset = (
                literals[f"out{register.inputs['ARST'][0]}"]
                ^ register.get_integer_parameter("ARST_POLARITY")
                ^ 1
            )
        for index, (bit, data) in enumerate(zip(register.outputs, register.inputs["D"], strict=True)):
            controls = (FALSE, reset) if reset_value >> index & 1 else (reset, FALSE)
            model.registers[register_names[bit]] = StateUpdate(literals[f"out{data}"], *controls)
    return model, [literals[f"out{bit}"] for bit in products]


def _iter_port_bits(netlist: WordNetlist, direction: str) -> Iterator[tuple[str, Bit]]:
    for name, bits in netlist.get_ports(direction).items():
        yield from ((f"{name}[{index}]", bit) for index, bit in enumerate(bits))


def _is_wide_product(cell: WordCell) -> bool:
    variable_bits = ({bit for bit in bits if isinstance(bit, int)} for bits in cell.inputs.values())
    return min(map(len, variable_bits)) > MAX_PROVABLE_OPERAND_BITS
