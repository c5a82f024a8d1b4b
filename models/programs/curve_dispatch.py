"""The program of a core with several curves: a branch on `curve_select` to the program of each curve."""

from collections.abc import Sequence

from models.ecc.curves import Curve
from models.frontend.builder import ProgramBuilder
from models.ir.conditions import CurveSelected
from models.ir.interface import merge_interfaces
from models.ir.linker import link_programs
from models.ir.operands import Destination, Operand
from models.ir.program import Program
from models.programs.operations import OPTIONAL_OPERATIONS, VERIFY


def link_curve_programs(curves: Sequence[Curve], programs: Sequence[Program]) -> Program:
    """Return a program that runs `programs[i]`, which is for `curves[i]`, if `curve_select` is i.

    For any other index it accepts and discards the inputs of the operation, and rejects.
    """
    interface = merge_interfaces([program.interface for program in programs])
    builder, calls = ProgramBuilder(interface, VERIFY), {}
    for index, program in enumerate(programs):
        with builder.emit_if(CurveSelected(index), probability=1):
            calls[builder.current_block] = program
            # A call does not return. The linker removes this verdict.
            builder.current_block.verdict = False
        builder.current_block.frequency = 1
    for pin, operation in OPTIONAL_OPERATIONS.items():
        if pin in interface.modes:
            with builder.emit_operation(operation):
                builder.emit_return(is_valid=False)
    builder.emit_return(is_valid=False)
    link_programs(builder.program, calls)
    moduli: dict[Operand | Destination, str] = {
        modulus: f"{letter}{index}"
        for index, curve in enumerate(curves)
        for letter, modulus in (("p", curve.p), ("n", curve.n))
    }
    builder.program.symbols = {**programs[0].symbols, **moduli}
    return builder.program
