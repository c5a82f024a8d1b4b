"""Signed-digit recoding of constants."""


def compute_naf_terms(number: int) -> list[tuple[int, int]]:
    """Return the nonzero digits of the non-adjacent form of `number` as (sign, shift), lowest first."""
    terms = []
    while number:
        shift = (number & -number).bit_length() - 1
        sign = 2 - (number >> shift & 3)
        terms.append((sign, shift))
        number -= sign << shift
    return terms


def recode_signed_digits(number: int) -> list[tuple[int, int]]:
    """Return the fewest (sign, shift) pairs with Σ sign·2^shift = `number`, in order of increasing shift.

    The result is the non-adjacent form if that has fewer digits than the binary form, and otherwise the
    binary form, whose digits all have the sign of `number`.
    """
    sign, naf_digits = (1 if number > 0 else -1), compute_naf_terms(number)
    binary_digits = [(sign, shift) for shift in range(number.bit_length()) if abs(number) >> shift & 1]
    return naf_digits if len(naf_digits) < len(binary_digits) else binary_digits
