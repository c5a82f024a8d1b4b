"""Taint analysis: a forward data-flow analysis that rejects programs whose execution could leak a secret."""

from models.compiler.machine import Machine
from models.errors import Impossible
from models.ir.conditions import DividerIdle, GeneratorIdle
from models.ir.operands import (
    AnyRegister,
    InputSlice,
    KeyCacheWord,
    Operand,
    TableLookup,
    UnitRegister,
    VirtualRegister,
)
from models.ir.ops import Op
from models.ir.program import BasicBlock, Program
from models.ir.resources import Resource, UnitState, get_resources


def find_tainted_blocks(program: Program, machine: Machine) -> list[BasicBlock]:
    """Return the blocks of `program` at whose exit some resource may depend on a secret input.

    Raise `Impossible` if a branch, a register address or a word of the key cache may depend on one.
    """
    has_constant_time_divider = machine.divider is not None and machine.divider.is_constant_time
    tainted_in: dict[BasicBlock, frozenset[Resource]] = dict.fromkeys(program.blocks, frozenset())
    tainted_blocks: set[BasicBlock] = set()
    worklist = list(program.blocks)
    while worklist:
        block = worklist.pop()
        tainted = set(tainted_in[block])
        for op in block.ops:
            _propagate_taint(op, tainted, program)
        if tainted:
            tainted_blocks.add(block)
        # The nonce generator's scripts have no branch, and its messages have fixed lengths.
        is_constant_time = isinstance(block.condition, GeneratorIdle) or (
            isinstance(block.condition, DividerIdle) and has_constant_time_divider
        )
        if not is_constant_time and not tainted.isdisjoint(get_resources(block.condition)):
            raise Impossible(f"a branch in the phase {block.phase!r} depends on a secret")
        for successor in block.successors:
            if not tainted <= tainted_in[successor]:
                tainted_in[successor] |= tainted
                worklist.append(successor)
    return [block for block in program.blocks if block in tainted_blocks]


def _propagate_taint(op: Op, tainted: set[Resource], program: Program) -> None:
    """Apply the transfer function of `op` to the set `tainted`."""
    if any(_has_tainted_address(operand, tainted) for operand in op.operands):
        raise Impossible("the address of a register depends on a secret")
    # The nonce generator's output is secret whatever its inputs are, and so is any other `UnitRegister`.
    reads_secret = not tainted.isdisjoint(op.get_reads()) or any(
        isinstance(operand, UnitRegister)
        or (isinstance(operand, InputSlice) and operand.name in program.interface.secret_inputs)
        for operand in op.operands
    )
    if reads_secret and op.destination not in program.declassified_flags:
        if isinstance(op.destination, KeyCacheWord):
            raise Impossible("a secret is written to the key cache, which persists after the operation")
        tainted.update(op.get_writes())
    elif isinstance(op.destination, AnyRegister):
        tainted.discard(op.destination)


def _has_tainted_address(operand: Operand, tainted: set[Resource]) -> bool:
    """Return whether a tainted digit selects a register or a key-cache word. It may address a ROM."""
    match operand:
        case TableLookup(entries, recoder) if any(isinstance(entry, VirtualRegister) for entry in entries):
            return UnitState("recoder digit", recoder) in tainted
        case KeyCacheWord(recoder=int(recoder)):
            return UnitState("recoder digit", recoder) in tainted
    return False
