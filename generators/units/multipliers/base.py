"""The base class of the full-width field multipliers: their interface, limb widths and timing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import assert_never

from amaranth import Module, Value
from amaranth.lib.wiring import In, Out

from generators.lib.multi_operand import Row, compute_scaled_tops
from generators.lib.naming import describe_variant
from generators.lib.register_pool import RegisterSharingUnit
from generators.options import MultiplierOptions
from generators.units.multipliers.option_values import ReductionMethod, ResultRange
from generators.units.multipliers.pipeline import Pipeline, PipelineInputs, PipelineSpec, define_addend_enum
from generators.units.multipliers.tiles import compute_limb_width
from generators.units.reduction import reduce_fully
from models.arithmetic.barrett import BarrettReduction
from models.arithmetic.folding import FoldingReduction
from models.errors import Impossible


@dataclass(frozen=True)
class Multiplier(ABC):
    """Computes a·b + k·c mod `modulus`, for any operands of `width` bits and a coefficient k in `addends`.

    A subclass multiplies one pair of limbs in each cycle. `stages` is the number of cycles from the last pair
    to the result. A cut is a named position for a pipeline register; `stages` − 1 of them are enabled.
    """

    modulus: int
    width: int
    options: MultiplierOptions
    addends: tuple[int, ...] = (0,)
    #: Whether b always equals a, which halves the partial products of a single-step multiplier.
    squares: bool = False
    #: Whether a pipeline register loads only while its stage holds a step, so that its clock can be gated.
    is_gated: bool = False

    @property
    @abstractmethod
    def possible_cuts(self) -> list[str]:
        """The names of the positions where a pipeline register can be inserted, in order of preference."""

    @property
    @abstractmethod
    def largest_folded(self) -> int:
        """The inclusive upper bound on the value that `build` returns."""

    @abstractmethod
    def build(self, m: Module, pipeline: Pipeline, a: Value, b: Value) -> Value:
        """Add the logic from the operand registers `a` and `b` to `m`. Return the folded result."""

    @property
    def modulus_bits(self) -> int:
        return self.modulus.bit_length()

    @property
    def radix(self) -> int:
        """The factor R by which each product is divided: the Montgomery radix, or 1."""
        return 1

    @property
    def resolved_options(self) -> MultiplierOptions:
        """`options` with defaults applied, and with the keys that this architecture ignores cleared."""
        return replace(self.options, stages=self.stages, basics=None)

    @property
    def basic_options(self) -> MultiplierOptions:
        """The options that give the basic multiplier's `word` and `tile`."""
        return self.options

    @property
    def factor_widths(self) -> tuple[int, int]:
        """The width of the factors that are split into limbs, without and with guard bits."""
        return self.modulus_bits, self.width

    @property
    def round_count(self) -> int:
        """The number of times that an operation repeats its sequence of steps."""
        return 1

    def reduction(self, tops: Sequence[int]) -> FoldingReduction | BarrettReduction:
        """Return the reduction that `options` selects, for a sum whose row i is below 2^`tops[i]`."""
        match method := self.reduction_method:
            case ReductionMethod.BARRETT:
                return BarrettReduction(self.modulus, tops)
            case ReductionMethod.TABLE:
                return FoldingReduction(self.modulus, tops, force_tables=True)
            case ReductionMethod.SOLINAS | ReductionMethod.MONTGOMERY | ReductionMethod.TANIK:
                return FoldingReduction(self.modulus, tops)
            case _:
                assert_never(method)

    @property
    def reduction_method(self) -> ReductionMethod:
        return ReductionMethod(str(self.options.reduction))

    @property
    def min_stages(self) -> int:
        return 1

    @property
    def stages(self) -> int:
        return self.options.stages or min(2, len(self.possible_cuts) + 1)

    @property
    def enabled_cuts(self) -> list[str]:
        return self.possible_cuts[: self.stages - 1]

    @property
    def reduces_fully(self) -> bool:
        return ResultRange(str(self.options.ranges)) is ResultRange.REDUCED

    @cached_property
    def limb_widths(self) -> tuple[int, int]:
        """The limb widths of a and b.

        If one side of the word is a multiple of the other, so is its limb, which keeps the products aligned.
        """
        word, (nominal_width, width) = self.options.word, self.factor_widths
        narrow_limb = compute_limb_width(min(word), nominal_width, width)
        a, b = (
            min(narrow_limb * (bits // min(word)), width)
            if bits % min(word) == 0 and bits < nominal_width
            else compute_limb_width(bits, nominal_width, width)
            for bits in word
        )
        return a, b

    @property
    def limb_counts(self) -> tuple[int, int]:
        a, b = (-(-self.factor_widths[1] // bits) for bits in self.limb_widths)
        return a, b

    @property
    def interval(self) -> int:
        """The initiation interval: the minimum number of cycles between two starts."""
        return self.round_count * self.limb_counts[0] * self.limb_counts[1]

    @property
    def latency(self) -> int:
        """The number of cycles from `start` to `done`."""
        return self.interval - 1 + self.stages

    @property
    def bound(self) -> int:
        """The exclusive upper bound on the result."""
        return self.modulus if self.reduces_fully else self.largest_folded + 1

    def check(self) -> None:
        """Raise `Impossible` if this architecture does not support `options`."""
        if self.options.carry_save and self.options.architecture != "multiply-then-reduce":
            raise Impossible("multiplier.carry_save requires multiplier.architecture = multiply-then-reduce")
        max_stages = len(self.possible_cuts) + 1
        if not self.min_stages <= self.stages <= max_stages:
            raise Impossible(
                f"a {self.options.word} {self.options.architecture} multiplier takes {self.min_stages} to "
                f"{max_stages} stages, not {self.stages}; change multiplier.stages"
            )
        if self.squares and self.interval > 1:
            raise Impossible("a squarer needs a multiplier.word as wide as the field; set core.squarers = 0")

    def create_component(self, tag_width: int = 0) -> MultiplierUnit:
        return MultiplierUnit(self, tag_width)

    @property
    def addend_tops(self) -> list[int]:
        """The `Row.top` of the addend k·c, and of the constant that cancels its scaling bias."""
        tops = [top for k in self.addends for top in compute_scaled_tops(k, self.width)]
        return [max(tops), self.modulus.bit_length()] if tops else []


class MultiplierUnit(RegisterSharingUnit):
    """A modular multiplier: operand registers, a pipeline and, unless it is lazy, the full reduction.

    Inputs:
        start: Captures the other inputs. Starts must be at least the initiation interval apart.
        a, b, c: The factors, and the addend if there is one.
        mode: Selects the coefficient k of the addend, if there are several.
        tag: Any bits, which are returned with the result.
    Outputs:
        done: High for one cycle, the latency after `start`.
        result, done_tag: a·b + k·c and the tag, valid while `done` is high.
    """

    def __init__(self, multiplier: Multiplier, tag_width: int) -> None:
        self._multiplier = multiplier
        self.__doc__ = (
            f"{describe_variant(multiplier, MultiplierUnit.__doc__ or '')}\n\n"
            f"Modulus: {multiplier.modulus:#x}\n"
            f"In cycles: initiation interval {multiplier.interval}, latency {multiplier.latency}."
        )
        super().__init__(
            {
                "start": In(1),
                "a": In(multiplier.width),
                "b": In(multiplier.width),
                "c": In(multiplier.width if any(multiplier.addends) else 0),
                "mode": In(define_addend_enum(multiplier.addends)),
                "tag": In(tag_width),
                "done": Out(1),
                "result": Out((multiplier.bound - 1).bit_length()),
                "done_tag": Out(tag_width),
            }
        )

    def build(self, m: Module) -> None:
        multiplier = self._multiplier
        a = self.allocate_register("a_held", multiplier.width)
        b = a if multiplier.squares else self.allocate_register("b_held", multiplier.width)
        with m.If(self.start):
            m.d.sync += [b.eq(self.b), a.eq(self.a)]
        inputs = PipelineInputs(self.start, self.a, self.b, self.c, self.mode, self.tag)
        pipeline = Pipeline(m, build_pipeline_spec(multiplier), inputs, self.allocate_register)
        ((result, _),) = pipeline.cut("folded", [Row(multiplier.build(m, pipeline, a, b))])
        if multiplier.reduces_fully:
            reduced = reduce_fully(m, result, multiplier.largest_folded, multiplier.modulus)
            ((result, _),) = pipeline.cut("reduced", [Row(reduced)])
        m.d.comb += [
            self.result.eq(result),
            self.done.eq(pipeline.last),
            self.done_tag.eq(pipeline.tag),
        ]


def build_pipeline_spec(multiplier: Multiplier) -> PipelineSpec:
    return PipelineSpec(
        modulus=multiplier.modulus,
        addends=multiplier.addends,
        interval=multiplier.interval,
        round_count=multiplier.round_count,
        enabled_cuts=frozenset(multiplier.enabled_cuts),
        limb_widths=multiplier.limb_widths,
        basic_options=multiplier.basic_options,
        squares=multiplier.squares,
        is_gated=multiplier.is_gated,
    )
