"""The compiler's models of the full-width units."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from amaranth.lib import enum, wiring

from generators.core.config import CoreConfig
from generators.core.encoding import DecodedOp, UnitModel
from generators.options import MultiplierOptions, OperandWidths
from generators.units.linear_combination import LinearCombinationSpec, LinearCombinationUnit, LinearForm
from generators.units.multipliers import Multiplier
from generators.units.multipliers.factory import create_multiplier
from generators.units.multipliers.pipeline import define_addend_enum
from models.arithmetic.intervals import Interval
from models.compiler.machine import OpTiming
from models.ecc.curves import Curve
from models.errors import RangeOverflow
from models.ir.operands import VirtualRegister
from models.ir.ops import Op, Product, Sum

#: The coefficients of a fused addend. Each takes only one more shifted row in the reduction.
_ADDEND_COEFFICIENTS = (0, 1, -1, 2, -2, 4, -4, 8, -8)
#: From this `core.mod_n_word` up, the multiplier mod n is pipelined, or it would be the critical path.
_MIN_PIPELINED_MOD_N_WORD = 4


@dataclass(frozen=True)
class WritebackTiming:
    """The delay from a unit's result to its use.

    Every command reaches its unit one cycle after issue, so that cycle cancels between dependent operations.
    """

    forwarding: bool
    has_shared_bus: bool

    def compute_timing(self, op: Op, interval: int, latency: int) -> OpTiming:
        """Return the timing of `op` on a unit with the initiation interval `interval` and `latency`."""
        # A target other than a register is read by the sequencer or sampled by a unit, after it is written.
        writeback_cycles = int(not self.forwarding) if isinstance(op.destination, VirtualRegister) else 2
        return OpTiming(interval, latency + writeback_cycles, latency if self.has_shared_bus else None)


class FullWidthModel[Mode: Hashable](UnitModel[Mode]):
    """The model of a unit that has its own read ports and its own result bus."""

    @abstractmethod
    def create_component(self, modes: Sequence[Mode], tag_width: int) -> wiring.Component:
        """Return the unit with only `modes`, and with tags of `tag_width` bits."""


@dataclass(eq=False)
class MultiplierModel(FullWidthModel[int]):
    """A multiplier or a squarer. Its mode is the coefficient of the addend."""

    name: str
    multiplier: Multiplier
    writeback: WritebackTiming
    #: Whether it refuses the operations that a squarer can execute, unless they name this unit.
    avoids_squares: bool = False

    def get_timing(self, op: Op) -> OpTiming | None:
        variant = self.multiplier
        if (
            not isinstance(op, Product)
            or op.modulus != variant.modulus
            or op.addend_coefficient not in variant.addends
        ):
            return None
        if variant.squares and not op.is_square:
            return None
        if self.avoids_squares and op.is_square and not (op.addend_coefficient or op.unit_name):
            return None
        return self.writeback.compute_timing(op, variant.interval, variant.latency)

    def bound_result(self, op: Op, operands: Sequence[Interval]) -> Interval:
        if any(operand.high.bit_length() > self.multiplier.width for operand in operands):
            raise RangeOverflow(f"an operand exceeds the {self.multiplier.width}-bit inputs of {self.name}")
        return Interval(0, self.multiplier.bound - 1)

    def decode_op(self, op: Op) -> DecodedOp[int]:
        assert isinstance(op, Product)
        return DecodedOp(
            (op.addend_coefficient,), op.operands[:1] if self.multiplier.squares else op.operands
        )

    def define_mode_enum(self, modes: Sequence[int]) -> enum.EnumType:
        return define_addend_enum(modes)

    def create_component(self, modes: Sequence[int], tag_width: int) -> wiring.Component:
        return replace(self.multiplier, addends=tuple(modes)).create_component(tag_width)


@dataclass(eq=False)
class LinearCombinationModel(FullWidthModel[LinearForm]):
    """The SAU, with `port_count` operand ports. Constant operands need no port: they join `form.constant`."""

    name: str
    spec: LinearCombinationSpec
    port_count: int
    writeback: WritebackTiming

    def get_timing(self, op: Op) -> OpTiming | None:
        is_supported = isinstance(op, Sum) and len(self.decode_op(op).sources) <= self.port_count
        return self.writeback.compute_timing(op, 1, self.spec.stages) if is_supported else None

    def bound_result(self, op: Op, operands: Sequence[Interval]) -> Interval:
        pairs = zip(operands, op.operands, strict=True)
        variable_ranges = [interval for interval, operand in pairs if not isinstance(operand, int)]
        forms = self.decode_op(op).modes
        first, *others = (self.spec.compute_result_range(form, variable_ranges) for form in forms)
        return first.compute_hull(others[0]) if others else first

    def decode_op(self, op: Op) -> DecodedOp[LinearForm]:
        assert isinstance(op, Sum)
        forms = []
        for coefficients in op.coefficient_sets:
            terms = list(zip(coefficients, op.operands, strict=True))
            constant = sum(k * operand for k, operand in terms if isinstance(operand, int))
            variable_coefficients = tuple(k for k, operand in terms if not isinstance(operand, int))
            forms.append(LinearForm(variable_coefficients, constant, op.modulus))
        sources = tuple(operand for operand in op.operands if not isinstance(operand, int))
        return DecodedOp(tuple(forms), sources)

    def define_mode_enum(self, modes: Sequence[LinearForm]) -> enum.EnumType:
        return self.spec.define_mode_enum(modes)

    def create_component(self, modes: Sequence[LinearForm], tag_width: int) -> wiring.Component:
        return LinearCombinationUnit(self.spec, modes, tag_width)


class FullWidthUnits(NamedTuple):
    """The units of a full-width datapath, by role."""

    #: The squarers come first, so that the scheduler prefers them for the squares.
    field_multipliers: Sequence[FullWidthModel[Any]]
    #: The multiplier mod n, or an empty list.
    scalar_multipliers: Sequence[FullWidthModel[Any]]
    sau: FullWidthModel[Any]

    def list_all(self) -> tuple[FullWidthModel[Any], ...]:
        return (*self.field_multipliers, *self.scalar_multipliers, self.sau)


def build_unit_models(curve: Curve, config: CoreConfig, variant: Multiplier, width: int) -> FullWidthUnits:
    """Return the units for `config`, with the field multiplier `variant` and registers of `width` bits."""
    writeback = WritebackTiming(config.forwarding, has_shared_bus=config.storage == "ram")

    def replicate_multiplier(name: str, variant: Multiplier, count: int) -> list[MultiplierModel]:
        avoids_squares = config.isolation and config.squarers > 0 and not variant.squares
        return [MultiplierModel(f"{name}{i or ''}", variant, writeback, avoids_squares) for i in range(count)]

    variant = replace(variant, is_gated=config.isolation)
    fused = replace(variant, addends=_ADDEND_COEFFICIENTS) if config.fused_addend else variant
    field_multipliers = [
        *replicate_multiplier("squarer", replace(variant, squares=True), config.squarers),
        *replicate_multiplier("multiplier", fused, config.multipliers),
    ]
    scalar_multipliers = []
    if config.mod_n_word:
        stages = 3 if config.mod_n_word >= _MIN_PIPELINED_MOD_N_WORD else 1
        options = MultiplierOptions("interleaved", OperandWidths(width, config.mod_n_word), stages, "lazy")
        mod_n = replace(create_multiplier(curve.n, options, width), is_gated=config.isolation)
        scalar_multipliers.append(MultiplierModel("mod_n", mod_n, writeback))
    spec = LinearCombinationSpec(curve.p, width, variant.reduces_fully, config.sau_stages)
    sau = LinearCombinationModel("sau", spec, config.sau_terms, writeback)
    return FullWidthUnits(field_multipliers, scalar_multipliers, sau)
