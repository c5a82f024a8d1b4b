"""Microcode, and its encoding from scheduled basic blocks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, takewhile

from models.compiler.machine import FunctionalUnit, Machine
from models.compiler.schedule import BlockSchedule, ScheduledOp
from models.compiler.wcet import compute_wcet
from models.ecc.nonce_generator import GeneratorScript
from models.ir.conditions import Condition
from models.ir.operands import Flag, VirtualRegister
from models.ir.ops import GeneratorOp, Op, RegisterRenaming, rename_operand
from models.ir.program import BasicBlock, Program


@dataclass(frozen=True)
class Instruction:
    """Issues `scheduled_ops` in the first of its `cycles`, and selects the next instruction in the last.

    `fallthrough` and `taken` are instruction addresses. The terminator is otherwise that of a `BasicBlock`.
    """

    scheduled_ops: tuple[ScheduledOp, ...]
    cycles: int
    phase: str
    fallthrough: int = 0
    condition: Condition | None = None
    taken: int = 0
    verdict: bool | None = None


@dataclass(frozen=True)
class Microcode:
    """A compiled program. Execution starts at address 0."""

    instructions: tuple[Instruction, ...]
    machine: Machine
    program: Program
    register_count: int
    flag_count: int
    #: The WCET bound: no operation whose inputs are valid from the start takes more cycles.
    cycles_worst: int

    def iterate_unit_ops(self, unit: FunctionalUnit | None) -> Iterator[Op]:
        """Yield the operations that execute on `unit`, or on the sequencer if `unit` is None."""
        for instruction in self.instructions:
            yield from (scheduled.op for scheduled in instruction.scheduled_ops if scheduled.unit is unit)

    def list_generator_scripts(self) -> list[GeneratorScript]:
        """Return each script of the nonce generator that the program starts."""
        ops = self.iterate_unit_ops(None)
        return list(dict.fromkeys(op.script for op in ops if isinstance(op, GeneratorOp)))

    @property
    def zeroization_cycles(self) -> int:
        """The cycles of the zeroization at the start of a program that has secret inputs."""
        prologue = takewhile(lambda instruction: not instruction.condition, self.instructions)
        return sum(instruction.cycles for instruction in prologue)


def encode_microcode(
    program: Program,
    machine: Machine,
    schedules: Mapping[BasicBlock, BlockSchedule],
    assignment: RegisterRenaming,
) -> Microcode:
    """Encode `schedules` with the physical registers of `assignment`.

    Each cycle that starts a block or issues an operation gets an instruction. Idle cycles are only counted.
    """
    start_cycles = {
        block: sorted({0, *(scheduled.issue_cycle for scheduled in schedules[block].ops)})
        for block in program.blocks
        if schedules[block].length
    }
    addresses, instruction_count = {}, 0
    for block, cycles in start_cycles.items():
        addresses[block] = instruction_count
        instruction_count += len(cycles)

    def resolve_address(block: BasicBlock | None) -> int:
        """Return the address of `block`, threading jumps through empty blocks."""
        while block and block not in addresses:
            block = block.fallthrough
        return addresses[block] if block else 0

    instructions: list[Instruction] = []
    for block, cycles in start_cycles.items():
        schedule = schedules[block]
        terminator = (
            resolve_address(block.fallthrough),
            rename_operand(block.condition, assignment),
            resolve_address(block.taken),
            block.verdict,
        )
        for start, end in pairwise([*cycles, schedule.length]):
            ops = tuple(
                scheduled._replace(op=scheduled.op.rename_registers(assignment))
                for scheduled in schedule.ops
                if scheduled.issue_cycle == start
            )
            control = terminator if end == schedule.length else (len(instructions) + 1,)
            instructions.append(Instruction(ops, end - start, block.phase, *control))
    physical_registers = set(assignment.values())
    return Microcode(
        tuple(instructions),
        machine,
        program,
        sum(isinstance(register, VirtualRegister) for register in physical_registers),
        sum(isinstance(register, Flag) for register in physical_registers),
        compute_wcet(program.root_region, schedules, machine),
    )
