"""Register coalescing: removes each move whose source and destination do not interfere."""

from collections import defaultdict

from models.compiler.liveness import compute_live_out, update_live_set
from models.ir.operands import AnyRegister, VirtualRegister
from models.ir.ops import Op, Sum, rename_operand
from models.ir.program import Program


def coalesce_moves(program: Program) -> None:
    """Coalesce the moves of `program` in place, in order of decreasing block frequency."""
    interference = _build_interference_graph(program)
    # The first register of a group is its representative.
    groups: dict[AnyRegister, list[AnyRegister]] = {}
    for block in sorted(program.blocks, key=lambda block: -block.frequency):
        for op in block.ops:
            if (source := _get_move_source(op)) and isinstance(op.destination, VirtualRegister):
                first, second = groups.get(op.destination, [op.destination]), groups.get(source, [source])
                if first[0] is not second[0] and all(
                    interference[member].isdisjoint(second) for member in first
                ):
                    groups.update(dict.fromkeys(first + second, first + second))

    representatives = {register: group[0] for register, group in groups.items()}
    for block in program.blocks:
        ops = [op.rename_registers(representatives) for op in block.ops]
        block.ops = [op for op in ops if op.destination is None or _get_move_source(op) is not op.destination]
        block.condition = rename_operand(block.condition, representatives)


def _build_interference_graph(program: Program) -> dict[AnyRegister, set[AnyRegister]]:
    """Connect each destination to all registers that are live after its write, except a move's source."""
    interference: dict[AnyRegister, set[AnyRegister]] = defaultdict(set)
    for block, live in compute_live_out(program).items():
        for op in reversed(block.ops):
            if isinstance(op.destination, VirtualRegister):
                for other in live - {op.destination, _get_move_source(op)}:
                    interference[op.destination].add(other)
                    interference[other].add(op.destination)
            update_live_set(live, op)
    return interference


def _get_move_source(op: Op) -> VirtualRegister | None:
    if isinstance(op, Sum) and op.is_move and isinstance(op.operands[0], VirtualRegister):
        return op.operands[0]
    return None
