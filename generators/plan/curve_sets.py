"""Option resolution for a core with several curves. Each function raises `Impossible` with the reason."""

from collections.abc import Sequence
from dataclasses import replace

from generators.options import CoreOptions, MultiplierOptions
from generators.plan import resolve
from generators.units.multipliers.option_values import ReductionMethod
from models.arithmetic.folding import is_sparse
from models.ecc.curves import Curve
from models.errors import Impossible

_INTERLEAVED = "interleaved"


def resolve_shared_core_options(
    options: CoreOptions, curves: Sequence[Curve], *, is_word_serial: bool, has_divider: bool
) -> CoreOptions:
    """Return the resolved `options` of a core for all of `curves`."""
    if options.fixed_key and len(curves) > 1:
        raise Impossible(
            f"core.fixed_key is a point of one curve, and this core has {len(curves)} curves; name one curve"
        )
    # The most restrictive curve chooses the defaults, and the others then only check them.
    for curve in sorted(curves, key=lambda curve: (-curve.degree, curve.n)):
        options = resolve.resolve_core_options(
            options, curve, is_word_serial=is_word_serial, has_divider=has_divider
        )
    return options


def resolve_shared_multiplier_options(
    options: MultiplierOptions, curves: Sequence[Curve]
) -> MultiplierOptions:
    """Return the `options` of a full-width multiplier, with a reduction that suits all of `curves`."""
    if len(curves) == 1:
        return options
    if options.architecture != _INTERLEAVED:
        raise Impossible(
            f"multiplier.architecture = {options.architecture} is wired for one prime, and this core has "
            f"{len(curves)} curves; set multiplier.architecture = {_INTERLEAVED} or {resolve.WORD_SERIAL}"
        )
    are_all_sparse = all(is_sparse(curve.p) for curve in curves)
    default_reduction = ReductionMethod.SOLINAS if are_all_sparse else ReductionMethod.TABLE
    return replace(options, reduction=options.reduction or default_reduction.value)
