"""Interleaved multiplication: shift and add, most significant limb of b first, reducing in each step."""

from dataclasses import dataclass
from functools import cached_property

from amaranth import Module, Value

from generators.lib.logic import build_one_hot_mux, matches_any
from generators.lib.multi_operand import Row, total
from generators.lib.naming import name_value
from generators.units.multipliers.base import Multiplier
from generators.units.multipliers.pipeline import Pipeline, mask_operands
from models.arithmetic.barrett import BarrettReduction
from models.arithmetic.folding import FoldingReduction


@dataclass(frozen=True)
class Interleaved(Multiplier):
    """Folds only one limb of high bits in each step: a small reduction, in the feedback path.

    With one-bit limbs of b, this is the paper's bit-serial multiplier mod n.

    Interval: ⌈L/a⌉·⌈L/b⌉ cycles for an L-bit modulus and a word of a × b bits.
    """

    @property
    def stages(self) -> int:
        return self.options.stages or 1 + self.reduces_fully

    @property
    def possible_cuts(self) -> list[str]:
        product_cuts = ["tiles", "summed", "limbs", "partial"] if self.options.tile else ["tiles", "limbs"]
        return ["folded", *product_cuts, "reduced"] if self.reduces_fully else [*product_cuts, "folded"]

    @cached_property
    def _reduction(self) -> FoldingReduction | BarrettReduction:
        """The reduction for the narrowest accumulator that can hold the reduction's own result."""
        a_width, b_width = self.limb_widths
        width = self.modulus.bit_length()
        while True:
            tops = [width + b_width, a_width * self.limb_counts[0] + b_width, *self.addend_tops]
            reduction = self.reduction(tops)
            if reduction.largest.bit_length() <= width:
                return reduction
            width += 1

    @property
    def largest_folded(self) -> int:
        return self._reduction.largest

    def build(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> Value:
        (a_width, b_width), (a_count, b_count) = self.limb_widths, self.limb_counts
        order = [(i, j) for j in reversed(range(b_count)) for i in range(a_count)]
        partial = total(m, "partial", pipeline.partial_product(a, b, order), a_width + b_width)
        ((partial, _),) = pipeline.cut("summed", [Row(partial)])

        def is_at_limb(limb: int, include_first_step: bool = True) -> Value:
            """Return a bit that is high in the steps that use limb `limb` of a."""
            uses_limb = (i == limb and (include_first_step or step) for step, (i, _) in enumerate(order))
            name = f"at_a_limb{limb}" if include_first_step else "shift_accumulator"
            return name_value(name, matches_any(pipeline.step, uses_limb))

        width = self.largest_folded.bit_length()
        accumulator = pipeline.allocate_register("accumulator", width)
        aligned = build_one_hot_mux((is_at_limb(i), partial.shift_left(i * a_width)) for i in range(a_count))
        feedback = build_one_hot_mux(
            [
                (is_at_limb(0, include_first_step=False), accumulator.shift_left(b_width)),
                (~is_at_limb(0), accumulator),
            ]
        )
        rows = [
            Row(name_value("feedback", feedback)),
            Row(name_value("aligned", aligned) if a_count > 1 else partial),
            *mask_operands(pipeline.last, pipeline.addend()),
        ]
        result = total(m, "folded", pipeline.reduce(rows, self._reduction), width)
        with m.If(pipeline.valid):
            m.d.sync += accumulator.eq(result)
        return result
