"""Zero-delay Verilog models of a library's cells, for simulating mapped netlists."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from dse.flows.asic.liberty.cells import CellInterface, CellRole, FlipFlopBehavior
from dse.flows.asic.liberty.macros import SramMacro


def escape_identifier(name: str) -> str:
    """Return `name` as a Verilog identifier, escaped unless it is a simple one."""
    return name if name.isidentifier() and name.isascii() else f"\\{'_'.join(name.split())} "


def emit_cell_models(
    interfaces: Mapping[str, CellInterface], netlist: str | None = None, macros: Iterable[SramMacro] = ()
) -> str:
    """Return a module for each of `macros` and each cell in `interfaces`, with its tied and unused pins too.

    With the Verilog text of a `netlist`, return only the modules whose names occur in it.
    """
    if netlist is not None:
        words = set(netlist.split())
        interfaces = {name: i for name, i in interfaces.items() if escape_identifier(name).strip() in words}
        macros = [macro for macro in macros if macro.name in words]
    return "".join(
        [*map(_emit_module, interfaces, interfaces.values(), strict=True), *map(_emit_macro, macros)]
    )


def format_macro_header(macro: SramMacro) -> str:
    ports = (
        f"{'output' if pin == macro.pins.read_data else 'input'} {f'[{width - 1}:0] ' * (width > 1)}{pin}"
        for pin, width in macro.pin_widths.items()
    )
    return f"module {macro.name} ({', '.join(ports)});\n"


def _emit_macro(macro: SramMacro) -> str:
    """Return a model that promises no more than any macro does: read data is unknown unless after a read."""
    pins, unknown = macro.pins, f"{{{macro.width}{{1'bx}}}}"
    ties = [f"{pin} == {macro.pin_widths[pin]}'h{value:x}" for pin, value in macro.constants.items()]
    enable = " && ".join([*ties, str(pins.enable or "1'b1")])
    return f"""{format_macro_header(macro)}\
  reg [{macro.width - 1}:0] model_words [0:{macro.depth - 1}];
  reg [{macro.width - 1}:0] model_data;
  wire model_enable = {enable};
  wire model_write = model_enable && {pins.write};
  wire model_read = model_enable && !model_write && {pins.read or "1'b1"};
  integer model_index;
  always @(posedge {pins.clock}) begin
    model_data <= model_read ? model_words[{pins.address}] : {unknown};
    if (model_write) model_words[{pins.address}] <= {pins.write_data};
`ifndef VERILATOR
    // An unknown control or address may overwrite any word.
    if (model_write !== 1'b0 && ^{{model_write, {pins.address}}} === 1'bx)
      for (model_index = 0; model_index < {macro.depth}; model_index = model_index + 1)
        model_words[model_index] <= {unknown};
`endif
  end
  assign {pins.read_data} = model_data;
endmodule
"""


def _emit_module(name: str, interface: CellInterface) -> str:
    inputs = [escape_identifier(pin) for pin in (*interface.inputs, *dict(interface.tied_inputs))]
    outputs = [escape_identifier(pin) for pin in (*interface.outputs, *interface.unused_outputs)]
    if interface.flip_flop:
        statements: Iterable[str] = _emit_flip_flop(inputs[0], interface.flip_flop)
    elif interface.role is CellRole.CLOCK_GATE:
        statements = [
            "reg state;",
            "/* verilator lint_off LATCH */",
            f"always @* if (!{inputs[0]}) state = {' | '.join(inputs[1:])};",
            f"assign {outputs[0]} = {inputs[0]} & state;",
        ]
    else:
        pairs = zip(outputs, interface.functions, strict=True)
        statements = [
            f"assign {output} = {_emit_expression(function, inputs)};" for output, function in pairs
        ]
    ports = ", ".join([f"input {pin}" for pin in inputs] + [f"output {pin}" for pin in outputs])
    body = "".join(f"  {statement}\n" for statement in statements)
    return f"module {escape_identifier(name)} ({ports});\n{body}endmodule\n"


def _emit_flip_flop(clock: str, behavior: FlipFlopBehavior) -> Iterator[str]:
    """Yield the statements of a flip-flop. No netlist asserts clear and preset together; here clear wins."""
    controls = [(escape_identifier(pin), level, state) for pin, level, state in behavior.controls]
    events = [f"posedge {clock}", *(f"{'pos' if level else 'neg'}edge {pin}" for pin, level, _ in controls)]
    yield "reg state;"
    yield f"always @({', '.join(events)})"
    for pin, level, state in controls:
        yield f"  if ({'' if level else '!'}{pin}) state <= 1'b{state}; else"
    variables = [*map(escape_identifier, behavior.data_pins), "state"]
    # A gated clock with an unknown enable goes from 0 to X, which `posedge` alone would take for an edge.
    yield f"  state <= {clock} === 1'bx ? 1'bx : {_emit_expression(behavior.next_state, variables)};"
    for pin, is_complement in behavior.is_complement.items():
        yield f"assign {escape_identifier(pin)} = {'!' * is_complement}state;"


def _emit_expression(function: int, inputs: Sequence[str]) -> str:
    """Return the Shannon expansion of `function`, which is known wherever the known `inputs` decide it."""
    row_count = 1 << len(inputs)
    if function in (0, (1 << row_count) - 1):
        return f"1'b{function & 1}"
    high, low = (_emit_expression(half, inputs[:-1]) for half in divmod(function, 1 << row_count // 2))
    if (high, low) in (("1'b1", "1'b0"), ("1'b0", "1'b1")):
        return "!" * (low == "1'b1") + inputs[-1]
    return high if high == low else f"({inputs[-1]} ? {high} : {low})"
