"""Construction of a multiplier from its options."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from generators.options import MultiplierOptions, OperandWidths
from generators.units.multipliers import ARCHITECTURES, MONTGOMERY_REDUCTIONS
from generators.units.multipliers.base import Multiplier
from generators.units.multipliers.montgomery import Montgomery
from generators.units.multipliers.option_values import SCALED_REDUCTION, ReductionMethod, ResultRange
from models.arithmetic.folding import is_sparse
from models.errors import Impossible


def create_multiplier(
    modulus: int,
    options: MultiplierOptions,
    min_width: int = 0,
    architectures: Mapping[str, type[Multiplier]] = ARCHITECTURES,
) -> Multiplier:
    """Return the narrowest multiplier mod `modulus` whose operands hold its results and `min_width` bits.

    Its `options` have their defaults applied. Raises `Impossible` if the architecture does not support them.
    """
    if options.reduction == SCALED_REDUCTION:
        raise Impossible(
            f"multiplier.reduction = {SCALED_REDUCTION} needs multiplier.architecture = word-serial; "
            "for a full-width multiplier, set multiplier.reduction = tanik"
        )
    modulus_bits = modulus.bit_length()
    word = OperandWidths(*(min(bits, modulus_bits) for bits in options.word))
    tile = options.tile and OperandWidths(*map(min, options.tile, word, strict=True))
    default_reduction = ReductionMethod.SOLINAS if is_sparse(modulus) else ReductionMethod.TABLE
    options = replace(
        options,
        word=word,
        tile=None if tile == word else tile,
        ranges=ResultRange(options.ranges or ResultRange.REDUCED).value,
        carry_save=bool(options.carry_save),
        reduction=ReductionMethod(options.reduction or default_reduction).value,
    )
    return _create_narrowest(
        _select_class(modulus, options, architectures), modulus, max(modulus_bits, min_width), options
    )


# The thousands of cores in a study share a few multipliers, whose reductions are slow to derive.
@lru_cache(maxsize=1024)
def _create_narrowest(
    multiplier_class: type[Multiplier], modulus: int, width: int, options: MultiplierOptions
) -> Multiplier:
    variant = multiplier_class(modulus, width, options)
    while variant.bound > 2**variant.width:
        variant = replace(variant, width=variant.width + 1)
    variant.check()
    return replace(variant, options=variant.resolved_options)


def _select_class(
    modulus: int, options: MultiplierOptions, architectures: Mapping[str, type[Multiplier]]
) -> type[Multiplier]:
    if options.reduction == ReductionMethod.SOLINAS and not is_sparse(modulus):
        raise Impossible(
            f"the solinas reduction needs a sparse prime (a few signed powers of two), and {modulus:#x} "
            "is not one; set multiplier.reduction = table or barrett"
        )
    if options.reduction not in MONTGOMERY_REDUCTIONS:
        return architectures[options.architecture]
    if options.architecture != "interleaved":
        raise Impossible(
            f"the {options.reduction} reduction is interleaved with the limb products, but "
            f"{options.architecture} computes the whole product first; "
            "set multiplier.architecture = interleaved"
        )
    return Montgomery
