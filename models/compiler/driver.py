"""The pass pipeline, from a traced program to microcode for a machine."""

from models.compiler.coalescing import coalesce_moves
from models.compiler.global_scheduler import schedule_program
from models.compiler.machine import Machine
from models.compiler.microcode import Microcode, encode_microcode
from models.compiler.range_analysis import analyze_ranges
from models.compiler.register_allocation import allocate_registers
from models.compiler.simplify import simplify_program
from models.compiler.taint_analysis import find_tainted_blocks
from models.compiler.zeroization import schedule_zeroization
from models.ir.program import Program


def lower_program(program: Program, machine: Machine) -> None:
    """Rewrite `program` in place into operations of `machine`. Raise `RangeOverflow` if one can overflow."""
    simplify_program(program, machine)
    analyze_ranges(program, machine)
    coalesce_moves(program)


def assemble_program(program: Program, machine: Machine) -> Microcode:
    """Check the lowered `program` for leaks, schedule it, allocate registers, add zeroization and encode."""
    tainted_blocks = find_tainted_blocks(program, machine)
    schedules = schedule_program(program, machine)
    assignment = allocate_registers(program, schedules)
    tainted_ops = [scheduled for block in tainted_blocks for scheduled in schedules[block].ops]
    for block in program.blocks:
        if block.is_zeroization:
            schedules[block] = schedule_zeroization(block, machine, tainted_ops, assignment)
    return encode_microcode(program, machine, schedules, assignment)
