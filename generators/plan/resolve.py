"""Option resolution: chooses defaults, unsets the keys that do not apply, and rejects invalid combinations.

Each function raises `Impossible` with the keys to change. Resolving resolved options changes nothing.
"""

from dataclasses import replace

from generators.core.config import CoreConfig
from generators.options import CoreOptions, HashOptions, InverterOptions, MultiplierOptions
from generators.plan.signing import resolve_signing_options
from generators.plan.variants import BUILT_IN_VARIANTS, VariantTables
from generators.units.multipliers import MONTGOMERY_REDUCTIONS
from generators.units.multipliers.option_values import SCALED_REDUCTION
from models.ecc.curves import Curve
from models.ecc.endomorphism import derive_endomorphism
from models.ecc.points import decode_point
from models.errors import Impossible

WORD_SERIAL, FERMAT = "word-serial", "fermat"
_JOINT_METHODS = ("shamir", "jsf")
#: A signed word of the word-serial multiplier must hold any coefficient of a sum.
_MIN_SERIAL_WORD_BITS = 5


def resolve_word_serial_options(options: MultiplierOptions) -> MultiplierOptions:
    """Return the resolved `options` of a word-serial multiplier, which has only a word and a reduction."""
    word = options.word
    if word.a != word.b or word.a < _MIN_SERIAL_WORD_BITS:
        raise Impossible(
            f"multiplier.architecture = {WORD_SERIAL} needs a square word of at least "
            f"{_MIN_SERIAL_WORD_BITS} bits, not multiplier.word = {word}; try multiplier.word = 33x33"
        )
    if options.reduction not in (None, *MONTGOMERY_REDUCTIONS, SCALED_REDUCTION):
        raise Impossible(
            f"multiplier.reduction = {options.reduction} needs a full-width adder, which "
            f"multiplier.architecture = {WORD_SERIAL} lacks; set multiplier.reduction = tanik or montgomery"
        )
    return MultiplierOptions(WORD_SERIAL, word, reduction=options.reduction or "tanik")


def resolve_inverter_options(
    options: InverterOptions,
    variants: VariantTables = BUILT_IN_VARIANTS,
    *,
    is_word_serial: bool = False,
    signing: bool = False,
) -> InverterOptions:
    """Return the resolved `options` of an inverter. With `signing`, it must run in constant time."""
    algorithm = options.algorithm or (FERMAT if is_word_serial else "divstep")
    if algorithm == FERMAT:
        return InverterOptions(FERMAT)
    if is_word_serial:
        raise Impossible(
            f"inverter.algorithm = {algorithm} needs full-width registers, which "
            f"multiplier.architecture = {WORD_SERIAL} lacks; set inverter.algorithm = {FERMAT}"
        )
    if signing:
        if options.constant_time is False or not variants.inverters[algorithm].has_constant_time:
            raise Impossible(
                "core.signing = true needs a constant-time inverter, or the latency would leak the nonce; "
                f"set inverter.algorithm = divstep, jump-divstep or {FERMAT}, "
                "and leave inverter.constant_time unset"
            )
        options = replace(options, constant_time=True)
    return variants.inverters[algorithm](
        (), replace(options, algorithm=algorithm, modulus=None)
    ).resolved_options


def resolve_core_options(
    options: CoreOptions, curve: Curve, *, is_word_serial: bool, has_divider: bool
) -> CoreOptions:
    """Return the resolved `options` of a core on `curve`. Without `has_divider`, it inverts by Fermat."""
    options = _resolve_other_keys(options)
    options = _resolve_windows(options, curve)
    options = _resolve_combs(options)
    options = _resolve_operations(options, curve)
    options = resolve_signing_options(options, curve, is_word_serial=is_word_serial)
    if is_word_serial:
        return _resolve_word_serial_datapath(options)
    return _resolve_full_width_datapath(options, curve, has_divider)


def resolve_hash_options(options: HashOptions, multiplier: MultiplierOptions) -> HashOptions:
    """Return `options` for a unit beside a core with `multiplier`. Its curves select the algorithms."""
    default = "serial" if multiplier.architecture == WORD_SERIAL else "pipelined"
    return HashOptions(architecture=options.architecture or default)


def decode_fixed_key(key: str, curve: Curve) -> tuple[int, int]:
    """Return the point of `curve` that `key` encodes in hexadecimal SEC 1."""
    if point := decode_point(curve, bytes.fromhex(key)):
        return point
    raise Impossible(
        f"core.fixed_key is not a point of {curve.name}; give its SEC 1 encoding: "
        "04 with x and y, or 02 or 03 with x"
    )


def _resolve_other_keys(options: CoreOptions) -> CoreOptions:
    """Resolve `other_keys`. A core for one key needs no method but its ROM comb."""
    if not options.fixed_key:
        if options.other_keys is False:
            raise Impossible("core.other_keys = false needs a key to accept; set core.fixed_key")
        return replace(options, other_keys=None)
    if options.other_keys:
        return options
    return replace(options, other_keys=False, method="comb", endomorphism=None)


