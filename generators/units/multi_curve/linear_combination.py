"""The simple arithmetic unit (SAU) of a core with several curves."""

from collections.abc import Sequence
from functools import cached_property

from amaranth import Module, Value
from amaranth.lib import enum

from generators.lib.logic import add_data_register, matches_any
from generators.lib.multi_operand import Row
from generators.units.linear_combination import LinearCombinationSpec, LinearCombinationUnit, LinearForm
from generators.units.multi_curve.reduction import (
    FullReductionCase,
    complement_operand,
    fold_by_selected_modulus,
    reduce_by_selected_modulus,
)
from models.arithmetic.folding import FoldingReduction


class MultiCurveLinearCombinationUnit(LinearCombinationUnit):
    """A `LinearCombinationUnit` whose mode is one of `modes`: an index into `specs`, and a form.

    A mode's operands must fit the width of its spec. Its result is that of a unit built for that spec alone.
    """

    def __init__(
        self,
        specs: Sequence[LinearCombinationSpec],
        modes: Sequence[tuple[int, LinearForm]],
        mode_enum: enum.EnumType,
        tag_width: int,
    ) -> None:
        self._specs, self._curve_indices = specs, [index for index, _ in modes]
        widest = max(specs, key=lambda spec: spec.width)
        super().__init__(widest, [form for _, form in modes], tag_width, mode_enum)
        self._form_specs = [specs[index] for index in self._curve_indices]
        self._stage1_selects: list[Value] = []

    @cached_property
    def _largest_folded(self) -> list[int]:
        """For each curve, the maximum of any of its sums mod p before the full reduction."""
        modes = list(zip(self._form_specs, self._forms, strict=True))
        return [
            max(
                spec.compute_largest_folded(form)
                for other, form in modes
                if other == spec and form.modulus == spec.prime
            )
            for spec in self._specs
        ]

    def _decode_mode(self, m: Module) -> None:
        self._stage1_selects = [
            add_data_register(
                m,
                f"stage1_is_curve{index}",
                matches_any(self.mode, (other == index for other in self._curve_indices)),
                self.start,
            )
            for index in range(len(self._specs))
        ]

    def _complement_operand(self, operand: Value) -> Value:
        widths = (spec.width for spec in self._specs)
        return complement_operand(operand, list(zip(self._stage1_selects, widths, strict=True)))

    def _fold_rows(self, m: Module, rows: Sequence[Row], enable: Value) -> tuple[list[Row], list[int]]:
        cases = [
            (
                select & enable,
                FoldingReduction(spec.prime, [row.top - self._spec.width + spec.width for row in rows]),
            )
            for select, spec in zip(self._stage1_selects, self._specs, strict=True)
        ]
        folded_rows, constants = fold_by_selected_modulus(m, rows, cases)
        modes = zip(self._curve_indices, self._forms, strict=True)
        return folded_rows, [
            constants[index] * (form.modulus == self._specs[index].prime) for index, form in modes
        ]

    def _reduce_fully(self, m: Module, value: Value, largest: int) -> Value:
        selects = self._stage1_selects
        if self._spec.stages == 2:
            selects = [
                add_data_register(m, f"stage2_is_curve{index}", bit) for index, bit in enumerate(selects)
            ]
        primes = (spec.prime for spec in self._specs)
        return reduce_by_selected_modulus(
            m, value, list(map(FullReductionCase, selects, self._largest_folded, primes, strict=True))
        )
