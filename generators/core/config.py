"""The resolved `[core]` table, as the generators read it."""

from dataclasses import dataclass
from typing import Literal, Self

from generators.options import CoreOptions


@dataclass(frozen=True, kw_only=True)
class CoreConfig:
    """The fields of `CoreOptions`, none of which is None.

    A default here is not the default of a study, which `generators.plan.resolve` chooses. It is the value of
    a key that does not apply to the core, such as `teeth` without a comb.
    """

    method: str
    window: int = 0
    base_window: int = 0
    table: Literal["affine", "co-z"] = "affine"
    formulas: str
    comparison: Literal["projective", "affine"]
    endomorphism: bool = False
    known_keys: int = 0
    fixed_key: str = ""
    other_keys: bool = True
    teeth: int = 0
    base_teeth: int = 0
    combs: int = 0
    signing: bool = False
    nonce: str = "external"
    blinding: bool = False
    verify_after_sign: bool = False
    sign_window: int = 0
    sign_teeth: int = 0
    sign_formulas: str = "paper"
    key_derivation: bool = False
    compressed_keys: bool = False
    implicit_keys: bool = False
    compact_reconstruction: bool = False
    sau_terms: int
    sau_stages: int = 1
    multipliers: int = 1
    squarers: int = 0
    fused_addend: bool = False
    mod_n_word: int = 0
    storage: Literal["flops", "ram", "sram"] = "flops"
    shared_storage: bool = False
    forwarding: bool = False
    isolation: bool = False
    overlap: bool

    @classmethod
    def from_options(cls, options: CoreOptions) -> Self:
        """Return the configuration for resolved `options`, in which None marks a key that does not apply."""
        return cls(**{name: value for name, value in vars(options).items() if value is not None})

    @property
    def mode_pins(self) -> tuple[str, ...]:
        """The names of the core's mode pins."""
        pins = {
            "sign": self.signing,
            "derive": self.key_derivation,
            "reconstruct": self.implicit_keys,
            "compressed": self.compressed_keys,
        }
        return tuple(pin for pin, is_enabled in pins.items() if is_enabled)

    @property
    def is_plain_verifier(self) -> bool:
        """Whether the core has no mode pin and no comb, so that every operation is the same verification."""
        return not (self.mode_pins or self.teeth)
