"""Partitioning of a module's clocked statements into `always` blocks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dse.rtl.netlist import Net, Statement, filter_statements, list_targets


class ClockedBlock(NamedTuple):
    """Either all of `registers` have a reset, or none."""

    registers: list[Net]
    statements: list[Statement]


def group_clocked_statements(statements: Sequence[Statement]) -> list[ClockedBlock]:
    """Return a block for each set of registers that are connected by the statements which assign them."""
    groups: dict[Net, list[Net]] = {}
    indices: dict[Net, list[int]] = {}
    for index, statement in enumerate(statements):
        targets = list_targets([statement])
        for target in targets:
            indices.setdefault(target, []).append(index)
            group = groups.setdefault(target, [target])
            first = groups[next(other for other in targets if _get_kind(other) == _get_kind(target))]
            if first is not group:
                first += group
                groups |= dict.fromkeys(group, first)
    blocks = []
    for register, group in groups.items():
        if group[0] is register:
            own_indices = sorted({index for member in group for index in indices[member]})
            blocks.append(
                ClockedBlock(
                    group, filter_statements((statements[index] for index in own_indices), set(group))
                )
            )
    return blocks


def merge_adjacent_blocks[T](items: Iterable[T | ClockedBlock]) -> Iterator[T | ClockedBlock]:
    """Yield `items`, with each run of blocks of one kind as one block."""
    for kind, run in groupby(
        items, lambda item: isinstance(item, ClockedBlock) and _get_kind(item.registers[0])
    ):
        if not kind:
            yield from run
            continue
        blocks = [block for block in run if isinstance(block, ClockedBlock)]
        yield ClockedBlock(
            [register for block in blocks for register in block.registers],
            [statement for block in blocks for statement in block.statements],
        )


def _get_kind(register: Net) -> tuple[bool, Net | None]:
    """Registers with a reset share no block with others, and a memory has a block to itself."""
    return register.reset_value is None, register if register.depth else None
