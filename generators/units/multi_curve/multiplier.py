"""A full-width multiplier for several moduli: the choice of its limbs, and its component."""

from collections.abc import Sequence
from dataclasses import replace

from amaranth import Cat, Module
from amaranth.lib import enum
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_wire, build_mux, matches_any
from generators.lib.multi_operand import Row
from generators.lib.naming import describe_variant
from generators.lib.register_pool import RegisterSharingUnit
from generators.lib.sequences import deduplicate
from generators.units.multi_curve.interleaved import SharedInterleaved
from generators.units.multi_curve.montgomery import SharedMontgomery
from generators.units.multi_curve.pipeline import MultiCurvePipeline
from generators.units.multi_curve.reduction import FullReductionCase, reduce_by_selected_modulus
from generators.units.multipliers.base import Multiplier, MultiplierUnit
from generators.units.multipliers.interleaved import Interleaved
from generators.units.multipliers.montgomery import Montgomery
from generators.units.multipliers.pipeline import PipelineInputs, define_addend_enum

type SharedMultiplier = SharedInterleaved | SharedMontgomery


def share_multipliers(variants: Sequence[Multiplier]) -> list[SharedMultiplier]:
    """Return the interleaved `variants` on one basic multiplier, which has the widest limbs of any of them.

    All get the options of the largest modulus. Operands are widened until each holds its variant's results.
    """
    is_montgomery = isinstance(variants[0], Montgomery)
    base_class, shared_class = (
        (Montgomery, SharedMontgomery) if is_montgomery else (Interleaved, SharedInterleaved)
    )
    options = max(variants, key=lambda variant: variant.modulus).options
    widths = {index: variant.width for index, variant in enumerate(variants)}
    while True:
        arguments = [(variant.modulus, widths[index], options) for index, variant in enumerate(variants)]
        a_widths, b_widths = zip(*(base_class(*each).limb_widths for each in arguments), strict=True)
        shared = [
            shared_class(*each, shared_limb_widths=(max(a_widths), max(b_widths))) for each in arguments
        ]
        too_narrow = [index for index, variant in enumerate(shared) if variant.bound > 2**variant.width]
        if not too_narrow:
            return list(shared)
        widths |= {index: widths[index] + 1 for index in too_narrow}


class MultiCurveMultiplierUnit(RegisterSharingUnit):
    """A `MultiplierUnit` whose mode is one of `modes`: an index into `variants`, and a coefficient k.

    A mode's operands must fit the width of its variant. The interval and the latency are that variant's.
    """

    def __init__(
        self,
        variants: Sequence[SharedMultiplier],
        modes: Sequence[tuple[int, int]],
        mode_enum: enum.EnumType,
        tag_width: int,
    ) -> None:
        self._modes, self._addends = modes, tuple(deduplicate(k for _, k in modes))
        self._variants = [replace(variant, addends=self._addends) for variant in variants]
        self.__doc__ = f"{describe_variant(variants[0], MultiplierUnit.__doc__ or '')}\n" + "".join(
            f"\nCurve {index}, with interval {variant.interval} and latency {variant.latency}: "
            f"modulus {variant.modulus:#x}"
            for index, variant in enumerate(variants)
        )
        width = max(variant.width for variant in variants)
        super().__init__(
            {
                "start": In(1),
                "a": In(width),
                "b": In(width),
                "c": In(width if any(self._addends) else 0),
                "mode": In(mode_enum),
                "tag": In(tag_width),
                "done": Out(1),
                "result": Out(max(variant.bound - 1 for variant in self._variants).bit_length()),
                "done_tag": Out(tag_width),
            }
        )

    def build(self, m: Module) -> None:
        variants, first = self._variants, self._variants[0]
        a = self.allocate_register("a_held", len(self.a))
        b = a if first.squares else self.allocate_register("b_held", len(self.b))
        with m.If(self.start):
            m.d.sync += [b.eq(self.b), a.eq(self.a)]
        addend_indices = [self._addends.index(k) for _, k in self._modes]
        addend_mode = add_wire(
            m,
            "addend_mode",
            build_mux(m, "addend_index", self.mode, addend_indices),
            define_addend_enum(self._addends),
        )
        curve_selects = Cat(
            matches_any(self.mode, (other == index for other, _ in self._modes))
            for index in range(len(variants))
        )
        pipeline = MultiCurvePipeline(
            m,
            variants,
            [variant.shared_round_count for variant in variants],
            PipelineInputs(self.start, self.a, self.b, self.c, addend_mode, self.tag),
            curve_selects,
            self.allocate_register,
        )
        # All variants have one class, which `share_multipliers` chose.
        folded = first.build_shared(m, variants, pipeline, a, b)  # type: ignore[arg-type]
        ((result, _),) = pipeline.cut("folded", [Row(folded)])
        if first.reduces_fully:
            cases = [
                FullReductionCase(select, variant.largest_folded, variant.modulus)
                for select, variant in zip(pipeline.selects, variants, strict=True)
            ]
            ((result, _),) = pipeline.cut("reduced", [Row(reduce_by_selected_modulus(m, result, cases))])
        m.d.comb += [self.result.eq(result), self.done.eq(pipeline.last), self.done_tag.eq(pipeline.tag)]
