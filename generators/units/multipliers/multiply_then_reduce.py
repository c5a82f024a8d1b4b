"""Product scanning: the full integer product, one pair of limbs in each cycle, and then one reduction."""

from dataclasses import dataclass
from itertools import pairwise, product

from amaranth import Cat, Module, Signal, Value

from generators.lib.logic import add_data_register, add_wire, build_one_hot_mux, matches_any
from generators.lib.multi_operand import Row, compress_rows, total
from generators.lib.naming import add_comment, name_value
from generators.units.multipliers.base import Multiplier
from generators.units.multipliers.option_values import ReductionMethod
from generators.units.multipliers.pipeline import Pipeline
from models.arithmetic.barrett import BarrettReduction
from models.arithmetic.folding import FoldingReduction
from models.errors import Impossible


@dataclass(frozen=True)
class MultiplyThenReduce(Multiplier):
    """Takes limb pairs in order of weight, so the accumulator is only a few bits wider than one limb product.

    Interval: ⌈L/a⌉·⌈L/b⌉ cycles for an L-bit modulus and a word of a × b bits.
    """

    @property
    def min_stages(self) -> int:
        return 1 if self.interval == 1 else 2

    @property
    def possible_cuts(self) -> list[str]:
        final_cuts = [*self.reduction_cuts, *["folded"] * self.reduces_fully]
        output_cut = "reduced" if self.reduces_fully else "folded"
        if self.options.carry_save:
            return ["tiles", "rows", *final_cuts, "product", output_cut]
        if self.interval == 1:
            return ["product", *final_cuts, *(["tiles"] if self.options.tile else []), "rows", output_cut]
        return [
            "product",
            *final_cuts,
            "tiles",
            "limbs",
            "rows",
            *(["partial"] if self.options.tile else []),
            output_cut,
        ]

    @property
    def reduction_cuts(self) -> list[str]:
        return ["quotient"] if self.reduction_method is ReductionMethod.BARRETT else []

    @property
    def limb_order(self) -> list[tuple[int, int]]:
        """The limb indices of a and b for each step."""
        a_count, b_count = self.limb_counts
        return sorted(product(range(a_count), range(b_count)), key=self._compute_weight)

    @property
    def _reduction(self) -> FoldingReduction | BarrettReduction:
        return self.reduction([2 * self.width] * (2 if self.options.carry_save else 1) + self.addend_tops)

    @property
    def largest_folded(self) -> int:
        return self._reduction.largest

    def check(self) -> None:
        if self.options.carry_save and (self.interval > 1 or not self.options.tile):
            raise Impossible("multiplier.carry_save needs a word as wide as the field, and a multiplier.tile")
        super().check()

    def build(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> Value:
        rows, width = self.build_product(m, pipeline, a, b), self.largest_folded.bit_length()
        rows = pipeline.reduce([*rows, *pipeline.addend()], self._reduction)
        return total(m, "folded", pipeline.cut("rows", rows, self._max_registered_rows, width), width)

    @property
    def _max_registered_rows(self) -> int:
        """The number of carry-save rows at the cut `rows`.

        For each adder level that more tiles need before the fold, one level moves to the stage after the cut.
        """
        tile = self.options.tile
        tile_count = -(-self.modulus_bits // tile.b) if self.options.carry_save and tile else 0
        return 3 if tile_count <= 9 else 4 if tile_count <= 13 else 6

    def build_product(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> list[Row]:
        """Return the integer product `a`·`b` as one row, or as two rows with `carry_save`."""
        rows = pipeline.partial_product(a, b, self.limb_order)
        if self.interval > 1:
            rows = [Row(self.accumulate_products(m, pipeline, rows))]
            pipeline.advance_stage("product")
            return rows
        if self.options.carry_save:
            return pipeline.cut("product", compress_rows(m, "tiles", rows, 2, 2 * self.width))
        return pipeline.cut("product", [Row(total(m, "product", rows, 2 * self.width))])

    def _compute_weight(self, pair: tuple[int, int]) -> int:
        return pair[0] * self.limb_widths[0] + pair[1] * self.limb_widths[1]

    def accumulate_products(self, m: Module, pipeline: Pipeline, rows: list[Row]) -> Value:
        """Return the sum of the limb products `rows` over all steps, valid in the cycle after the last step.

        `window` accumulates the bits from the current weight up. Lower bits are final, and move to `retired`.
        """
        weights = map(self._compute_weight, self.limb_order)
        shifts = [None, *(later - earlier for earlier, later in pairwise(weights))]
        width = sum(self.limb_widths) + min(self.limb_counts).bit_length() + 1
        window = Signal(width, reset_less=True)
        add_comment(
            window, "The sum of the limb products from the current weight up. Final bits move to `retired*`."
        )
        feedback = build_one_hot_mux(
            (
                name_value(
                    f"shift_by{distance}", matches_any(pipeline.step, (shift == distance for shift in shifts))
                ),
                window[distance:],
            )
            for distance in sorted({shift for shift in shifts if shift is not None})
        )
        with m.If(pipeline.valid):
            m.d.sync += window.eq(
                total(m, "accumulated", [Row(name_value("feedback", feedback)), *rows], width)
            )
        retired = [
            add_data_register(m, f"retired{step}", window[:shift], pipeline.valid & (pipeline.step == step))
            for step, shift in enumerate(shifts)
            if shift
        ]
        return add_wire(m, "product", Cat(*retired, window), 2 * self.factor_widths[1])
