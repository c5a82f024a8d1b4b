"""Primality testing."""

import random

_ROUND_COUNT = 32


def is_prime(number: int) -> bool:
    """Run the Miller–Rabin test, which accepts a composite `number` with a probability below 2⁻⁶⁴."""
    if number < 4 or number % 2 == 0:
        return number in (2, 3)
    two_adicity = ((number - 1) & (1 - number)).bit_length() - 1
    rng = random.Random(number)
    for _ in range(_ROUND_COUNT):
        power = pow(rng.randrange(2, number - 1), number >> two_adicity, number)
        if power != 1 and all(pow(power, 1 << k, number) != number - 1 for k in range(two_adicity)):
            return False
    return True
