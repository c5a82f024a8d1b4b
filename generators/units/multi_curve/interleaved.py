"""Interleaved multiplication, most significant limb first, by one of several moduli."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from amaranth import Module, Value

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux, split_limbs
from generators.lib.multi_operand import Row, total
from generators.lib.naming import name_value
from generators.units.multi_curve.pipeline import MultiCurvePipeline
from generators.units.multipliers.interleaved import Interleaved
from generators.units.multipliers.pipeline import mask_operands


@dataclass(frozen=True, kw_only=True)
class SharedInterleaved(Interleaved):
    """An `Interleaved` multiplier on a basic multiplier of `shared_limb_widths`, which other moduli share.

    A round takes one limb of b, and each of its steps one limb of a. A shorter modulus has fewer of both.
    """

    shared_limb_widths: tuple[int, int]

    @cached_property
    def limb_widths(self) -> tuple[int, int]:
        a_width, b_width = self.shared_limb_widths
        return min(a_width, self.width), min(b_width, self.width)

    @property
    def shared_round_count(self) -> int:
        return self.limb_counts[1]

    def build_shared(
        self,
        m: Module,
        variants: Sequence[SharedInterleaved],
        pipeline: MultiCurvePipeline,
        a: Value,
        b: Value,
    ) -> Value:
        """Like `build`, for the one of `variants` that `pipeline` selects."""
        a_width, b_width = self.shared_limb_widths
        a_limbs, b_limbs = split_limbs(a, a_width), split_limbs(b, b_width)
        top_b_index = pipeline.select_by_curve(variant.shared_round_count - 1 for variant in variants)
        b_index = add_wire(m, "b_index", top_b_index - pipeline.round, len(pipeline.round))
        factors = [build_mux(m, "a_limb", pipeline.step, a_limbs), build_mux(m, "b_limb", b_index, b_limbs)]
        partial = total(m, "partial", pipeline.multiply_pairs([factors])[0], sum(map(len, factors)))
        ((partial, _),) = pipeline.cut("summed", [Row(partial)])

        width = max(variant.largest_folded for variant in variants).bit_length()
        accumulator = pipeline.allocate_register("accumulator", width)
        is_first_step = name_value("is_first_step", pipeline.step == 0)
        shifts = name_value("shift_accumulator", is_first_step & (pipeline.round != 0))
        feedback = build_one_hot_mux(
            [(shifts, accumulator.shift_left(b_width)), (~is_first_step, accumulator)]
        )
        aligned = build_one_hot_mux(
            (pipeline.step == index, partial.shift_left(index * a_width)) for index in range(len(a_limbs))
        )
        rows = [
            Row(add_wire(m, "feedback", feedback)),
            Row(add_wire(m, "aligned", aligned)),
            *mask_operands(pipeline.last, pipeline.addend()),
        ]
        reductions = [variant._reduction for variant in variants]
        result = total(m, "folded", pipeline.reduce_by_curve(rows, reductions, width), width)
        with m.If(pipeline.valid):
            m.d.sync += accumulator.eq(result)
        return result
