"""A proof, register for register, that emitted Verilog equals what Amaranth elaborated."""

import re

from amaranth.back import rtlil
from amaranth.hdl import ClockDomain, Signal, Value
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from dse.rtl.emit import VerilogDesign
from dse.runtime import subprocesses

# Only ports, registers and the words of memories keep their names. Each register is then cut into a port
# for its input and one for its output. A read outside a memory is undefined, and is 0 on both sides.
_TO_COMBINATIONAL = """
hierarchy -top {top}
setattr -unset init
proc -norom
flatten -noscopeinfo
memory_collect
memory_nordff
cd {top}
{renames}
rename -hide w:* {registers}
cd
memory_map
setundef -zero -undriven
techmap -map synchronous_reset.v
dffunmap
expose -evert-dff
opt_clean -purge
design -stash {top}
"""
_PROVE = """
design -copy-from gold gold
design -copy-from gate gate
miter -equiv -flatten gold gate miter
hierarchy -top miter
opt_merge
techmap
opt_clean
abc -script +strash;dch;map
sat -seq 1 -verify -prove trigger 0
"""
# For the proof an asynchronous reset is one more input of its register's next state.
_SYNCHRONOUS_RESET = """
module \\$adff (input CLK, ARST, input [WIDTH-1:0] D, output [WIDTH-1:0] Q);
  parameter WIDTH = 1, CLK_POLARITY = 1, ARST_POLARITY = 1, ARST_VALUE = 0;
  \\$dff #(.WIDTH(WIDTH), .CLK_POLARITY(1)) _TECHMAP_REPLACE_ (
    .CLK(CLK), .D(ARST == ARST_POLARITY ? ARST_VALUE : D), .Q(Q));
endmodule
"""


def prove_emitted_verilog(component, directory, reset="sync-high", mutate=str):
    """Return the Verilog of `component` after `mutate`, or raise ToolError if it differs from Amaranth's."""
    design = VerilogDesign(component, "gate", reset)
    fragment, pin = design.fragment, Signal(name=design.rtl.reset)
    fragment.add_domains(domain := ClockDomain("sync", async_reset=reset.startswith("async")))
    fragment.add_statements("comb", domain.rst.eq(~pin if reset.endswith("low") else pin))
    ports = {"clk": (domain.clk, PortDirection.Input), pin.name: (pin, PortDirection.Input)}
    for path, member, signal in component.signature.flatten(component):
        direction = PortDirection.Input if member.flow is wiring.In else PortDirection.Output
        ports["".join(map(str, path)).removesuffix("_")] = (Value.cast(signal), direction)
    gold_wires, memory = {}, None
    for name, bits in design.iterate_registers():
        if bits is not None and name not in ports:
            fragment.add_statements("comb", Signal(len(bits), name=f"gold:{name}").eq(bits))
            gold_wires[name] = f"gold:{name}"
        elif bits is None and (port := re.search(r"read_address(\d+)$", name)):
            gold_wires[name] = f"$\\{memory}$rdreg[{port[1]}]$q"
        elif bits is None:
            memory = name
    verilog = mutate(design.rtl.verilog)
    (directory / "gold.il").write_text(rtlil.convert(fragment, name="gold", ports=ports, emit_src=False))
    (directory / "synchronous_reset.v").write_text(_SYNCHRONOUS_RESET)
    (directory / "gate.v").write_text(verilog)
    script = ""
    for top, read, wires in (
        ("gold", "read_rtlil gold.il", gold_wires),
        ("gate", "read_verilog gate.v", {name: name for name in gold_wires}),
    ):
        renames = "\n".join(f"rename {wire} register:{name}" for name, wire in wires.items())
        script += read + _TO_COMBINATIONAL.format(top=top, renames=renames, registers="w:register:* %d")
    subprocesses.run_yosys(
        "equivalence", script + _PROVE, directory, subprocesses.ResourceLimits(seconds=120)
    )
    return verilog
