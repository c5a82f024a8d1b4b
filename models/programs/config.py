"""The parameters that determine a core's program."""

from dataclasses import dataclass
from enum import StrEnum

from models.ecc.ecdsa import NonceSource
from models.ecc.nonce_generator import HashTiming
from models.programs.formulas import Formulas, KnezevicFormulas


class ScalarMethod(StrEnum):
    """The method that computes u1·G + u2·Q: the values of `core.method`."""

    SHAMIR = "shamir"
    JSF = "jsf"
    WNAF = "wnaf"
    WINDOW = "window"
    COMB = "comb"


class TableCoordinates(StrEnum):
    """The representation of the precomputed multiples of Q: the values of `core.table`."""

    AFFINE = "affine"
    CO_Z = "co-z"


class FinalComparison(StrEnum):
    """The coordinates in which x(R) is compared with r: the values of `core.comparison`."""

    PROJECTIVE = "projective"
    AFFINE = "affine"


@dataclass(frozen=True)
class ProgramConfig:
    """A field without a comment is the resolved `core` option of that name, or 0 if that does not apply."""

    method: ScalarMethod = ScalarMethod.JSF
    window: int = 2
    base_window: int = 2
    formulas: type[Formulas] = KnezevicFormulas
    table: TableCoordinates = TableCoordinates.AFFINE
    comparison: FinalComparison = FinalComparison.PROJECTIVE
    endomorphism: bool = False
    teeth: int = 0
    base_teeth: int = 0
    combs: int = 0
    known_keys: int = 0
    fixed_key: tuple[int, int] | None = None
    #: False if verification rejects every key but `fixed_key`.
    other_keys: bool = True
    #: The core's mode pins, from `operations.MODE_PINS`.
    modes: tuple[str, ...] = ()
    compact_reconstruction: bool = False
    sign_window: int = 0
    sign_formulas: type[Formulas] = KnezevicFormulas
    sign_teeth: int = 0
    nonce: NonceSource = NonceSource.EXTERNAL
    blinding: bool = False
    verify_after_sign: bool = False
    #: The timing of the nonce generator's hash, if the core derives nonces or masks.
    hash_timing: HashTiming | None = None
    #: Whether the core has a divider. If not, division is an exponentiation by Fermat's little theorem.
    has_divider: bool = True
    #: Whether the core can multiply mod n. If not, u1 and u2 take one division each.
    multiplies_mod_n: bool = True
    #: Montgomery's R mod p and mod n, or 1 outside the Montgomery domain.
    radices: tuple[int, int] = (1, 1)

    @property
    def required_key(self) -> tuple[int, int] | None:
        """The only key under which a signature is accepted, or None if any key is."""
        return None if self.other_keys else self.fixed_key
