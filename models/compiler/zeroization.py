"""Zeroization: code that overwrites every register and unit that may have held a secret."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from models.compiler.dependence_graph import DependenceGraph
from models.compiler.list_scheduler import schedule_block
from models.compiler.liveness import filter_registers
from models.compiler.machine import Machine
from models.compiler.schedule import BlockSchedule, PipelineState, ScheduledOp
from models.ecc.nonce_generator import CLEAR_SCRIPT
from models.ir.operands import (
    AnyRegister,
    DividerDenominator,
    DividerNumerator,
    Flag,
    RecoderScalar,
    UnitRegister,
    VirtualRegister,
)
from models.ir.ops import AdvanceRecoder, GeneratorOp, Op, Product, RegisterRenaming, Sum
from models.ir.program import BasicBlock


def schedule_zeroization(
    block: BasicBlock, machine: Machine, tainted_ops: Sequence[ScheduledOp], assignment: RegisterRenaming
) -> BlockSchedule:
    """Fill `block` with code that clears each register and unit used by `tainted_ops`, and schedule it.

    The code names the physical registers of `assignment`. The schedule ends when its last result is stored.
    """
    # An unused operand port reads register 0, so that register is cleared first.
    zero = next(
        register
        for register in assignment.values()
        if isinstance(register, VirtualRegister) and not register.index
    )
    virtuals = filter_registers(scheduled.op.destination for scheduled in tainted_ops)
    written = dict.fromkeys(assignment[virtual] for virtual in virtuals)
    registers = [register for register in written if register is not zero]
    block.ops = [Sum(zero, (0,)), *generate_flush_ops(tainted_ops, zero, registers)]
    if machine.has_output_latches:
        block.ops += [
            Sum(zero, (register,)) for register in registers if isinstance(register, VirtualRegister)
        ]
    schedule = schedule_block(DependenceGraph(block, machine), PipelineState(), {}, search_iterations=0)
    schedule.stall_until_covered([PipelineState()])
    schedule.length += machine.store_delay
    return schedule


def generate_flush_ops(
    tainted_ops: Sequence[ScheduledOp], zero: VirtualRegister, registers: Sequence[AnyRegister]
) -> Iterator[Op]:
    """Yield public operations that flush each unit of `tainted_ops`, slowest first, then `registers`."""
    if generator_op := next((op for op, *_ in tainted_ops if isinstance(op, GeneratorOp)), None):
        yield replace(generator_op, script=CLEAR_SCRIPT)
    products = {
        (unit.name, op.modulus): op for op, _, unit, _ in tainted_ops if unit and isinstance(op, Product)
    }
    for (unit_name, _), op in products.items():
        # The result of the flush is public, so it also clears one register.
        cleared = next((register for register in registers if isinstance(register, VirtualRegister)), zero)
        if op.curve_index is None:  # The format of one curve may cover only part of a register.
            registers = [register for register in registers if register is not cleared]
        yield replace(op, destination=cleared, operands=(zero,) * len(op.operands), unit_name=unit_name)
    destinations = dict.fromkeys(op.destination for op, *_ in tainted_ops)
    for destination in destinations:
        if isinstance(destination, RecoderScalar):
            yield from (Sum(destination, (zero,)), AdvanceRecoder(recoder=destination.recoder))
        elif isinstance(destination, UnitRegister):
            yield Sum(destination, (zero,))
    denominators = [
        destination for destination in destinations if isinstance(destination, DividerDenominator)
    ]
    if denominators:
        yield from (Sum(DividerNumerator(), (zero,)), Sum(denominators[0], (1,)))
    for register in registers:
        yield Sum(register, (zero,) if isinstance(register, Flag) else (0,))
