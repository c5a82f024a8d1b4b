"""Liveness analysis: a backward data-flow analysis of which registers may still be read."""

from collections import defaultdict
from collections.abc import Iterable

from models.ir.operands import AnyRegister
from models.ir.ops import Op
from models.ir.program import BasicBlock, Program


def filter_registers(resources: Iterable[object]) -> list[AnyRegister]:
    return [resource for resource in resources if isinstance(resource, AnyRegister)]


def compute_live_out(program: Program) -> dict[BasicBlock, set[AnyRegister]]:
    """Return for each block of `program` the registers that are live on entry to one of its successors."""
    live_in: dict[BasicBlock, set[AnyRegister]] = defaultdict(set)
    live_out: dict[BasicBlock, set[AnyRegister]] = {}
    has_changed = True
    while has_changed:
        has_changed = False
        for block in reversed(program.blocks):
            live_out[block] = {register for successor in block.successors for register in live_in[successor]}
            live = live_out[block] | set(filter_registers([block.condition]))
            for op in reversed(block.ops):
                update_live_set(live, op)
            has_changed |= live != live_in[block]
            live_in[block] = live
    return live_out


def update_live_set(live: set[AnyRegister], op: Op) -> None:
    """Turn `live` from the registers that are live after `op` into those that are live before it."""
    live.difference_update(op.get_writes())
    live.update(filter_registers(op.get_reads()))
