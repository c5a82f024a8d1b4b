"""The interface and control logic of all inverters. Each divides, which costs no more than inverting.

In this package, m is the modulus and L is its bit length.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_data_register, build_mux, build_one_hot_mux
from generators.lib.naming import add_comment, describe_variant, name_value
from generators.lib.register_pool import RegisterSharingUnit
from generators.options import InverterOptions
from models.errors import Impossible


@dataclass(frozen=True)
class Inverter(ABC):
    """Computes a / b mod m, fully reduced, for any odd prime m in `moduli`, 0 ≤ a < m and 0 < b < m."""

    moduli: tuple[int, ...]
    options: InverterOptions

    #: Whether further steps leave a finished result unchanged, which `inverter.constant_time` requires.
    has_constant_time: ClassVar[bool] = False

    @property
    def width(self) -> int:
        """The width of the operands and the result."""
        return max(self.moduli).bit_length()

    @property
    def resolved_options(self) -> InverterOptions:
        """`options` with defaults applied, and with the keys that this algorithm ignores cleared."""
        if self.options.constant_time and not self.has_constant_time:
            raise Impossible(
                f"the latency of {self.options.algorithm} depends on its operand; "
                "for inverter.constant_time, set inverter.algorithm = divstep or jump-divstep"
            )
        return replace(self.options, steps=None, constant_time=bool(self.options.constant_time))

    @abstractmethod
    def cycles(self, modulus: int, denominator: int) -> int:
        """Return the number of cycles for which `busy` is high in a division by `denominator`."""

    @abstractmethod
    def worst(self, modulus: int) -> int:
        """Return a proven upper bound on `cycles` for `modulus`."""

    @abstractmethod
    def build(self, m: Module, ports: InverterUnit) -> None:
        """Add the logic that drives `ports.busy` and `ports.result` to `m`."""

    def create_component(self) -> InverterUnit:
        return InverterUnit(self)


class InverterUnit(RegisterSharingUnit):
    """A modular divider: a / b mod m. L is the bit length of m.

    Inputs:
        load, a: `load` captures the numerator `a`, and aborts any division in progress.
        start, b, which: `start`, with `load` or later, captures the denominator `b` and the index `which`
            of the modulus.
    Outputs:
        busy: High from the cycle after `start`, for the algorithm's latency.
        result: a / b, from the fall of `busy` until the next `load`.
    """

    def __init__(self, inverter: Inverter) -> None:
        self._inverter = inverter
        self.__doc__ = (
            describe_variant(inverter, InverterUnit.__doc__ or "")
            + "\n"
            + "".join(
                f"\nModulus {index}, in at most {inverter.worst(modulus)} cycles: {modulus:#x}"
                for index, modulus in enumerate(inverter.moduli)
            )
        )
        super().__init__(
            {
                "load": In(1),
                "a": In(inverter.width),
                "start": In(1),
                "b": In(inverter.width),
                "which": In(range(len(inverter.moduli))),
                "busy": Out(1),
                "result": Out(inverter.width),
            }
        )

    def build(self, m: Module) -> None:
        self._inverter.build(m, self)

    def select_modulus(self, m: Module) -> tuple[Value, Value]:
        """Return the modulus that `which` selects in this cycle, and `which` as registered at `start`."""
        start_modulus = build_mux(m, "start_modulus", self.which, self._inverter.moduli)
        return start_modulus, add_data_register(m, "modulus_index", self.which, self.start)

    def build_done_condition(
        self, m: Module, remainder: Value, step_bounds: Sequence[int], step_enable: Value | int = 1
    ) -> Value:
        """Return a bit that is high once the iteration can stop: when `remainder` is zero.

        In constant time it is instead high after `step_bounds[which]` cycles with `step_enable` high.
        """
        if not self._inverter.options.constant_time:
            return remainder == 0
        remaining_steps = Signal(range(max(step_bounds) + 1), reset_less=True)
        with m.If(self.start):
            m.d.sync += remaining_steps.eq(build_mux(m, "step_bound", self.which, step_bounds))
        with m.Elif(step_enable & remaining_steps.any()):
            m.d.sync += remaining_steps.eq(remaining_steps - 1)
        return remaining_steps == 0


class InverterFsm:
    """The one-hot state machine of an algorithm that ends with ±a/b or ±a/b − m. It drives `ports.busy`.

    The states are `stepping` until `done`, then `correct_sign`, then `add_modulus` to reach [0, m).
    """

    #: The cycles after the last step: one to detect `done`, `correct_sign` and `add_modulus`.
    FINAL_CYCLES = 3

    def __init__(self, m: Module, ports: InverterUnit, done: Value) -> None:
        self.stepping, self.correct_sign, self.add_modulus = states = [
            Signal(name=name) for name in ("stepping", "correct_sign", "add_modulus")
        ]
        name_value("steps_done", done)
        add_comment(self.stepping, "One-hot states: stepping, then correct_sign, then add_modulus.")
        m.d.sync += Cat(states).eq(Cat(self.stepping & ~done, self.stepping & done, self.correct_sign))
        with m.If(ports.load):
            m.d.sync += Cat(states).eq(0)
        with m.If(ports.start):
            m.d.sync += self.stepping.eq(1)
        m.d.comb += ports.busy.eq(Cat(states).any())


def select_addend(name: str, value: Value, add: Value, subtract: Value) -> Value:
    """Return a wire `name`: `value` if `add`, ~`value` if `subtract`, else 0. `subtract` is the carry-in."""
    return name_value(name, build_one_hot_mux([(add, value), (subtract, ~value)]))
