"""The compiler's models of units that several curves share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from amaranth.lib import enum, wiring

from generators.core.encoding import DecodedOp, UnitModel
from generators.core.full_width.unit_models import FullWidthModel, LinearCombinationModel, MultiplierModel
from generators.lib.naming import define_sequential_enum
from generators.units.linear_combination import LinearForm
from generators.units.mac import MacMode
from generators.units.multi_curve.linear_combination import MultiCurveLinearCombinationUnit
from generators.units.multi_curve.multiplier import MultiCurveMultiplierUnit, SharedMultiplier
from models.arithmetic.intervals import Interval
from models.compiler.machine import OpTiming
from models.ir.ops import Op


class CurveMode[Mode: Hashable](NamedTuple):
    """The mode `mode` of the unit that the curve `curve_index` would have alone."""

    curve_index: int
    mode: Mode


@dataclass(eq=False)
class _CurveDispatch[Mode: Hashable]:
    """Passes each operation to the one of `models` for its curve, or for `widest_index` if it has none."""

    models: Sequence[UnitModel[Mode]]
    widest_index: int

    def __post_init__(self) -> None:
        self.name = self.models[0].name

    def get_timing(self, op: Op) -> OpTiming | None:
        return self.models[self._get_curve_index(op)].get_timing(op)

    def bound_result(self, op: Op, operands: Sequence[Interval]) -> Interval:
        return self.models[self._get_curve_index(op)].bound_result(op, operands)

    def _get_curve_index(self, op: Op) -> int:
        return self.widest_index if op.curve_index is None else op.curve_index


class SharedMacModel(_CurveDispatch[MacMode], UnitModel[MacMode]):
    """A word-serial unit. A mode holds its steps, so curves with equal steps share the mode."""

    def decode_op(self, op: Op) -> DecodedOp[MacMode]:
        return self.models[self._get_curve_index(op)].decode_op(op)

    def define_mode_enum(self, modes: Sequence[MacMode]) -> enum.EnumType:
        return self.models[self.widest_index].define_mode_enum(modes)


class _SharedFullWidthModel[Mode: Hashable](_CurveDispatch[Mode], FullWidthModel[CurveMode[Mode]]):
    """A full-width unit, whose mode also selects the curve."""

    def decode_op(self, op: Op) -> DecodedOp[CurveMode[Mode]]:
        index = self._get_curve_index(op)
        modes, sources = self.models[index].decode_op(op)
        return DecodedOp(tuple(CurveMode(index, mode) for mode in modes), sources)

    def define_mode_enum(self, modes: Sequence[CurveMode[Mode]]) -> enum.EnumType:
        # Every curve names all modes, so that a number in a name is the mode's own number.
        enums = [model.define_mode_enum([mode for _, mode in modes]) for model in self.models]
        member_names = [list(each.__members__) for each in enums]
        names = [
            f"curve{index}_{member_names[index][number].removesuffix(f'_code{number}')}"
            for number, (index, _) in enumerate(modes)
        ]
        return define_sequential_enum(enums[0].__name__, names)


class SharedMultiplierModel(_SharedFullWidthModel[int]):
    """A multiplier or a squarer, for `models` whose variants come from `share_multipliers`."""

    def create_component(self, modes: Sequence[CurveMode[int]], tag_width: int) -> wiring.Component:
        variants = [cast(SharedMultiplier, cast(MultiplierModel, model).multiplier) for model in self.models]
        return MultiCurveMultiplierUnit(variants, modes, self.define_mode_enum(modes), tag_width)


class SharedLinearCombinationModel(_SharedFullWidthModel[LinearForm]):
    """The SAU."""

    def create_component(self, modes: Sequence[CurveMode[LinearForm]], tag_width: int) -> wiring.Component:
        specs = [cast(LinearCombinationModel, model).spec for model in self.models]
        return MultiCurveLinearCombinationUnit(specs, modes, self.define_mode_enum(modes), tag_width)
