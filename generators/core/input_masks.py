"""The inputs of a core with several curves, cut to the widths of the selected curve."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from amaranth import Cat, Module, Mux, Value

from generators.core.encoding import name_location
from generators.core.sequencer import Sequencer
from generators.lib.logic import add_wire, matches_any, reduce_tree
from generators.lib.naming import add_comment
from models.ir.operands import InputSlice
from models.ir.program import Program


def mask_inputs(
    m: Module,
    program: Program,
    sequencer: Sequencer,
    inputs: Mapping[InputSlice, Value],
    read_widths: Sequence[int],
) -> dict[InputSlice, Value]:
    """Return `inputs` without the bits above the selected curve's widths, and drive `input_too_large`.

    Each curve's program is then as free of overflows as it is in a core of its own. Curve i reads no bit
    from `read_widths[i]` up, so those bits need no mask. If `read_widths` is empty, all bits are read.
    """
    interface, masked_inputs = program.interface, {}
    for port in interface.input_ports:
        excess_flags = []
        for part in range(len(port.widths)):
            location = InputSlice(port.name, part)
            number = inputs[location]
            widths = [each.inputs[port.name][part] for each in interface.curve_interfaces]
            ends = [min(end, len(number)) for end in read_widths] or [len(number)] * len(widths)
            fields = [number[: min(widths)]]
            for start, stop in pairwise(sorted({*widths, *ends})):
                field = number[start:stop]
                is_masked = [width <= start < end for width, end in zip(widths, ends, strict=True)]
                fields.append(Mux(matches_any(sequencer.curve, is_masked), 0, field))
                excess_flags.append(
                    matches_any(sequencer.curve, (width <= start for width in widths)) & field.any()
                )
            masked_inputs[location] = add_comment(
                add_wire(m, f"masked_{name_location(location, program)}", Cat(fields)),
                "The input without the bits above the selected curve's width.",
            )
        if not port.ignores_high_bits:
            m.d.comb += sequencer.input_too_large[port.name].eq(reduce_tree(Value.__or__, excess_flags))
    return masked_inputs
