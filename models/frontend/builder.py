"""The IR builder. Executing a program's Python source once traces it into basic blocks.

Arithmetic is ordinary Python on `FieldElement`s. Loops and branches are explicit context managers.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from models.ir.conditions import Condition, InputValid, LoopContinues, ModePinHigh, OperationStarted
from models.ir.interface import CoreInterface, OperationSpec
from models.ir.operands import Destination, Flag, InputSlice, Operand, VirtualRegister
from models.ir.ops import AcceptInput, LoadLoopCounter, Op, Sum
from models.ir.program import BasicBlock, IfRegion, LoopRegion, Program, Region, RepeatRegion

#: The probability of a branch that only exceptional inputs take.
UNLIKELY = 1e-3
_ZEROIZATION_PHASE = "wipe"
INPUT_PHASE = "inputs"


class Not(NamedTuple):
    """The negation of a branch condition. The builder swaps the successors, so the IR has no negation."""

    condition: Condition


class ProgramBuilder:
    """Appends operations and control flow to `program`.

    Code outside `emit_operation` belongs to `default_operation`, which runs if no mode pin selects another.
    """

    def __init__(self, interface: CoreInterface, default_operation: OperationSpec) -> None:
        self.program = Program(interface)
        #: The register that holds coefficient·operand, for local common-subexpression elimination.
        self.scaled_registers: dict[tuple[int, VirtualRegister | int], VirtualRegister] = {}
        self._region = self.program.root_region
        self._zeroization_blocks: dict[bool, BasicBlock] = {}
        self._is_in_loop = False
        self._phase = INPUT_PHASE
        #: The inputs of the current operation that have not been accepted, and whether any input is secret.
        self._pending_inputs: tuple[str, ...]
        self._has_secrets: bool
        self._enter_operation(default_operation)
        entry = self._start_block(frequency=1)
        if interface.has_secrets:
            # A reset also starts the program, which then zeroizes and waits here for an operation.
            self.set_phase(_ZEROIZATION_PHASE)
            entry.is_zeroization = True
            self.wait_until(OperationStarted(), phase=_ZEROIZATION_PHASE)

    @property
    def current_block(self) -> BasicBlock:
        return self.program.blocks[-1]

    # Operations

    def emit_op(self, op: Op) -> None:
        self.current_block.ops.append(op)

    def emit_value(self, op: Op) -> VirtualRegister:
        """Emit `op` with a new register as its destination, and return that register."""
        register = self.program.create_register()
        self.emit_op(replace(op, destination=register))
        return register

    def emit_copy(self, source: Operand) -> VirtualRegister:
        """Copy `source` to a new register, and return that register."""
        return self.emit_value(Sum(operands=(source,)))

    def emit_move(self, destination: Destination, source: Operand) -> None:
        self.emit_op(Sum(destination, (source,)))

    def emit_less_than(self, value: VirtualRegister | int, limit: int, flag: Flag | None = None) -> Flag:
        """Write `value` < `limit` to `flag`, by default a new one, and return the flag."""
        flag = flag or self.program.create_flag()
        self.emit_op(Sum(flag, (value, limit), coefficients=(1, -1)))
        return flag

    def set_flag(self, flag: Flag, value: bool) -> None:
        self.emit_less_than(0 if value else 1, 1, flag)

    def declassify_flag(self, flag: Flag) -> Flag:
        """Exempt `flag` from taint analysis, since the core's caller may learn its value. Return `flag`."""
        self.program.declassified_flags.add(flag)
        return flag

    def read_input(self, port: str) -> list[VirtualRegister]:
        """Wait for the input `port`, accept it, and return a register for each integer on it."""
        return self._accept_input(port, len(self.program.interface.inputs[port]))

    # Control flow

    def set_phase(self, name: str) -> None:
        """Report the cycles of the current block and of later ones in this region under `name`."""
        self._phase = self.current_block.phase = name

    @contextmanager
    def emit_if(
        self, condition: Condition | Not, probability: float = 0.5, max_taken: int | None = None
    ) -> Iterator[None]:
        """Execute the body if `condition` holds.

        `probability` is an estimate for the scheduler. `max_taken` is a proven bound for WCET analysis.
        """
        head, region = self.current_block, IfRegion([], [], max_taken)
        operation_state = self._pending_inputs, self._has_secrets
        self._region.append(region)
        with self._enter_region(region.then_region, head.frequency * probability) as then_block:
            yield
        tail = self.current_block
        if tail.verdict is not None:
            self._pending_inputs, self._has_secrets = operation_state
        with self._enter_region(region.else_region, head.frequency * (1 - probability)) as else_block:
            pass
        if isinstance(condition, Not):
            head.condition, head.taken, head.fallthrough = condition.condition, else_block, then_block
        else:
            head.condition, head.taken, head.fallthrough = condition, then_block, else_block
        self._start_block(head.frequency, predecessors=[tail, else_block])

    @contextmanager
    def emit_else(self) -> Iterator[None]:
        """Execute the body if the condition of the directly preceding `emit_if` does not hold."""
        match self._region:
            case [*_, IfRegion() as region, BasicBlock(ops=[]) as join]:
                del self._region[-1], self.program.blocks[-1]
            case _:
                raise RuntimeError("emit_else must directly follow an emit_if")
        self.scaled_registers = {}
        outer_region, self._region = self._region, region.else_region
        yield
        self._region = outer_region
        _link_blocks(self.current_block, join)
        self._append_block(join)

    @contextmanager
    def emit_operation(self, operation: OperationSpec) -> Iterator[None]:
        """Execute the body, which must end in `emit_return`, if the mode pin of `operation` is high."""
        with self.emit_if(ModePinHigh(operation.name), probability=1):
            self._enter_operation(operation)
            self.set_phase(INPUT_PHASE)
            yield

    @contextmanager
    def emit_loop(self, trip_count: int) -> Iterator[None]:
        """Execute the body `trip_count` times, while the loop counter runs from `trip_count` − 1 to 0."""
        if trip_count < 1:
            raise ValueError(f"trip_count must be at least 1, not {trip_count}")
        if self._is_in_loop:
            raise RuntimeError(
                "loops cannot nest, because a core has one loop counter; unroll the inner loop"
            )
        self.emit_op(LoadLoopCounter(initial_value=trip_count - 1))
        preheader, region = self.current_block, LoopRegion([], trip_count)
        self._region.append(region)
        self._is_in_loop = True
        with self._enter_region(region.body, preheader.frequency * trip_count) as header:
            yield
        self._is_in_loop = False
        latch = self.current_block
        _link_blocks(preheader, header)
        latch.condition, latch.taken = LoopContinues(), header
        self._start_block(preheader.frequency, predecessors=[latch])

    @contextmanager
    def emit_repeat(self, flag: Flag, max_executions: int) -> Iterator[None]:
        """Execute the body, and again while it leaves `flag` set. `max_executions` bounds the WCET."""
        preheader, region = self.current_block, RepeatRegion([], max_executions)
        self._region.append(region)
        with self._enter_region(region.body, preheader.frequency) as header:
            yield
        latch = self.current_block
        _link_blocks(preheader, header)
        latch.condition, latch.taken = flag, header
        self._start_block(preheader.frequency, predecessors=[latch])

    def wait_until(self, condition: Condition, phase: str) -> None:
        """Busy-wait until `condition` holds, and report those cycles under `phase`."""
        spin = self._start_block(self.current_block.frequency, predecessors=[self.current_block])
        spin.phase = phase
        spin.condition, spin.fallthrough = condition, spin
        spin.taken = self._start_block(spin.frequency)

    def emit_return(self, is_valid: bool) -> None:
        """End the operation with the verdict `is_valid`.

        Its unread inputs are accepted and discarded, so that the next operation does not receive them.
        """
        for port in self._pending_inputs:
            self._accept_input(port, part_count=0)
        if self._has_secrets:
            # All returns with one verdict share a block, which moves to the end of the layout each time.
            block = self._zeroization_blocks.setdefault(
                is_valid, BasicBlock(_ZEROIZATION_PHASE, 1, is_zeroization=True)
            )
            _link_blocks(self.current_block, block)
            self.program.blocks = [other for other in self.program.blocks if other is not block]
            self._append_block(block)
        self.current_block.verdict, self.current_block.fallthrough = is_valid, None

    def reject_unless(self, condition: Condition | Not) -> None:
        negation = condition.condition if isinstance(condition, Not) else Not(condition)
        with self.emit_if(negation, probability=UNLIKELY):
            self.emit_return(is_valid=False)

    def _enter_operation(self, operation: OperationSpec) -> None:
        self._pending_inputs = operation.inputs
        self._has_secrets = not self.program.interface.secret_inputs.isdisjoint(operation.inputs)

    def _accept_input(self, port: str, part_count: int) -> list[VirtualRegister]:
        self.wait_until(InputValid(port), phase=INPUT_PHASE)
        registers = [self.emit_copy(InputSlice(port, part)) for part in range(part_count)]
        self.emit_op(AcceptInput(operands=tuple(registers), port=port))
        self._pending_inputs = tuple(other for other in self._pending_inputs if other != port)
        return registers

    @contextmanager
    def _enter_region(self, region: Region, frequency: float) -> Iterator[BasicBlock]:
        outer_region, outer_phase, self._region = self._region, self._phase, region
        yield self._start_block(frequency)
        self._region, self._phase = outer_region, outer_phase

    def _start_block(self, frequency: float, predecessors: Sequence[BasicBlock] = ()) -> BasicBlock:
        block = BasicBlock(self._phase, frequency)
        for predecessor in predecessors:
            _link_blocks(predecessor, block)
        self._append_block(block)
        return block

    def _append_block(self, block: BasicBlock) -> None:
        self.program.blocks.append(block)
        self._region.append(block)
        self.scaled_registers = {}


def _link_blocks(block: BasicBlock, successor: BasicBlock) -> None:
    if block.verdict is None:
        block.fallthrough = successor
