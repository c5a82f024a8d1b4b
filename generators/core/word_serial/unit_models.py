"""The compiler's model of the multiply-accumulate unit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

from amaranth.lib import enum

from generators.core.encoding import DecodedOp, UnitModel
from generators.units.mac import MacMode, define_mac_mode_enum
from models.arithmetic.intervals import Interval
from models.arithmetic.single_port import STORE_DELAY, schedule_single_port
from models.arithmetic.word_serial import (
    STORE_TO_LOAD_LATENCY,
    LimbFormat,
    compute_latency,
    compute_product_range,
    schedule_product,
    schedule_sum,
)
from models.compiler.machine import OpTiming
from models.ir.operands import InputSlice, VirtualRegister
from models.ir.ops import AdvanceRecoder, Op, Product, Sum


@dataclass(eq=False)
class MacModel(UnitModel[MacMode]):
    """Executes products without an addend, and sums of up to `max_terms` operands."""

    limb_format: LimbFormat
    max_terms: int
    #: Tells the products mod p from those mod n in the names of the modes.
    field_prime: int = 0
    name: str = "mac"

    def get_timing(self, op: Op) -> OpTiming | None:
        is_supported_product = isinstance(op, Product) and not op.addend_coefficient
        is_supported_sum = isinstance(op, Sum) and len(op.operands) <= self.max_terms
        if not (is_supported_product or is_supported_sum):
            return None
        steps = self._list_modes(op)[0].steps
        # A command reaches the unit a cycle after issue, which cancels unless the sequencer must wait.
        if not isinstance(op.destination, VirtualRegister):
            return OpTiming(len(steps), len(steps) + STORE_TO_LOAD_LATENCY + 1)
        # The target is overwritten word by word, so no other operation may start until the result is ready.
        cycles = compute_latency(steps) + isinstance(op.operands[0], InputSlice)
        return OpTiming(cycles, cycles)

    def bound_result(self, op: Op, operands: Sequence[Interval]) -> Interval:
        if isinstance(op, Product):
            corners = [a * b for a, b in product(*operands)]
            low = max(min(corners), 0) if op.is_square else min(corners)
            return Interval(*compute_product_range(self.limb_format, op.modulus, low, max(corners)))
        first, *others = (Interval.bound_sum(mode.coefficients, operands) for mode in self._list_modes(op))
        return first.compute_hull(others[0]) if others else first

    def decode_op(self, op: Op) -> DecodedOp[MacMode]:
        return DecodedOp(self._list_modes(op), op.operands)

    def define_mode_enum(self, modes: Sequence[MacMode]) -> enum.EnumType:
        return define_mac_mode_enum(modes)

    def _list_modes(self, op: Op) -> tuple[MacMode, ...]:
        if isinstance(op, Product):
            name = "product_mod_p" if op.modulus == self.field_prime else "product_mod_n"
            return (MacMode(schedule_product(self.limb_format, op.modulus), product_name=name),)
        assert isinstance(op, Sum)
        return tuple(MacMode(schedule_sum(self.limb_format, len(form)), form) for form in op.coefficient_sets)


class SinglePortMacModel(MacModel):
    """The unit on single-port memories."""

    def get_timing(self, op: Op) -> OpTiming | None:
        if (timing := super().get_timing(op)) is None:
            return None
        # The last stores hold the memory's port, so the next operation cannot read until they are done.
        interval = max(timing.initiation_interval, len(self._list_modes(op)[0].steps) + STORE_DELAY)
        return OpTiming(interval, max(interval, timing.latency))

    def _list_modes(self, op: Op) -> tuple[MacMode, ...]:
        modes = super()._list_modes(op)
        return tuple(mode._replace(steps=schedule_single_port(mode.steps)) for mode in modes)


class ScalarDoublingModel(UnitModel[MacMode]):
    """The unit of `model`, which also doubles the scalar at each step of the recoders `recoder_indices`."""

    def __init__(self, model: UnitModel[MacMode], recoder_indices: Collection[int]) -> None:
        self.name, self._model, self._recoder_indices = model.name, model, recoder_indices
        (self.doubling_mode,) = model.decode_op(Sum(operands=(0,), coefficients=(2,))).modes

    def get_timing(self, op: Op) -> OpTiming | None:
        if isinstance(op, AdvanceRecoder) and op.recoder in self._recoder_indices:
            # The next step must follow the last store, which may refill the recoder's window.
            cycles = len(self.doubling_mode.steps) + STORE_TO_LOAD_LATENCY
            return OpTiming(cycles, cycles)
        return self._model.get_timing(op)

    def bound_result(self, op: Op, operands: Sequence[Interval]) -> Interval:
        return self._model.bound_result(op, operands)

    def decode_op(self, op: Op) -> DecodedOp[MacMode]:
        is_step = isinstance(op, AdvanceRecoder)
        return DecodedOp((self.doubling_mode,), ()) if is_step else self._model.decode_op(op)

    def define_mode_enum(self, modes: Sequence[MacMode]) -> enum.EnumType:
        return self._model.define_mode_enum(modes)
