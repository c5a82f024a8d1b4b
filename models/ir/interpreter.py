"""The semantics of the IR on integers, shared by this untimed interpreter and the microcode emulator."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from operator import mul
from typing import NamedTuple, assert_never

from models.ecc.nonce_generator import GeneratorState
from models.ecc.recoding import Digit
from models.ir import conditions
from models.ir.interface import OperationRequest, get_curve_index
from models.ir.operands import (
    QUOTIENT,
    Destination,
    DividerDenominator,
    DividerNumerator,
    Flag,
    InputSlice,
    KeyCacheWord,
    Operand,
    OutputSlice,
    RecoderScalar,
    TableLookup,
    UnitRegister,
    VirtualRegister,
)
from models.ir.ops import (
    AdvanceRecoder,
    FullReduction,
    GeneratorOp,
    KeyCacheAction,
    KeyCacheOp,
    LoadLoopCounter,
    Op,
    Product,
    Sum,
    select_generator_output,
)
from models.ir.program import BasicBlock, Program


@dataclass
class KeyCacheState:
    """The key cache, the only state that persists across operations. The defaults are its reset state."""

    current_slot: int = 0
    oldest_slot: int = 0
    #: By valid slot, the index of the curve that its key is on.
    valid_slots: dict[int, int] = field(default_factory=dict)
    #: By (slot, address).
    words: dict[tuple[int, int], int] = field(default_factory=dict)

    def apply_action(self, action: KeyCacheAction, slot_count: int, curve_index: int) -> None:
        match action:
            case "next":
                self.current_slot = (self.current_slot + 1) % slot_count
            case "claim":
                self.current_slot, self.oldest_slot = self.oldest_slot, (self.oldest_slot + 1) % slot_count
                self.valid_slots.pop(self.current_slot, None)
            case "seal":
                self.valid_slots[self.current_slot] = curve_index
            case _:
                assert_never(action)


class ArchitecturalState:
    """All state visible to `program` while it executes `request`.

    Modular results are fully reduced here. Those of the hardware may differ by multiples of the modulus.
    """

    def __init__(
        self, program: Program, request: OperationRequest, key_cache: KeyCacheState | None = None
    ) -> None:
        #: If `inputs_fit_curve` is false, the program runs on truncated inputs, and the verdict is a reject.
        port_values, self.inputs_fit_curve = program.interface.truncate_inputs(request)
        self._curve_index = get_curve_index(request)
        self._values: dict[Destination | InputSlice, int] = {
            InputSlice(name, part): value
            for name, values in port_values.items()
            for part, value in enumerate(values)
        }
        self._program, self._modes, self._key_cache = program, request.modes, key_cache or KeyCacheState()
        self._digit_streams: dict[int, Iterator[Digit | None]] = {}
        self._current_digits: dict[int, Digit | None] = {}
        self._loop_counter, self._generator = 0, GeneratorState()

    @property
    def output(self) -> tuple[int, ...]:
        """The integers written to the output port so far, most significant first."""
        parts = [(key.part, value) for key, value in self._values.items() if isinstance(key, OutputSlice)]
        return tuple(value for _, value in sorted(parts)) if self.inputs_fit_curve else ()

    def resolve_destination(self, op: Op) -> Op:
        """Return `op` with an absolute key-cache address, so that it can commit after the counter changes."""
        if isinstance(op.destination, KeyCacheWord):
            return replace(op, destination=KeyCacheWord(self._compute_address(op.destination)))
        return op

    def evaluate_op(self, op: Op) -> int:
        """Return the result of `op` in the current state, or 0 for a control operation."""
        values = [self._read_operand(operand) for operand in op.operands]
        if isinstance(op, Sum):
            is_selected = op.selector and self.evaluate_condition(op.selector)
            coefficients = op.alternative_coefficients if is_selected else op.coefficients
            total = sum(map(mul, coefficients, values, strict=True))
            return total % op.modulus if op.modulus else total
        if isinstance(op, Product):
            total = values[0] * values[1] * _invert_radix(op.radix, op.modulus)
            return (total + op.addend_coefficient * values[-1]) % op.modulus
        return values[0] % op.modulus if isinstance(op, FullReduction) else 0

    def commit_op(self, op: Op, result: int) -> None:
        """Write `result` to the destination of `op`, and apply the side effects of `op`."""
        destination = op.destination
        if destination:
            self._values[destination] = result
        if isinstance(destination, VirtualRegister):
            return
        if isinstance(destination, DividerDenominator):
            modulus = destination.modulus
            self._values[QUOTIENT] = self._values[DividerNumerator()] * pow(result, -1, modulus) % modulus
        elif isinstance(destination, KeyCacheWord):
            self._key_cache.words[self._key_cache.current_slot, self._compute_address(destination)] = result
        elif isinstance(destination, RecoderScalar):
            self._digit_streams.pop(destination.recoder, None)
        elif isinstance(destination, UnitRegister):
            self._generator.registers[destination.name] = result
        elif isinstance(op, GeneratorOp):
            self._values[select_generator_output(op.script.order_bits)] = self._generator.run_script(
                op.script
            )
        elif isinstance(op, KeyCacheOp):
            self._key_cache.apply_action(op.action, self._program.key_slot_count, self._curve_index)
        elif isinstance(op, LoadLoopCounter):
            self._loop_counter = op.initial_value
        elif isinstance(op, AdvanceRecoder) and not op.is_preparing:
            self._advance_recoder(op.recoder)

    def evaluate_condition(self, condition: conditions.Condition) -> bool:
        match condition:
            case Flag():
                return self._values[condition] < 0
            case conditions.LoopContinues():
                self._loop_counter -= 1
                return self._loop_counter >= 0
            case conditions.DigitNonzero(recoder):
                return self._current_digits[recoder] is not None
            case conditions.DigitNegative(recoder):
                return self._get_nonzero_digit(recoder).negative
            case conditions.CounterBitSet(mask):
                return bool(mask >> self._loop_counter & 1)
            case conditions.ModePinHigh(pin):
                return pin in self._modes
            case conditions.CurveSelected(curve_index):
                return curve_index == self._curve_index
            case conditions.KeySlotValid():
                return self._key_cache.valid_slots.get(self._key_cache.current_slot) == self._curve_index
            case (
                conditions.InputValid()
                | conditions.DividerIdle()
                | conditions.GeneratorIdle()
                | conditions.OperationStarted()
            ):
                # This state has no clock, so every wait ends immediately.
                return True
            case _:
                assert_never(condition)

    def _advance_recoder(self, recoder: int) -> None:
        if recoder not in self._digit_streams:
            recodings = self._program.recodings_by_curve.get(self._curve_index, self._program.recodings)
            recoding = recodings[recoder]
            scalars = [self._values[RecoderScalar(recoder, lane)] for lane in range(recoding.scalar_count)]
            self._digit_streams[recoder] = iter(recoding.recode_scalars(*scalars))
        self._current_digits[recoder] = next(self._digit_streams[recoder])

    def _read_operand(self, operand: Operand) -> int:
        if isinstance(operand, TableLookup):
            entry = self._get_nonzero_digit(operand.recoder).entry
            operand = operand.entries[operand.stride * self._loop_counter + entry]
        elif isinstance(operand, KeyCacheWord):
            return self._key_cache.words[self._key_cache.current_slot, self._compute_address(operand)]
        elif isinstance(operand, UnitRegister) and operand.is_output:
            return self._values[OutputSlice(operand.name, operand.part)]
        return operand if isinstance(operand, int) else self._values[operand]

    def _compute_address(self, word: KeyCacheWord) -> int:
        entry = 0 if word.recoder is None else self._get_nonzero_digit(word.recoder).entry
        return word.base + word.counter_stride * self._loop_counter + entry

    def _get_nonzero_digit(self, recoder: int) -> Digit:
        digit = self._current_digits[recoder]
        assert digit, f"the digit of recoder {recoder} is zero, and has neither a table entry nor a sign"
        return digit


@cache
def _invert_radix(radix: int, modulus: int) -> int:
    return pow(radix, -1, modulus)


class InterpreterResult(NamedTuple):
    verdict: bool
    execution_counts: Counter[Op]
    output: tuple[int, ...]


def interpret_program(
    program: Program, request: OperationRequest, key_cache: KeyCacheState | None = None
) -> InterpreterResult:
    """Execute `request` on `program`, one operation at a time. `key_cache` is updated in place."""
    state = ArchitecturalState(program, request, key_cache)
    execution_counts: Counter[Op] = Counter()
    block: BasicBlock | None = program.blocks[0]
    while block:
        for op in block.ops:
            state.commit_op(op, state.evaluate_op(op))
        execution_counts.update(block.ops)
        if block.verdict is not None:
            return InterpreterResult(block.verdict and state.inputs_fit_curve, execution_counts, state.output)
        is_taken = block.condition and state.evaluate_condition(block.condition)
        block = block.taken if is_taken else block.fallthrough
    raise AssertionError("control reached a basic block with neither a successor nor a verdict")
