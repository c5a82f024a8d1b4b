"""Montgomery multiplication by CIOS, by one of several moduli."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from amaranth import Const, Module, Signal, Value

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux, matches_any, split_limbs
from generators.lib.multi_operand import Row, total
from generators.lib.naming import add_comment, name_value
from generators.units.multi_curve.pipeline import MultiCurvePipeline
from generators.units.multi_curve.reduction import select_rows
from generators.units.multipliers.montgomery import Montgomery
from generators.units.reduction import multiply_by_constant
from models.arithmetic.montgomery import CiosRound, CiosStep, CiosStepKind
from models.arithmetic.signed_digits import recode_signed_digits


@dataclass(frozen=True, kw_only=True)
class SharedMontgomery(Montgomery):
    """A `Montgomery` multiplier on a basic multiplier of `shared_limb_widths`, which other moduli share.

    Each modulus has its own steps and its own radix. A shorter one takes fewer steps and fewer rounds.
    """

    shared_limb_widths: tuple[int, int]

    @cached_property
    def limb_widths(self) -> tuple[int, int]:
        return self.shared_limb_widths

    @property
    def shared_round_count(self) -> int:
        return self.round_count

    def build_shared(
        self,
        m: Module,
        variants: Sequence[SharedMontgomery],
        pipeline: MultiCurvePipeline,
        a: Value,
        b: Value,
    ) -> Value:
        """Like `build`, for the one of `variants` that `pipeline` selects."""
        rounds, (limb_width, digit_width) = [variant.cios_round for variant in variants], self.limb_widths
        accumulator = Signal(len(a) + 1 + digit_width, reset_less=True)
        quotient, low_digit = Signal(digit_width, reset_less=True), accumulator[:digit_width]
        add_comment(
            accumulator, "T. Each round adds a*b_digit + q*m, and drops the low digit, which is then 0."
        )

        a_limbs = split_limbs(a, limb_width)
        right_factors = {
            CiosStepKind.OPERAND: build_mux(m, "b_digit", pipeline.round, [*split_limbs(b, digit_width), 0]),
            CiosStepKind.QUOTIENT: low_digit,
            CiosStepKind.MODULUS: quotient,
        }
        factors = _select_factors(m, pipeline, rounds, a_limbs, right_factors)
        ordered_factors = factors if self.options.word.a >= self.options.word.b else factors[::-1]
        partial = total(m, "partial", pipeline.multiply_pairs([ordered_factors])[0], limb_width + digit_width)

        new_quotients, sparse_cases = [], []
        for index, cios_round in enumerate(rounds):
            new_quotient, current_quotient = partial[:digit_width], Value.cast(quotient)
            if cios_round.has_trivial_quotient:
                rows = multiply_by_constant(
                    low_digit, recode_signed_digits(cios_round.quotient_factor), digit_width
                )
                new_quotient = current_quotient = total(m, f"curve{index}_quotient", rows, digit_width)
            new_quotients.append(new_quotient)
            if sparse_digits := recode_signed_digits(cios_round.sparse_part):
                select = pipeline.selects[index] & (pipeline.step == cios_round.sparse_step)
                sparse_cases.append(
                    (select, multiply_by_constant(current_quotient, sparse_digits, len(accumulator)))
                )

        def is_adding_limb(index: int) -> Value:
            kinds = (CiosStepKind.OPERAND, CiosStepKind.MODULUS)
            return _match_steps(
                pipeline, rounds, lambda step: step.kind in kinds and step.limb_index == index
            )

        is_first_step = name_value("is_first_step", pipeline.step == 0)
        drops_digit = name_value("drops_digit", is_first_step & (pipeline.round != 0))
        feedback = build_one_hot_mux(
            [(drops_digit, accumulator[digit_width:]), (~is_first_step, accumulator)]
        )
        aligned = build_one_hot_mux(
            (is_adding_limb(index), partial.shift_left(index * limb_width)) for index in range(len(a_limbs))
        )
        rows = [
            Row(name_value("feedback", feedback)),
            Row(name_value("aligned", aligned)),
            *select_rows(m, "sparse_row", sparse_cases),
        ]
        with m.If(pipeline.valid):
            m.d.sync += accumulator.eq(total(m, "accumulated", rows, len(accumulator)))
            with m.If(pipeline.match_by_curve(pipeline.step == each.quotient_step for each in rounds)):
                m.d.sync += quotient.eq(pipeline.select_by_curve(new_quotients))
        pipeline.advance_stage("product")

        product = accumulator[digit_width:][
            : max(variant._largest_product for variant in variants).bit_length()
        ]
        if not any(self.addends):
            return product
        width = max(variant.largest_folded for variant in variants).bit_length()
        reductions = [variant._addend_reduction for variant in variants]
        return total(
            m,
            "folded",
            pipeline.reduce_by_curve([Row(product), *pipeline.addend()], reductions, width),
            width,
        )


def _match_steps(
    pipeline: MultiCurvePipeline, rounds: Sequence[CiosRound], predicate: Callable[[CiosStep], bool]
) -> Value:
    """Return a bit that is high if the step in the current stage of `pipeline` satisfies `predicate`."""
    return pipeline.match_by_curve(matches_any(pipeline.step, map(predicate, each.steps)) for each in rounds)


def _select_factors(
    m: Module,
    pipeline: MultiCurvePipeline,
    rounds: Sequence[CiosRound],
    a_limbs: Sequence[Value],
    right_factors: dict[CiosStepKind, Value],
) -> list[Value]:
    """Return the two factors of the current step: a limb of a or a constant, and one of `right_factors`."""

    def is_reading_limb(index: int) -> Value:
        return _match_steps(pipeline, rounds, lambda step: step == CiosStep(CiosStepKind.OPERAND, index))

    def is_kind(kind: CiosStepKind) -> Value:
        return name_value(
            f"is_{kind.name.lower()}_step", _match_steps(pipeline, rounds, lambda step: step.kind == kind)
        )

    constant = pipeline.select_by_curve(
        build_mux(
            m,
            f"curve{index}_constant",
            pipeline.step,
            [Const(step.constant, each.limb_width) for step in each.steps],
        )
        for index, each in enumerate(rounds)
    )
    a_limb = build_one_hot_mux((is_reading_limb(index), limb) for index, limb in enumerate(a_limbs))
    right = build_one_hot_mux((is_kind(kind), factor) for kind, factor in right_factors.items())
    return [add_wire(m, "left", name_value("a_limb", a_limb) | constant), add_wire(m, "right", right)]
