"""How often a verification uses each part of a core, from runs of its microcode."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from models.compiler.emulator import EmulationResult
from models.compiler.microcode import Microcode
from models.ir.operands import Operand, TableLookup, VirtualRegister
from models.ir.ops import Product


@dataclass(frozen=True)
class Activity:
    """Mean counts in one verification. An operation's cycles are its issue interval."""

    #: The cycles of products: on multipliers or the multiply-accumulate unit, on squarers, and on `mod_n`.
    multiplier_cycles: float = 0
    squarer_cycles: float = 0
    mod_n_cycles: float = 0
    products: float = 0
    sums: float = 0
    sum_cycles: float = 0
    #: Operands from any source, and those of them that a digit selects from a ROM.
    operand_reads: float = 0
    rom_reads: float = 0
    register_writes: float = 0
    #: The size of the register file, all of whose inputs toggle with the write data.
    register_count: int = 0


def count_activity(microcode: Microcode, runs: Sequence[EmulationResult]) -> Activity:
    """Return the mean activity of `runs`, which executed `microcode`."""
    totals: Counter[str] = Counter()
    for address, instruction in enumerate(microcode.instructions):
        execution_count = sum(run.execution_counts[address] for run in runs)
        for op, _, unit, timing in instruction.scheduled_ops:
            if not (unit and execution_count):
                continue
            unit_kind = next(
                (kind for kind in ("squarer", "mod_n") if unit.name.startswith(kind)), "multiplier"
            )
            counts = {
                "products" if isinstance(op, Product) else "sums": 1,
                f"{unit_kind if isinstance(op, Product) else 'sum'}_cycles": timing.initiation_interval,
                "operand_reads": len(op.operands),
                "rom_reads": sum(map(_is_rom_lookup, op.operands)),
                "register_writes": isinstance(op.destination, VirtualRegister),
            }
            totals.update({name: count * execution_count for name, count in counts.items()})
    means = {name: total / len(runs) for name, total in totals.items()}
    return Activity(**means, register_count=microcode.register_count)


def _is_rom_lookup(operand: Operand) -> bool:
    return isinstance(operand, TableLookup) and all(isinstance(entry, int) for entry in operand.entries)