def _resolve_windows(options: CoreOptions, curve: Curve) -> CoreOptions:
    """Resolve `window`, `base_window`, `table` and `endomorphism`, which only the window methods have."""
    if options.method not in ("wnaf", "window"):
        if options.endomorphism:
            raise Impossible(
                f"core.method = {options.method} does not support core.endomorphism = true; "
                "set core.method = wnaf or window"
            )
        return replace(options, window=None, base_window=None, table=None, endomorphism=None)
    is_fixed_window, scalar_bits = options.method == "window", curve.n.bit_length()
    if options.endomorphism:
        scalar_bits = derive_endomorphism(curve).subscalar_bits
        if curve.degree > 1 and options.table == "co-z":
            raise Impossible(
                "over F(p²) the endomorphism changes Z, which core.table = co-z shares between entries; "
                "set core.table = affine"
            )
    # Each table entry must be a multiple below n, and fixed windows need a first and a last digit.
    min_width, max_width = (1, scalar_bits - 2) if is_fixed_window else (2, scalar_bits - 1)
    window = options.window or min(4 if is_fixed_window else 2, max_width)
    base_window = options.base_window or (window if is_fixed_window else min(6, max_width))
    for key, width in (("window", window), ("base_window", base_window)):
        if not min_width <= width <= max_width:
            raise Impossible(
                f"core.{key} must be {min_width} to {max_width} for core.method = {options.method} "
                f"on {curve.name}, not {width}"
            )
    if is_fixed_window and base_window < window:
        raise Impossible(
            f"with core.method = window, core.base_window must be at least core.window = {window}, "
            f"not {base_window}"
        )
    return replace(
        options,
        window=window,
        base_window=base_window,
        # At the minimum width, the table holds only Q.
        table=None if window == min_width else options.table or "affine",
        endomorphism=options.endomorphism or None,
    )


def _resolve_combs(options: CoreOptions) -> CoreOptions:
    """Resolve the size of the key cache, and the combs of cached keys and of `fixed_key`."""
    has_key_cache = options.method == "comb" and options.other_keys is not False
    options = replace(options, known_keys=(options.known_keys or 1) if has_key_cache else None)
    if not (has_key_cache or options.fixed_key):
        return replace(options, teeth=None, base_teeth=None, combs=None)
    teeth = options.teeth or 4
    return replace(options, teeth=teeth, base_teeth=options.base_teeth or teeth, combs=options.combs or 1)


def _resolve_operations(options: CoreOptions, curve: Curve) -> CoreOptions:
    """Resolve the operations other than verification. The key of a disabled one is unset."""
    if options.key_derivation and not options.signing:
        raise Impossible("core.key_derivation = true needs a signing core; set core.signing = true")
    is_compact = options.implicit_keys and options.compact_reconstruction
    if is_compact and options.method != "wnaf":
        raise Impossible(
            f"core.compact_reconstruction = true needs core.method = wnaf, not {options.method}; "
            "set core.compact_reconstruction = false"
        )
    if options.compressed_keys and curve.p % 4 != 3:
        raise Impossible(
            f"on {curve.name} p ≡ 1 mod 4, and cores compute a square root as one exponentiation, which "
            "needs p ≡ 3 mod 4; set core.compressed_keys = false, and decompress keys in the host"
            + f", or try curve = toy-{curve.field_bits}-3mod4"
            * curve.name.startswith("toy-")
        )
    if curve.degree > 1 and not CoreConfig.from_options(options).is_plain_verifier:
        raise Impossible(
            f"{curve.name} is over F(p²), where cores do not support core.signing, core.compressed_keys, "
            "core.implicit_keys, core.fixed_key or core.method = comb; choose a curve over F(p)"
        )
    return replace(
        options,
        signing=options.signing or None,
        key_derivation=options.key_derivation or None,
        compressed_keys=options.compressed_keys or None,
        implicit_keys=options.implicit_keys or None,
        compact_reconstruction=is_compact or None,
    )


def _resolve_word_serial_datapath(options: CoreOptions) -> CoreOptions:
    """Unset the keys of the full-width datapath: a word-serial core has one unit and one RAM."""
    return replace(
        options,
        sau_stages=None,
        shared_storage=None,
        multipliers=None,
        squarers=None,
        fused_addend=None,
        mod_n_word=None,
        storage="sram" if options.storage == "sram" else None,
        forwarding=None,
        isolation=None,
    )


def _resolve_full_width_datapath(options: CoreOptions, curve: Curve, has_divider: bool) -> CoreOptions:
    """Resolve the units and the register file of a full-width core."""
    mod_n_users = {
        f"inverter.algorithm = {FERMAT}": not has_divider,
        "core.signing = true": options.signing,
        "core.implicit_keys = true": options.implicit_keys,
        "core.endomorphism = true": options.endomorphism,
        f"{curve.name}, a curve over F(p²),": curve.degree > 1,
    }
    mod_n_user = next((setting for setting, applies in mod_n_users.items() if applies), None)
    if mod_n_user and options.mod_n_word == 0:
        raise Impossible(f"{mod_n_user} needs products mod n; set core.mod_n_word to 1 or more")
    if options.storage == "sram" and not options.known_keys:
        raise Impossible(
            "core.storage = sram needs a memory that one port can serve, and a full-width register file is "
            f"none; set multiplier.architecture = {WORD_SERIAL}, or core.method = comb for a key cache"
        )
    is_joint_method = options.method in _JOINT_METHODS
    is_plain_verifier = curve.degree == 1 and CoreConfig.from_options(options).is_plain_verifier
    if options.shared_storage and is_joint_method and not is_plain_verifier:
        raise Impossible(
            "core.shared_storage = true needs a curve over F(p), and none of core.signing, "
            "core.compressed_keys, core.implicit_keys and core.fixed_key; set core.shared_storage = false"
        )
    return replace(
        options,
        sau_stages=options.sau_stages or 1,
        shared_storage=bool(options.shared_storage) if is_joint_method else None,
        multipliers=options.multipliers or 1,
        squarers=options.squarers or 0,
        fused_addend=bool(options.fused_addend),
        mod_n_word=options.mod_n_word or (4 if mod_n_user else 0),
        storage=options.storage or "flops",
        forwarding=options.forwarding is not False,
        isolation=options.isolation or None,
    )
