"""Resolution of the keys of signing: the source of nonces, the defences, and the method for k·G."""

from dataclasses import replace

from generators.options import CoreOptions
from models.ecc.curves import Curve
from models.ecc.ecdsa import NonceSource
from models.errors import Impossible
from models.programs.scalar_multiplication.secret_scalar import has_finite_comb

#: The default comb of a word-serial core. Its 16 points take less area than one more register.
_DEFAULT_TEETH = 5


def resolve_signing_options(options: CoreOptions, curve: Curve, *, is_word_serial: bool) -> CoreOptions:
    """Return `options` with the keys of signing resolved for `curve`. Raises `Impossible`."""
    options = _resolve_defences(options)
    if not options.signing:
        return replace(options, sign_window=None, sign_teeth=None, sign_formulas=None)
    # With the same window width, signing reuses the ROM that fixed windows have for G.
    rom_window = options.base_window if options.method == "window" and not options.endomorphism else None
    teeth, max_width = options.sign_teeth, curve.n.bit_length() - 2
    is_defended = needs_nonce_generator(options) or options.verify_after_sign
    if is_word_serial and is_defended and not (teeth or options.sign_window or rom_window):
        # A table for each digit position would be larger than the rest of such a core.
        candidates = range(min(_DEFAULT_TEETH, max_width), 0, -1)
        teeth = next(count for count in candidates if has_finite_comb(curve, count))
    if teeth:
        return replace(options, sign_window=None, sign_teeth=teeth, sign_formulas=None)
    window = options.sign_window or rom_window or 2
    if window > max_width:
        raise Impossible(f"core.sign_window must be at most {max_width} on {curve.name}, not {window}")
    formulas = None if options.blinding else options.sign_formulas or "chudnovsky"
    return replace(options, sign_window=window, sign_formulas=formulas)


def needs_nonce_generator(options: CoreOptions) -> bool:
    """Return whether a core with `options`, resolved or not, derives nonces or masks, and so has a hash."""
    return bool(options.signing and (options.nonce != NonceSource.EXTERNAL or options.blinding))


def _resolve_defences(options: CoreOptions) -> CoreOptions:
    if not options.signing:
        return replace(options, nonce=None, blinding=None, verify_after_sign=None)
    default = options.nonce != NonceSource.EXTERNAL
    return replace(
        options,
        nonce=options.nonce or NonceSource.HEDGED.value,
        blinding=default if options.blinding is None else options.blinding,
        verify_after_sign=default if options.verify_after_sign is None else options.verify_after_sign,
    )
