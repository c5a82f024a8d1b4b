"""The parameters of a design: the option tables of a study, such as `[multiplier]` and `[core]`.

In a study's options, None means `auto`. In resolved options, it means that the key does not apply.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from models.arithmetic.sha2 import SHA2_ALGORITHMS
from models.programs.formulas import FORMULAS


class OperandWidths(NamedTuple):
    """The operand widths of a basic multiplier, in bits."""

    a: int
    b: int

    def __str__(self) -> str:
        return f"{self.a}x{self.b}"


class EncodedPublicKey(str):
    """A public key in its SEC 1 encoding, as hexadecimal digits."""


def define_option[T](default: T, doc: str, choices: Collection[object] | None = None) -> T:
    """Return the dataclass field for a key, with its description `doc` and its allowed values `choices`."""
    return field(default=default, metadata={"description": doc, "allowed_values": choices})


@dataclass(frozen=True)
class MultiplierOptions:
    """The `[multiplier]` table."""

    architecture: str = define_option(
        "multiply-then-reduce",
        "How a field product is computed from word products. With `word-serial`, one multiply-accumulate "
        "unit does all the core's arithmetic, mod p and mod n, on a RAM of the same word width",
    )
    word: OperandWidths = define_option(
        OperandWidths(64, 64), "Operand widths of the basic multiplier. `lazy` ranges add guard bits"
    )
    stages: int | None = define_option(None, "Pipeline stages from a word product to the result", range(1, 9))
    ranges: str | None = define_option(
        None,
        "`reduced` keeps every result below p, as the paper does; `lazy` allows a few more bits",
        ("reduced", "lazy"),
    )
    tile: OperandWidths | None = define_option(
        None, "Operand widths of the tiles that make up the basic multiplier, such as 18x18 for DSP blocks"
    )
    carry_save: bool | None = define_option(None, "Reduce a single-step product in carry-save form")
    reduction: str | None = define_option(
        None,
        "Modular reduction: `solinas` folding for a sparse prime, `table` folding for any prime, "
        "`barrett` quotient estimation, `montgomery` CIOS, `tanik` CIOS without the trivial products, or "
        "`scaled`, which is `tanik` on a multiple of the modulus, for a word-serial unit and a dense prime",
        ("solinas", "table", "barrett", "montgomery", "tanik", "scaled"),
    )
    basics: int | None = define_option(
        None, "Number of basic multipliers in a Karatsuba multiplier", (1, 3, 9)
    )


@dataclass(frozen=True)
class InverterOptions:
    """The `[inverter]` table."""

    algorithm: str | None = define_option(
        None,
        "Modular division algorithm. `fermat` is an exponentiation on the multipliers, and needs no unit",
    )
    steps: int | None = define_option(None, "Divsteps in each two-cycle round of `jump-divstep`", range(2, 8))
    constant_time: bool | None = define_option(
        None, "Run the worst-case number of divsteps for every operand"
    )
    modulus: str | None = define_option(
        None, "Modulus of an inverter that is measured on its own", ("n", "p")
    )


@dataclass(frozen=True)
class CoreOptions:
    """The `[core]` table. Each key also has a field in `CoreConfig`."""

    method: str = define_option(
        "wnaf",
        "Method for u1·G + u2·Q: Shamir's trick, the joint sparse form, sliding signed windows, fixed signed "
        "windows with a ROM table of G for each digit position, or combs with a cached table for each key",
        ("shamir", "jsf", "wnaf", "window", "comb"),
    )
    window: int | None = define_option(None, "Window width for Q, in bits", range(1, 8))
    base_window: int | None = define_option(None, "Window width for G, in bits", range(1, 11))
    table: str | None = define_option(
        None,
        "Coordinates of the table of Q: `affine`, which takes an inversion, or `co-z`, with one shared Z",
        ("affine", "co-z"),
    )
    formulas: str = define_option(
        "paper",
        "Point formulas: the paper's Table 1, with Z² `cached`, `modified` with a·Z⁴, "
        "or `chudnovsky` with Z² and Z³",
        FORMULAS,
    )
    comparison: str = define_option(
        "projective",
        "Final comparison: `projective` compares r·Z² with X; `affine` inverts Z first, as the paper does",
        ("projective", "affine"),
    )
    endomorphism: bool | None = define_option(
        None, "Split the scalars of `wnaf` or `window` into half-length pairs, on secp256k1 or GLS-127"
    )
    known_keys: int | None = define_option(
        None, "Number of public keys whose tables the `comb` method caches", (1, 2, 4, 8, 16)
    )
    fixed_key: EncodedPublicKey | None = define_option(
        None, "The public key that the core trusts, with its comb table in ROM. Every other key is rejected"
    )
    other_keys: bool | None = define_option(
        None, "With `fixed_key`, also verify under other keys, by `core.method`. The default is false"
    )
    teeth: int | None = define_option(
        None, "Teeth of a comb for Q, which has 2^(teeth − 1) entries", range(1, 9)
    )
    base_teeth: int | None = define_option(None, "Teeth of a comb for G", range(1, 11))
    combs: int | None = define_option(
        None, "Number of combs for each point, which divides the number of doublings", range(1, 5)
    )
    signing: bool | None = define_option(None, "Also sign, in constant time")
    nonce: str | None = define_option(
        None,
        "Source of a signature's k: RFC 6979 `hedged` with the `nonce` input (the default), RFC 6979 alone "
        "as `deterministic`, or the `external` input, which must then be fresh, secret and uniform",
        ("hedged", "deterministic", "external"),
    )
    blinding: bool | None = define_option(
        None,
        "Mask the scalar, the coordinates, the inversion of k and the product with the private key. "
        "The default is true, unless `nonce` is `external`",
    )
    verify_after_sign: bool | None = define_option(
        None,
        "Output a signature only if it verifies and matches a second derivation of k. "
        "The default is true, unless `nonce` is `external`",
    )
    sign_window: int | None = define_option(
        None, "Window width for a nonce or private key, in bits", range(1, 11)
    )
    sign_teeth: int | None = define_option(
        None,
        "Teeth of one comb that replaces `sign_window` and its table for each digit position",
        range(1, 9),
    )
    sign_formulas: str | None = define_option(
        None, "Point formulas for signing. Blinding and `sign_teeth` use complete formulas instead", FORMULAS
    )
    key_derivation: bool | None = define_option(None, "With `signing`, also derive the public key d·G")
    compressed_keys: bool | None = define_option(None, "Also accept a public key as x and the parity of y")
    implicit_keys: bool | None = define_option(
        None, "Also reconstruct the public key of an implicit certificate"
    )
    compact_reconstruction: bool | None = define_option(
        None,
        "With `implicit_keys` and `wnaf`, reconstruct with the recoder and the registers of a verification. "
        "The core is smaller, and checks the authority's key last",
    )
    sau_terms: int = define_option(2, "Number of operands that the add unit (SAU) sums at once", range(2, 5))
    sau_stages: int | None = define_option(None, "Pipeline stages of the SAU", range(1, 3))
    multipliers: int | None = define_option(None, "Number of field multipliers", range(1, 5))
    squarers: int | None = define_option(
        None, "Number of field squarers, each about half the area of a single-step multiplier", range(3)
    )
    fused_addend: bool | None = define_option(
        None, "Let a multiplier add ±1, 2, 4 or 8 times a third operand"
    )
    mod_n_word: int | None = define_option(
        None,
        "Bits per cycle of the multiplier mod n. With 0 there is none, and u1 and u2 take one division each",
        range(65),
    )
    storage: str | None = define_option(
        None,
        "Register file: `flops` with a write port for each unit, or a `ram` with one write port. `sram` puts "
        "a word-serial core's registers, and any core's key cache, in single-port macros",
        ("flops", "ram", "sram"),
    )
    shared_storage: bool | None = define_option(
        None, "Let the inverter, the multiplier mod n and a `jsf` or `shamir` recoder share their registers"
    )
    forwarding: bool | None = define_option(
        None, "Forward a result to an operand in the cycle of its writeback"
    )
    isolation: bool | None = define_option(
        None,
        "Save energy: gate idle pipeline stages, keep unused operands and ROMs from toggling, "
        "and leave every square to the squarers, if there are any",
    )
    overlap: bool = define_option(True, "Keep operations in flight across basic block boundaries")


@dataclass(frozen=True)
class EngineOptions:
    """The `[engine]` table: what stands between a bus and the core."""

    hash: bool | None = define_option(
        None, "Also accept messages, and hash them with SHA-256, SHA-384 or SHA-512 to match the curve"
    )
    cores: int | None = define_option(None, "Number of cores behind one `axi4-stream`", range(1, 17))


@dataclass(frozen=True)
class HashOptions:
    """The `[hash]` table."""

    architecture: str | None = define_option(
        None,
        "SHA-2 datapath: `serial` has one adder, `iterative` computes a round in each cycle, "
        "and `pipelined` does so with a shorter critical path",
        ("serial", "iterative", "pipelined"),
    )
    algorithms: str | None = define_option(
        None,
        "Algorithms of a SHA-2 unit that is measured on its own. The default is that of the curve",
        [" + ".join(names) for count in (1, 2, 3) for names in combinations(SHA2_ALGORITHMS, count)],
    )


class CoreOptionTables(NamedTuple):
    multiplier: MultiplierOptions
    inverter: InverterOptions
    core: CoreOptions


type OptionTable = MultiplierOptions | InverterOptions | CoreOptions | EngineOptions | HashOptions
