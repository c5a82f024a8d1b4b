"""Montgomery multiplication by CIOS on one basic multiplier, scheduled by `CiosRound`."""

from dataclasses import dataclass
from functools import cached_property

from amaranth import Const, Module, Mux, Signal, Value

from generators.lib.logic import build_mux, build_one_hot_mux, matches_any, split_limbs
from generators.lib.multi_operand import Row, total
from generators.lib.naming import add_comment, name_value
from generators.units.multipliers.base import Multiplier
from generators.units.multipliers.option_values import ReductionMethod
from generators.units.multipliers.pipeline import Pipeline
from generators.units.multipliers.tiles import compute_limb_width
from generators.units.reduction import multiply_by_constant
from models.arithmetic.folding import FoldingReduction
from models.arithmetic.montgomery import CiosRound, CiosStepKind
from models.arithmetic.signed_digits import recode_signed_digits


@dataclass(frozen=True)
class Montgomery(Multiplier):
    """Computes a·b/R + k·c, starting at the least significant digit of b.

    The narrower side of the basic multiplier takes the digits, so that one product gives q.

    Interval: with s words, 2s² + s cycles for plain CIOS and as few as s² without the trivial products, plus
    the idle steps in which a round waits for q.
    """

    @cached_property
    def limb_widths(self) -> tuple[int, int]:
        word, modulus_bits = self.options.word, self.modulus_bits
        digit_width = compute_limb_width(min(word), modulus_bits, self._min_radix_bits)
        return max(compute_limb_width(max(word), modulus_bits, self.width), digit_width), digit_width

    @property
    def _min_radix_bits(self) -> int:
        # A lazy result fits the operand width if R is at least twice any operand.
        return self.width + (not self.reduces_fully)

    @property
    def round_count(self) -> int:
        return -(-self._min_radix_bits // self.limb_widths[1])

    @property
    def radix(self) -> int:
        return 2 ** (self.limb_widths[1] * self.round_count)

    @cached_property
    def cios_round(self) -> CiosRound:
        limb_width, digit_width = self.limb_widths
        product_latency = len({"limbs", "tiles", "partial"} & set(self.enabled_cuts))
        return CiosRound(
            self.modulus,
            limb_width,
            self.limb_counts[0],
            digit_width,
            product_latency,
            self.reduction_method is ReductionMethod.TANIK,
        )

    @property
    def interval(self) -> int:
        return self.round_count * len(self.cios_round.steps)

    @property
    def min_stages(self) -> int:
        return 2

    @property
    def possible_cuts(self) -> list[str]:
        product_cuts = ["tiles", "limbs", *(["partial"] if self.options.tile else [])]
        return ["product", *product_cuts, "folded", *["reduced"] * self.reduces_fully]

    @property
    def largest_folded(self) -> int:
        return self._addend_reduction.largest if any(self.addends) else self._largest_product

    def build(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> Value:
        cios_round, (limb_width, digit_width) = self.cios_round, self.limb_widths
        # The accumulator T stays below 2^width + m between rounds, and a round adds less than
        # 2^digit_width times that.
        accumulator = Signal(self.width + 1 + digit_width, reset_less=True)
        quotient = Signal(digit_width, reset_less=True)
        add_comment(
            accumulator, "T. Each round adds a*b_digit + q*m, and drops the low digit, which is then 0."
        )
        b_digits = [*split_limbs(b, digit_width), 0][: self.round_count]
        right_factors = {
            CiosStepKind.OPERAND: build_mux(m, "b_digit", pipeline.round, b_digits),
            CiosStepKind.QUOTIENT: accumulator[:digit_width],
            CiosStepKind.MODULUS: quotient,
        }
        product_rows = self._multiply_step(m, pipeline, split_limbs(a, limb_width), right_factors)
        partial = total(m, "partial", product_rows, limb_width + digit_width)

        if cios_round.has_trivial_quotient:
            factor_digits = recode_signed_digits(cios_round.quotient_factor)
            quotient_rows = multiply_by_constant(accumulator[:digit_width], factor_digits, digit_width)
            new_quotient = current_quotient = total(m, "new_quotient", quotient_rows, digit_width)
        else:
            new_quotient, current_quotient = partial[:digit_width], quotient
        is_first_step = pipeline.step == 0
        drops_digit = is_first_step & (pipeline.round != 0)
        feedback = build_one_hot_mux(
            [(drops_digit, accumulator[digit_width:]), (~is_first_step, accumulator)]
        )
        sparse_quotient = Mux(pipeline.step == cios_round.sparse_step, current_quotient, 0)
        name_value(
            "sparse_quotient", sparse_quotient, "q, in the step that adds q times the sparse part of m."
        )
        sparse_digits = recode_signed_digits(cios_round.sparse_part)
        sparse_rows = multiply_by_constant(sparse_quotient, sparse_digits, len(accumulator))
        rows = [
            Row(name_value("feedback", feedback)),
            Row(name_value("aligned", self._align_product(pipeline, partial))),
            *sparse_rows,
        ]
        with m.If(pipeline.valid):
            m.d.sync += accumulator.eq(total(m, "accumulated", rows, len(accumulator)))
            with m.If(pipeline.step == cios_round.quotient_step):
                m.d.sync += quotient.eq(new_quotient)
        pipeline.advance_stage("product")

        product = accumulator[digit_width:][: self._largest_product.bit_length()]
        if not any(self.addends):
            return product
        rows = pipeline.reduce([Row(product), *pipeline.addend()], self._addend_reduction)
        return total(m, "folded", rows, self.largest_folded.bit_length())

    def _multiply_step(
        self, m: Module, pipeline: Pipeline, a_limbs: list[Value], right_factors: dict[CiosStepKind, Value]
    ) -> list[Row]:
        """Return the basic multiplier's product for the current step, as rows."""
        steps, word = self.cios_round.steps, self.options.word
        left_factors = [
            a_limbs[step.limb_index]
            if step.kind == CiosStepKind.OPERAND
            else Const(step.constant, self.cios_round.limb_width)
            for step in steps
        ]
        selects = {
            kind: name_value(
                f"is_{kind.name.lower()}_step",
                matches_any(pipeline.step, (step.kind == kind for step in steps)),
            )
            for kind in right_factors
        }
        factors = [
            build_mux(m, "left", pipeline.step, left_factors),
            name_value("right", build_one_hot_mux((selects[kind], right_factors[kind]) for kind in selects)),
        ]
        return pipeline.multiply_pairs([factors if word.a >= word.b else factors[::-1]])[0]

    def _align_product(self, pipeline: Pipeline, partial: Value) -> Value:
        """Return `partial` shifted to its weight in T, or zero if the current step does not add to T."""
        limb_indices = [
            step.limb_index if step.kind in (CiosStepKind.OPERAND, CiosStepKind.MODULUS) else None
            for step in self.cios_round.steps
        ]
        return build_one_hot_mux(
            (
                matches_any(pipeline.step, (limb_index == i for limb_index in limb_indices)),
                partial.shift_left(i * self.cios_round.limb_width),
            )
            for i in range(self.cios_round.limb_count)
        )

    @property
    def _largest_product(self) -> int:
        return ((2**self.width - 1) ** 2 + (self.radix - 1) * self.modulus) // self.radix

    @property
    def _addend_reduction(self) -> FoldingReduction:
        """The fold of the product plus the addend, which is added last because it is not divided by R."""
        return FoldingReduction(self.modulus, [self._largest_product.bit_length(), *self.addend_tops])
