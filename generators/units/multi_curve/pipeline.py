"""The pipeline of a multiplier for several moduli, where each modulus has its own step and round counts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from amaranth import Module, Mux, Value

from generators.lib.logic import add_data_register, add_wire, build_mux, build_one_hot_mux, reduce_tree
from generators.lib.multi_operand import Row, build_scaled_rows, compute_scaling_bias
from generators.lib.naming import name_value
from generators.units.multi_curve.reduction import complement_operand, fold_by_selected_modulus, select_rows
from generators.units.multipliers.base import Multiplier, build_pipeline_spec
from generators.units.multipliers.pipeline import Pipeline, PipelineInputs
from generators.units.reduction import estimate_barrett_quotient, multiply_by_constant
from models.arithmetic.barrett import BarrettReduction
from models.arithmetic.folding import FoldingReduction
from models.arithmetic.signed_digits import recode_signed_digits


class MultiCurvePipeline(Pipeline):
    """A `Pipeline` for `variants`, one for each curve. Curve i takes `round_counts[i]` rounds.

    `curve_selects` is one-hot, and is sampled with `inputs.start`. Its delayed copy is `selects`.
    """

    def __init__(
        self,
        m: Module,
        variants: Sequence[Multiplier],
        round_counts: Sequence[int],
        inputs: PipelineInputs,
        curve_selects: Value,
        allocate_register: Callable[[str, int], Value],
    ) -> None:
        self._variants, self._round_counts = variants, round_counts
        self._step_counts = [
            variant.interval // count for variant, count in zip(variants, round_counts, strict=True)
        ]
        self.selects: Value = add_data_register(m, "curve_selects", curve_selects, inputs.start)
        spec = replace(
            build_pipeline_spec(max(variants, key=lambda variant: variant.modulus)),
            interval=max(self._step_counts) * max(round_counts),
            round_count=max(round_counts),
        )
        super().__init__(m, spec, inputs, allocate_register)

    def select_by_curve(self, values: Iterable[Value | int]) -> Value:
        """Return the one of `values` that belongs to the curve in the current stage."""
        return build_one_hot_mux(zip(self.selects, values, strict=True))

    def match_by_curve(self, bits: Iterable[Value]) -> Value:
        """Like `select_by_curve`, for single bits."""
        return reduce_tree(Value.__or__, list(map(Value.__and__, self.selects, bits, strict=True)))

    @property
    def _is_last_step(self) -> Value:
        return self.match_by_curve(self.step == count - 1 for count in self._step_counts)

    @property
    def ends_round(self) -> Value:
        return name_value(f"{self._stage_prefix}last_step", self.valid & self._is_last_step)

    @property
    def last(self) -> Value:
        is_last_round = self.match_by_curve(self.round == count - 1 for count in self._round_counts)
        return name_value(f"{self._stage_prefix}last_round_ends", self.ends_round & is_last_round)

    @property
    def next_indices(self) -> tuple[Value, Value]:
        wraps = self._is_last_step
        return Mux(wraps, 0, self.step + 1)[: len(self.step)], (self.round + wraps)[: len(self.round)]

    def advance_stage(self, name: str) -> None:
        super().advance_stage(name)
        self._sideband_slack = min(
            self._sideband_slack, *(variant.interval - 1 for variant in self._variants)
        )
        self.selects = add_data_register(self._m, f"{name}_curve_selects", self.selects)

    def reduce_by_curve(
        self, rows: Sequence[Row], reductions: Sequence[FoldingReduction | BarrettReduction], width: int
    ) -> list[Row]:
        """Return rows whose sum mod 2^`width` is that of `rows`, after the current curve's reduction."""
        folds = [reduction for reduction in reductions if isinstance(reduction, FoldingReduction)]
        if folds:
            folded_rows, constants = fold_by_selected_modulus(
                self._m, rows, list(zip(self.selects, folds, strict=True))
            )
            offsets = (
                (constant + fold.offset) % 2**width for constant, fold in zip(constants, folds, strict=True)
            )
            return [*folded_rows, Row(add_wire(self._m, "offset", self.select_by_curve(offsets)))]
        cases = []
        for select, reduction in zip(self.selects, reductions, strict=True):
            assert isinstance(reduction, BarrettReduction)
            own_rows = [row.truncate_to(top) for row, top in zip(rows, reduction.tops, strict=True)]
            quotient = estimate_barrett_quotient(self._m, own_rows, reduction)
            digits = recode_signed_digits(-reduction.modulus)
            cases.append((select, multiply_by_constant(quotient, digits, width, reduction.offset)))
        return [*(row.truncate_to(width) for row in rows), *select_rows(self._m, "multiple_row", cases)]

    def addend(self) -> list[Row]:
        m, addends = self._m, self._spec.addends
        if not any(addends):
            return []
        mode, c = self._sideband.mode, self._sideband.c
        bias_correction = self.select_by_curve(
            build_mux(
                m,
                f"curve{index}_bias_correction",
                mode,
                [-compute_scaling_bias(k, variant.width) % variant.modulus for k in addends],
            )
            for index, variant in enumerate(self._variants)
        )
        widths = list(zip(self.selects, (variant.width for variant in self._variants), strict=True))
        rows = build_scaled_rows(m, "addend", c, addends, mode, complement=complement_operand(c, widths))
        return [*rows, Row(add_wire(m, "bias_correction", bias_correction))]
