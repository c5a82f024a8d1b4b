"""The values of `multiplier.reduction` and `multiplier.ranges`. Any other string raises `ValueError`."""

from enum import StrEnum, auto

#: The value of `multiplier.reduction` that only a word-serial unit has.
SCALED_REDUCTION = "scaled"


class ReductionMethod(StrEnum):
    SOLINAS = auto()
    TABLE = auto()
    BARRETT = auto()
    MONTGOMERY = auto()
    TANIK = auto()


class ResultRange(StrEnum):
    REDUCED = auto()  # Below the modulus.
    LAZY = auto()  # Congruent, and a few bits longer than the modulus.
