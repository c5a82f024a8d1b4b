"""Karatsuba multiplication (Karatsuba and Ofman, 1962), one or two levels deep.

Each level takes three half-width products instead of four. With B = 2^half,
x·y = low + B·(cross − low − high) + B²·high, where `low` and `high` are the products of the halves, and
`cross` is the product of the sums of the halves. These three products are the level's terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from amaranth import Cat, Const, Module, Mux, Signal, Value

from generators.lib.logic import add_data_register, add_wire, build_mux, matches_any, split_limbs
from generators.lib.multi_operand import Row, total
from generators.lib.naming import name_value
from generators.options import MultiplierOptions, OperandWidths
from generators.units.multipliers.multiply_then_reduce import MultiplyThenReduce
from generators.units.multipliers.pipeline import ParallelSums, Pipeline, mask_operands
from models.errors import Impossible

_LOW, _HIGH, _CROSS = range(3)


@dataclass(frozen=True)
class Karatsuba(MultiplyThenReduce):
    """A serial level computes its three terms in successive rounds, and a parallel level all at once.

    With 3 or 9 basic multipliers, the inner one or two levels are parallel. The others are serial.

    Interval: 3^n·⌈L/(2^n·a)⌉·⌈L/(2^n·b)⌉ / `basic_count` cycles for n = `levels`, an L-bit modulus and a word
    of a × b bits.
    """

    levels: ClassVar[int] = 1

    @property
    def resolved_options(self) -> MultiplierOptions:
        return replace(self.options, stages=self.stages, basics=self.basic_count)

    @property
    def basic_count(self) -> int:
        """The number of basic multipliers: by default 1, or 3^levels for a word as wide as the field."""
        return self.options.basics or (3**self.levels if min(self.options.word) >= self.modulus_bits else 1)

    @property
    def round_count(self) -> int:
        return max(3**self.levels // self.basic_count, 1)

    @property
    def factor_widths(self) -> tuple[int, int]:
        return -(-self.modulus_bits // 2**self.levels), self._level_widths[-1]

    @property
    def basic_options(self) -> MultiplierOptions:
        return replace(
            self.options,
            word=OperandWidths(*(min(bits, self.factor_widths[0]) for bits in self.options.word)),
        )

    @property
    def min_stages(self) -> int:
        return 1 + len(self._accumulator_cuts)

    @property
    def possible_cuts(self) -> list[str]:
        cuts = [
            *self._accumulator_cuts,
            *self.reduction_cuts,
            *(["folded"] if self.reduces_fully else []),
            "tiles",
        ]
        if self.basic_count > 1:
            cuts += ["limbs", "inner" if self.round_count > 1 else "product"]
        cuts += ["folded", "rows", *(["partial"] if self.options.tile else [])]
        if not self._accumulator_cuts:
            cuts.insert(0, "product")
        return list(dict.fromkeys(cuts + ["reduced"] * self.reduces_fully))

    @property
    def stages(self) -> int:
        return self.options.stages or max(2, self.min_stages)

    def check(self) -> None:
        name, part_width = self.options.architecture, self.factor_widths[0]
        if self.basic_count > 3**self.levels:
            raise Impossible(
                f"{name} has {3**self.levels} products, too few for {self.basic_count} basic multipliers; "
                "reduce multiplier.basics"
            )
        if min(self.options.word) < self.modulus_bits and max(self.options.word) >= 2 * part_width:
            raise Impossible(
                f"{name} multiplies parts of {part_width} bits, which would leave half of a "
                f"{self.options.word} basic multiplier idle; choose a narrower multiplier.word"
            )
        super().check()

    def build_product(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> list[Row]:
        sums = pipeline.multiply_pairs(self._select_limbs(m, pipeline, a, b))
        if len(self.limb_order) > 1:
            sums = [[Row(self.accumulate_products(m, pipeline, rows))] for rows in sums]
            pipeline.advance_stage("limb_products")
        for level in reversed(range(self._serial_levels, self.levels)):
            sums = [self._combine_parallel(m, sums[start:][:3], level) for start in range(0, len(sums), 3)]
        name = "inner" if self._serial_levels else "product"
        (rows,) = pipeline.add_and_cut(name, sums, 2 * self._level_widths[self._serial_levels])
        for level in reversed(range(self._serial_levels)):
            rows = [Row(self._combine_serial(m, pipeline, rows, level))]
        return [Row(total(m, "full_product", rows, 2 * self.width))]

    @property
    def _level_widths(self) -> list[int]:
        """The factor width at each level, outermost first. A sum of halves needs one bit for its carry."""
        widths = [self.width]
        for _ in range(self.levels):
            widths.append(-(-widths[-1] // 2) + 1)
        return widths

    @property
    def _serial_levels(self) -> int:
        return {1: 0, 3: 1, 9: 2}[self.round_count]

    @property
    def _accumulator_cuts(self) -> list[str]:
        """The registers that accumulate products over several steps. Each ends a pipeline stage."""
        level_cuts = [f"level{level}" for level in range(self._serial_levels)]
        return ["limb_products"] * (len(self.limb_order) > 1) + level_cuts

    def _count_rounds_per_term(self, level: int) -> int:
        return 3 ** (self._serial_levels - 1 - level)

    def _list_terms(self, level: int) -> list[int]:
        """Return the term (`_LOW`, `_HIGH` or `_CROSS`) that the serial `level` computes in each round."""
        rounds_per_term = self._count_rounds_per_term(level)
        return [round_index // rounds_per_term % 3 for round_index in range(self.round_count)]

    def _select_limbs(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> list[tuple[Value, Value]]:
        """Return the pair of limbs for each basic multiplier in the current step.

        A single basic multiplier starts with the operands' lowest limbs, which need no adder. Its later limbs
        are selected one cycle ahead, so the sums of halves add neither a stage nor delay to the product.
        """
        prefetch, sides = self.basic_count == 1, []
        step, round_index = pipeline.next_indices if prefetch else (pipeline.step, pipeline.round)
        for side, (name, operand) in enumerate((("a", a), ("b", b))):
            width = self.limb_widths[side]
            index = build_mux(m, f"{name}_index", step, [pair[side] for pair in self.limb_order])
            parts = self._split_operand(m, name, operand, round_index)
            selected = [build_mux(m, f"{name}_limb", index, split_limbs(part, width)) for part in parts]
            if prefetch:
                port = (pipeline.inputs.a, pipeline.inputs.b)[side]
                first_limb = port[: min(width, self._level_widths[-1] - 1)]
                selected = [
                    add_data_register(m, f"{name}_ahead", Mux(pipeline.inputs.start, first_limb, selected[0]))
                ]
            sides.append(selected)
        return list(zip(*sides, strict=True))

    def _split_operand(self, m: Module, name: str, operand: Value, round_index: Value) -> list[Value]:
        """Return the factor from `operand` for each basic multiplier, in round `round_index`."""
        parts = [operand]
        for level, width in enumerate(self._level_widths[1:]):
            halves = [(part[: width - 1], part[width - 1 :]) for part in parts]
            if level < self._serial_levels:
                ((low, high),) = halves
                skip_low, skip_high = (
                    matches_any(round_index, (term == other for term in self._list_terms(level)))
                    for other in (_HIGH, _LOW)
                )
                parts = [Mux(skip_low, 0, low) + Mux(skip_high, 0, high)]
            else:
                parts = [part for low, high in halves for part in (low, high, low + high)]
            parts = [add_wire(m, f"{name}_part{level}", part, width) for part in parts]
        return parts

    def _combine_parallel(self, m: Module, terms: ParallelSums, level: int) -> list[Row]:
        """Return rows whose sum, truncated to its width, is the product at the parallel `level`."""
        half, width = self._level_widths[level + 1] - 1, 2 * self._level_widths[level]
        low = total(m, f"level{level}_low", terms[_LOW], 2 * half)
        high = total(m, f"level{level}_high", terms[_HIGH], 2 * half)
        cross = total(m, f"level{level}_cross", terms[_CROSS], 2 * half + 2)
        middle = [Row(cross), *_negate_products(low, high, width - half)]
        return [Row(Cat(low, high)), *(Row(row.bits, row.shift + half) for row in middle)]

    def _combine_serial(self, m: Module, pipeline: Pipeline, rows: Sequence[Row], level: int) -> Value:
        """Return the product at the serial `level`, valid in the cycle after its third term.

        `rows` is the current term. The product register holds `low` and `high` until `cross` arrives.
        """
        half = self._level_widths[level + 1] - 1
        product = Signal(4 * half, name=f"level{level}_product", reset_less=True)
        low, high = product[: 2 * half], product[2 * half :]
        rounds_per_term = self._count_rounds_per_term(level)
        completed_terms = [
            term if (round_index + 1) % rounds_per_term == 0 else None
            for round_index, term in enumerate(self._list_terms(level))
        ]
        term_done = [
            name_value(
                f"level{level}_{name}_done",
                matches_any(pipeline.round, (completed == term for completed in completed_terms)),
            )
            for name, term in (("low", _LOW), ("high", _HIGH), ("cross", _CROSS))
        ]
        stored_rows = mask_operands(
            term_done[_CROSS], [Row(product[half:]), *_negate_products(low, high, 3 * half)]
        )
        level_sum = total(m, f"level{level}_sum", [*rows, *stored_rows], 3 * half)
        with m.If(pipeline.ends_round):
            for enable, target in zip(term_done, (low, high, product[half:]), strict=True):
                with m.If(enable):
                    m.d.sync += target.eq(level_sum)
        pipeline.advance_stage(f"level{level}")
        return product[: 2 * self._level_widths[level]]


@dataclass(frozen=True)
class TwoLevelKaratsuba(Karatsuba):
    """Nine quarter-width products instead of sixteen."""

    levels: ClassVar[int] = 2


def _negate_products(low: Value, high: Value, width: int) -> list[Row]:
    """Return rows whose sum is −`low` − `high` mod 2^`width`."""
    return [Row(~low), Row(~high), Row(Const(2 * (1 - 2 ** len(low)) % 2**width, width))]
