"""Plans for a multiplier or an inverter that is measured on its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, assert_never

from generators.options import InverterOptions, MultiplierOptions
from generators.plan import resolve
from generators.plan.harness import InverterHarness, MultiplierHarness, UnitHarness, WordSerialHarness
from generators.plan.variants import BUILT_IN_VARIANTS, VariantTables
from generators.units.multipliers.factory import create_multiplier
from generators.units.multipliers.option_values import SCALED_REDUCTION
from models.arithmetic.word_serial import (
    STORE_TO_LOAD_LATENCY,
    LimbFormat,
    compute_product_range,
    schedule_product,
)
from models.ecc.curves import Curve
from models.errors import Impossible

#: The bits above the modulus that a word-serial number has before any widening: its sign and guard bits.
_SERIAL_GUARD_BITS = 6


@dataclass(frozen=True, kw_only=True)
class UnitPlan:
    """A multiplier, which computes a·b/radix, or an inverter, which computes a/b, mod `modulus`."""

    kind: Literal["multiplier", "inverter"]
    #: The resolved options.
    options: MultiplierOptions | InverterOptions
    modulus: int
    #: The initiation interval and the latency, in cycles. For an inverter, they are the worst case.
    interval: int
    latency: int
    #: Operands must be below `operand_bound`, and results are below `bound`.
    operand_bound: int
    bound: int
    create_component: Callable[[], UnitHarness]
    #: Montgomery's R, or 1.
    radix: int = 1

    @property
    def domain(self) -> Literal["plain", "montgomery"]:
        return "plain" if self.radix == 1 else "montgomery"

    def compute_expected_result(self, a: int, b: int) -> int:
        """Return the fully reduced result for the operands `a` and `b`."""
        match self.kind:
            case "multiplier":
                numerator, denominator = a * b, self.radix
            case "inverter":
                numerator, denominator = a, b
            case _:
                assert_never(self.kind)
        return numerator * pow(denominator, -1, self.modulus) % self.modulus


def plan_multiplier(
    curve: Curve, options: MultiplierOptions, variants: VariantTables = BUILT_IN_VARIANTS
) -> UnitPlan:
    """Return the plan of a multiplier mod `curve.p`. Raises `Impossible` if `options` are invalid."""
    if options.architecture == resolve.WORD_SERIAL:
        return _plan_word_serial_multiplier(curve, resolve.resolve_word_serial_options(options))
    variant = create_multiplier(curve.p, options, architectures=variants.multipliers)
    return UnitPlan(
        kind="multiplier",
        options=variant.options,
        modulus=curve.p,
        interval=variant.interval,
        latency=variant.latency,
        operand_bound=2**variant.width,
        bound=variant.bound,
        create_component=partial(MultiplierHarness, variant),
        radix=variant.radix,
    )


def plan_inverter(
    curve: Curve, options: InverterOptions, variants: VariantTables = BUILT_IN_VARIANTS
) -> UnitPlan:
    """Return the plan of an inverter. Its default modulus is n, which every verification divides by."""
    modulus_name = options.modulus or "n"
    options = replace(resolve.resolve_inverter_options(options, variants), modulus=modulus_name)
    if options.algorithm == resolve.FERMAT:
        raise Impossible(
            f"inverter.algorithm = {resolve.FERMAT} is a subroutine of a core, with no unit to measure; "
            "set kind = core"
        )
    modulus = {"n": curve.n, "p": curve.p}[modulus_name]
    variant = variants.inverters[str(options.algorithm)]((modulus,), options)
    latency = variant.worst(modulus)
    return UnitPlan(
        kind="inverter",
        options=options,
        modulus=modulus,
        interval=latency + 1,
        latency=latency,
        operand_bound=modulus,
        bound=modulus,
        create_component=partial(InverterHarness, variant),
    )


def choose_limb_format(curve: Curve, options: MultiplierOptions) -> LimbFormat:
    """Return the initial number format of a word-serial multiplier with the resolved `options`."""
    number_width, word_width = max(curve.q, curve.n).bit_length() + _SERIAL_GUARD_BITS, options.word.a
    return LimbFormat(
        word_width,
        -(-number_width // word_width),
        skip_trivial_products=options.reduction in ("tanik", SCALED_REDUCTION),
        allows_scaling=options.reduction == SCALED_REDUCTION,
    )


def _plan_word_serial_multiplier(curve: Curve, options: MultiplierOptions) -> UnitPlan:
    limb_format, operand_bound = choose_limb_format(curve, options), 2 ** curve.p.bit_length()
    step_count = len(schedule_product(limb_format, curve.p))
    _, max_result = compute_product_range(limb_format, curve.p, 0, operand_bound**2)
    return UnitPlan(
        kind="multiplier",
        options=options,
        modulus=curve.p,
        interval=step_count,
        latency=step_count + STORE_TO_LOAD_LATENCY - 1,
        operand_bound=operand_bound,
        bound=max_result + 1,
        create_component=partial(WordSerialHarness, limb_format, curve.p, max_result + 1),
        radix=limb_format.radix,
    )
